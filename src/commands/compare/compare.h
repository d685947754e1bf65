#pragma once

#include "archive/result_folder.h"
#include "suite/plan.h"

// A benchmark that cannot be measured is a failed result. What stops all of them from starting is thrown.
namespace whyslow::commands {

// In the repository around the current folder. Empty names mean the merge base and the working tree.
archive::Report compare_revisions(const std::string& base, const std::string& candidate, const suite::Request& request,
                                  const archive::Saving& saving = {});
archive::Report run_revision(const std::string& name, const suite::Request& request,
                             const archive::Saving& saving = {});

archive::Report compare_folders(const sys::Path& base, const sys::Path& candidate, const suite::Request& request,
                                const archive::Saving& saving = {});
archive::Report compare_commands(const std::string& base, const std::string& candidate, const suite::Request& request,
                                 const archive::Saving& saving = {});

// Outside a repository, the cases are those of the folder as it is.
void discover_in_working_tree(suite::Plan& plan, const config::Config& config, const suite::Request& request);

// The one that `file` names, or else the nearest. Throws if there is none.
sys::Path require_config_file(const std::string& file);

}  // namespace whyslow::commands

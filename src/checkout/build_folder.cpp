#include "checkout/build_folder.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "checkout/inputs.h"
#include "checkout/shell_step.h"
#include "checkout/stale_build.h"
#include "sys/disk_space.h"

namespace whyslow::checkout {
namespace {

namespace fs = std::filesystem;

// What make does not notice, and CMake reads only once.
std::string recipe_of(const BuildFolder::Contents& contents) {
  std::string recipe = join(contents.builds, "\n");
  for (const char* name : {"CC", "CXX", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "RUSTFLAGS", "RUSTUP_TOOLCHAIN"}) {
    recipe += "\n" + sys::environment_variable(name);
  }
  for (const char* compiler : {"cc", "c++", "gcc", "clang", "rustc"}) {
    std::error_code ignored;
    const sys::Path program = fs::canonical(sys::find_program(compiler).value_or(""), ignored);
    recipe +=
        fmt::format("\n{} {}", program.string(), fs::last_write_time(program, ignored).time_since_epoch().count());
  }
  for (const sys::Path& input : contents.inputs) recipe += "\n" + input.string();
  return fmt::format("{:016x}\n", stable_hash(recipe));
}

}  // namespace

BuildFolder::BuildFolder(const Workspace& workspace, const std::string& name, const git::Repository& repository,
                         const Contents& contents)
    : root_(workspace.path() / name),
      project_((root_ / contents.project).lexically_normal()),
      record_(workspace.path() / (name + ".state")),
      log_(workspace.path() / (name + ".log")),
      recipe_(recipe_of(contents)) {
  const std::string recorded = sys::read_file_if_present(record_).value_or("");
  forget();
  if (contents.clean || recorded != recipe_) sys::remove_tree(root_);
  const git::CheckoutOptions options{.skip_build_output = !contents.builds.empty(),
                                     .mirrors = workspace.path() / "submodules"};
  git::CheckedOut checkout = git::check_out(repository, contents.revision, root_, options);
  if (build_may_miss(checkout, contents.builds, root_)) {
    sys::remove_tree(root_);
    checkout = git::check_out(repository, contents.revision, root_, options);
  } else if (!checkout.changed.empty() && !contents.builds.empty()) {
    // A program that this revision no longer builds must not be measured as its own.
    for (const sys::Path& program : contents.programs) {
      std::error_code error;
      const bool inside = fs::weakly_canonical(root_ / program, error).string().starts_with(root_.string() + "/");
      if (inside) fs::remove(root_ / program, error);
    }
    checkout = git::check_out(repository, contents.revision, root_, options);  // Restores those that are tracked.
  }
  sources_ = checkout.contents;
  for (const sys::Path& input : contents.inputs) copy_input(input, repository.root(), root_);
  remember();
}

void BuildFolder::forget() const { fs::remove(record_); }

void BuildFolder::remember() const { sys::write_file(record_, recipe_); }

void BuildFolder::build(const std::string& command) {
  forget();
  try {
    run_step({.what = "build", .command = command, .cwd = project_, .log = log_, .failure = ErrorCode::kBuildFailed});
  } catch (const Error& error) {
    // A file that was cut short would pass for up to date, so then the next build starts from scratch.
    if (error.code() == ErrorCode::kDiskFull) throw;
    if (!sys::tells_of_full_disk(error.detail())) remember();
    throw Error(error.code(), error.what(), fmt::format("{}\nThe whole log is {}.", error.remedy(), log_.string()),
                error.detail());
  }
  remember();
}

}  // namespace whyslow::checkout

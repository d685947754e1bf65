#pragma once

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "diff/detail/detail.h"
#include "results/results.h"

namespace whyslow::archive {

// The HTML report of `show` and of `diff`. It has every event, and opens on the one that was asked for.
// `caveat` is shown as a warning, unless it is empty.
std::string page_of_profile(const profile::Profile& profile, const std::string& name, std::string_view event,
                            const std::string& caveat);
struct DiffPage {
  std::string html;
  diff::Diff diff;  // Of the event that was asked for, by function.
};
DiffPage page_of_profiles(const profile::Profile& base, const profile::Profile& candidate,
                          const std::array<std::string, 2>& names, const diff::Options& options,
                          const std::string& caveat);

// Takes the name that a result has for it.
using ProfileReader = std::function<profile::Profile(const std::string&)>;

// A packed detail for each result; `read` and `find` are called from several threads. A result whose profiles cannot be
// read, or that would make the page too large, keeps the rows of its diff.
std::vector<std::string> details_of(const results::Results& results, const ProfileReader& read,
                                    const diff::SourceFinder& find);

}  // namespace whyslow::archive

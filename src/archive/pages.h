#pragma once

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "base/side.h"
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
                          const BySide<std::string>& names, const diff::Options& options, const std::string& caveat);

// Takes the name that a result has for it.
using ProfileReader = std::function<profile::Profile(const std::string&)>;

// A result's detail, packed for the page. Empty if it has none.
using PackedDetails = std::function<std::string(const results::Result&)>;
using DetailPacker = std::function<std::string(const diff::Detail&)>;

// For results that were saved, whose profiles must be compared again. The first three must outlive it.
PackedDetails details_from_profiles(const ProfileReader& read, const diff::Rules& rules, const diff::SourceFinder& find,
                                    const DetailPacker& pack);

// One for each result. `open` is called, from several threads, for each set of results that share their profiles.
// A result whose detail cannot be had, or that would make the page too large, keeps the rows of its diff.
std::vector<std::string> details_of(const results::Results& results, const std::function<PackedDetails()>& open);

}  // namespace whyslow::archive

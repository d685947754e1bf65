#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// docs-developer/CHANGELOG-formats.md in the Firefox Profiler's repository describes the versions.
//
// The viewer has one weight a sample. For its other events, whyslow adds two keys that the viewer ignores:
//   meta.whyslow      {facts, events: [{name, unit, period}], default, flat, truncated, deltas_only, approximate}
//   threads[].whyslow {timed, costs: {EVENT: a factor of the weight, or a cost for each sample}}
// The viewer may drop samples when it saves a profile, but then also raises the version, so these keys count only
// beside kWrittenVersion.
namespace whyslow::formats::firefox {

inline constexpr int64_t kOldestVersion = 41;
inline constexpr int64_t kNewestVersion = 75;
// The last in which each thread has its own tables, as other readers of the format expect. The viewer upgrades it.
inline constexpr int64_t kWrittenVersion = 55;

// Stands for the frames that thinning left out of a stack.
inline constexpr const char* kThinnedFunction = "[thinned]";

// Between the start of a build id and a Breakpad id, in either direction. `hex` has at least 16 digits.
inline std::string swap_guid_bytes(std::string_view hex) {
  std::string swapped;
  for (const size_t byte : {3, 2, 1, 0, 5, 4, 7, 6}) swapped += hex.substr(2 * byte, 2);
  return swapped.append(hex.substr(swapped.size()));
}

}  // namespace whyslow::formats::firefox

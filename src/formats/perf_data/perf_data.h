#pragma once

#include <string_view>

#include "formats/common/document.h"
#include "formats/common/sample_quality.h"
#include "sys/byte_stream.h"

// What `perf record` writes. The parts of the reader are in perf_data/.
namespace whyslow::formats {

bool sniff_perf_data(std::string_view head);
Document read_perf_data(sys::ByteStream input, const ReadOptions& options);

// The event that whyslow samples by, unless another is chosen.
inline constexpr std::string_view kOwnClock = "cpu-clock";

struct OwnRecording {
  profile::Profile profile;  // May have no samples.
  SampleQuality quality;     // Not yet reported.
};

// Of a recording that was just made on this machine: only the samples that have a copy of the stack, or only the
// others, and none of the program called `helper`. Their event is given the name `event`.
OwnRecording read_own_recording(const sys::Path& file, bool with_stack_copies, std::string_view helper,
                                std::string_view event);

}  // namespace whyslow::formats

#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/common/document.h"
#include "sys/byte_stream.h"

// The processed format of the Firefox Profiler, which samply writes too.
namespace whyslow::formats {

bool sniff_firefox(std::string_view head);
Document read_firefox(sys::ByteStream input, const ReadOptions& options);

// A profile that is shown beside others: a role, or a side of a comparison.
struct Track {
  std::string title;
  const profile::Profile* profile = nullptr;
};

struct FirefoxOptions {
  // Only this event, which every track must have. Otherwise the viewer shows the number of samples of a timeline, and
  // the default event of any other profile, and the other events are kept where only whyslow looks.
  std::string event;
  bool gzip = false;
  // For all tracks together. A browser takes a few seconds to open this much.
  size_t most_samples = 500'000;
  size_t most_stacks = 300'000;
};

struct FirefoxExport {
  std::string bytes;
  std::vector<std::string> notes;  // What was thinned. The file says so too.
};

FirefoxExport write_firefox(std::span<const Track> tracks, const FirefoxOptions& options = {});

}  // namespace whyslow::formats

#pragma once

#include <functional>
#include <string_view>

namespace whyslow::checkout {

// How long work tells of itself. Both may be called from any thread.
struct Progress {
  using Sink = std::function<void(std::string_view)>;

  Sink status = [](std::string_view) {};  // What is going on now; the next one replaces it.
  Sink note = [](std::string_view) {};    // Worth a line in a log.
};

}  // namespace whyslow::checkout

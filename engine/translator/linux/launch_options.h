// The engine's options, as they pass from whyslow and from one image to the next. See protocol.h.
#pragma once

#include <span>

#include "translator/linux/thread.h"

namespace engine {

// What an image is told by the one that it replaced.
struct Handover {
  int connection = -1;
  int program = -1;  // an open ELF file
  const char* name = nullptr;
  SignalSet mask = 0;
};

// Fills in `options` too.
Handover read_options(const char* const* environment);

// Those that never change, as they were given.
std::span<const char* const> lasting_options();

}  // namespace engine

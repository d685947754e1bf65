#pragma once

#include <cstddef>

// Limits that keep a small file from taking much memory. docs/limits.md states them.
namespace whyslow::formats {

// Every row has a cost for every event.
inline constexpr size_t kMaxEvents = 128;
// Of folded stacks and pprof, where a frame can take a byte or less.
inline constexpr size_t kMaxStackDepth = 1'000'000;
// Every use of a pprof location expands to its inlined frames.
inline constexpr size_t kMaxInlinedFrames = 1024;

}  // namespace whyslow::formats

#pragma once

#include <cstddef>
#include <functional>
#include "base/side.h"

namespace whyslow::sys {

// The processors that this process may run on.
unsigned usable_processors();

// Calls work(0) to work(count - 1), in order of starting, on up to `jobs` threads. After an exception
// nothing more starts, and the first one is rethrown when the running calls have ended.
void parallel_for(size_t count, unsigned jobs, const std::function<void(size_t)>& work);

inline void for_both_sides(unsigned jobs, const std::function<void(Side)>& work) {
  parallel_for(kBothSides.size(), jobs, [&](size_t i) { work(kBothSides.at(i)); });
}

}  // namespace whyslow::sys

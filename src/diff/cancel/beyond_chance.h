#pragma once

#include <cstdint>

#include "base/checked.h"

namespace whyslow::diff {

// Whether a change in a sampled total is more than chance, given its standard error. web/src/data.ts has the same rule.
constexpr bool is_beyond_chance(int64_t delta, int64_t error) {
  constexpr uint64_t kErrorsToBeSure = 3;
  return magnitude(delta) / kErrorsToBeSure > magnitude(error);
}

}  // namespace whyslow::diff

#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "base/warning.h"
#include "results/limit.h"

namespace whyslow::results {

// What history says of each benchmark's noise. A configured limit comes before it.
struct LearntLimits {
  std::map<std::array<std::string, 3>, Limit> limits;  // By benchmark, role and event.
  Warnings warnings;
  std::vector<std::string> flags;  // That make another run learn the same.
};

}  // namespace whyslow::results

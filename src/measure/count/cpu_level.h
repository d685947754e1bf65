#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace whyslow::measure {

// One of the x86-64 psABI's levels, by its number. A counted program then sees no other features of the processor.
enum class CpuLevel : uint8_t { kV2 = 2, kV3, kV4 };

// "x86-64-v3".
std::string name_of(CpuLevel level);
std::vector<std::string> cpu_level_names();
// Letter case, and `_` for `-`, make no difference.
std::optional<CpuLevel> parse_cpu_level(std::string_view name);

}  // namespace whyslow::measure

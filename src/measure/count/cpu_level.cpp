#include "measure/count/cpu_level.h"

#include <fmt/core.h>
#include <array>
#include "base/text.h"

namespace whyslow::measure {
namespace {

constexpr std::array kCpuLevels{CpuLevel::kV2, CpuLevel::kV3, CpuLevel::kV4};

}  // namespace

std::string name_of(CpuLevel level) { return fmt::format("x86-64-v{}", static_cast<int>(level)); }

std::vector<std::string> cpu_level_names() {
  std::vector<std::string> names;
  names.reserve(kCpuLevels.size());
  for (const CpuLevel level : kCpuLevels) names.push_back(name_of(level));
  return names;
}

std::optional<CpuLevel> parse_cpu_level(std::string_view name) {
  for (const CpuLevel level : kCpuLevels) {
    if (name_of(level) == replace_all(in_lower_case(trim(name)), "_", "-")) return level;
  }
  return std::nullopt;
}

}  // namespace whyslow::measure

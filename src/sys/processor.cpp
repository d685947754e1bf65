#include "sys/processor.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "sys/files.h"

namespace whyslow::sys {
namespace {

std::map<std::string, std::string> facts_of_first_processor() {
  const std::string text = read_file_if_present("/proc/cpuinfo").value_or("");
  std::map<std::string, std::string> facts;
  for (const std::string_view line : split_lines(text)) {
    const size_t colon = line.find(':');
    if (colon == std::string_view::npos) break;
    facts.emplace(trim(line.substr(0, colon)), trim(line.substr(colon + 1)));
  }
  return facts;
}

}  // namespace

std::string cpu_model() {
  auto facts = facts_of_first_processor();
  if (!facts.contains("cpu family")) return facts["model name"];
  return fmt::format("{} (family {}, model {})", facts["model name"], facts["cpu family"], facts["model"]);
}

std::string cpu_features() {
  // Most other flags are the kernel's business, and come and go with its version.
  static const RE2 kChoosesCode(
      "(avx|amx|bmi|sse4|fma).*|v?aes|v?pclmulqdq|sha_ni|adx|gfni|f16c|movbe|erms|fsrm|xsavec|rdrand|rdseed");
  const std::string flags = facts_of_first_processor()["flags"];
  std::vector<std::string> features;
  for (const std::string_view flag : split(flags, ' ')) {
    if (RE2::FullMatch(std::string(flag), kChoosesCode)) features.emplace_back(flag);
  }
  std::ranges::sort(features);
  return join(features, " ");
}

}  // namespace whyslow::sys

#include "config/filters.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/text.h"

namespace whyslow::config {

std::string exact_pattern(std::string_view name) {
  std::string pattern = "^";
  for (const char letter : name) {
    if (std::string_view("\\^$.|?*+()[]{}").find(letter) != std::string_view::npos) pattern += '\\';
    pattern += letter;
  }
  return pattern + "$";
}

bool is_selected(const std::string& benchmark, const std::vector<std::string>& filters) {
  return filters.empty() || std::ranges::any_of(filters, [&](const std::string& filter) {
           const RE2 pattern(filter, RE2::Quiet);
           if (pattern.ok()) return RE2::PartialMatch(benchmark, pattern);
           throw input_error(fmt::format("--filter `{}` is not a regular expression: {}", filter, pattern.error()),
                             "Write it as 'parse', '^parse$' or 'parse|encode'.");
         });
}

Error nothing_selected(std::vector<std::string> names, const std::vector<std::string>& filters) {
  constexpr size_t kMostListed = 20;
  if (names.size() > kMostListed) names[kMostListed] = "...";
  names.resize(std::min(names.size(), kMostListed + 1));
  return measurement_error(fmt::format("--filter {} matches no benchmark", shell_join(filters)),
                           "There are: " + join(names, ", ") + ".");
}

}  // namespace whyslow::config

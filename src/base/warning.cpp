#include "base/warning.h"

#include <algorithm>

#include "base/enum_names.h"

namespace whyslow {

void Warnings::add(const Warning& warning) {
  if (seen_.insert(warning).second) list_.push_back(warning);
}

void Warnings::add_all(const Warnings& more) {
  for (const Warning& warning : more) add(warning);
}

bool Warnings::has(WarningCode code) const { return std::ranges::find(list_, code, &Warning::code) != list_.end(); }

std::vector<std::string> Warnings::texts() const {
  std::vector<std::string> texts(list_.size());
  std::ranges::transform(list_, texts.begin(), &Warning::text);
  return texts;
}

std::vector<std::string> Warnings::code_names() const {
  std::vector<std::string> names(list_.size());
  std::ranges::transform(list_, names.begin(), enum_name<WarningCode>, &Warning::code);
  return names;
}

Warnings Warnings::stored(const std::vector<std::string>& texts, const std::vector<std::string>& code_names) {
  Warnings warnings;
  for (size_t i = 0; i < texts.size(); ++i) {
    const auto code = i < code_names.size() ? parse_enum<WarningCode>(code_names[i]) : std::nullopt;
    warnings.add(code.value_or(WarningCode::kUnclassified), texts[i]);
  }
  return warnings;
}

}  // namespace whyslow

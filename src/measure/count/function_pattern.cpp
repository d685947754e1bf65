#include "measure/count/function_pattern.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "names/brackets.h"
#include "names/demangle.h"
#include "names/short_name.h"

namespace whyslow::measure {

FunctionNames::FunctionNames(const symbols::CodeFunction& function) {
  const auto add = [this](std::string_view symbol) {
    names_.emplace_back(symbol);
    std::string name = names::short_name(symbol);
    if (name == symbol) return;
    names_.push_back(names::demangle(symbol));
    if (contains(name, "<")) names_.push_back(names::without_template_arguments(name));
    if (names::is_legacy_rust(symbol)) generic_rust_name_ = name + "<";
    names_.push_back(std::move(name));
  };
  add(function.symbol);
  for (const std::string_view alias : function.aliases) add(alias);
}

bool FunctionNames::match(std::string_view pattern) const {
  if (!generic_rust_name_.empty() && pattern.starts_with(generic_rust_name_)) return true;
  return std::ranges::any_of(names_, [pattern](const std::string& name) { return glob_matches(pattern, name); });
}

std::string suggest_names(std::string_view pattern, std::vector<std::string> names) {
  constexpr size_t kMost = 5;
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  const std::string word = replace_all(replace_all(pattern, "*", ""), "?", "");

  // The usual slip is to leave out the namespace or crate, so last components are compared too.
  std::vector<std::string> tails;
  tails.reserve(names.size());
  for (const std::string& name : names) tails.push_back(names::last_component(name));
  std::vector<std::string> near;
  const auto add = [&near](const std::string& name) {
    if (near.size() < kMost && std::ranges::find(near, name) == near.end()) near.push_back(name);
  };
  const auto add_with_tail = [&](const std::string& tail) {
    for (size_t index = 0; index < names.size(); ++index) {
      if (tails[index] == tail) add(names[index]);
    }
  };
  add_with_tail(names::last_component(word));
  for (const std::string& name : near_words(word, names, 3)) add(name);
  for (const std::string& tail : near_words(names::last_component(word), tails, 2)) add_with_tail(tail);
  return near.empty() ? "" : fmt::format("Did you mean {}? ", join(near, " or "));
}

}  // namespace whyslow::measure

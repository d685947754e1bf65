// The names of enumerators in files and JSON: kPageFaults is "page_faults". Renaming one changes a stored format.
#pragma once

#include <boost/describe/enum.hpp>
#include <boost/describe/enumerators.hpp>
#include <boost/mp11/algorithm.hpp>
#include <cctype>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace whyslow {

// For an enum that has a BOOST_DESCRIBE_ENUM.
template <class Enum>
const std::map<Enum, std::string>& enum_names() {
  static const std::map<Enum, std::string> kNames = [] {
    std::map<Enum, std::string> names;
    boost::mp11::mp_for_each<boost::describe::describe_enumerators<Enum>>([&](auto enumerator) {
      std::string& name = names[enumerator.value];
      for (const char letter : std::string_view(enumerator.name).substr(1)) {
        if (std::isupper(letter) != 0 && !name.empty()) name += '_';
        name += static_cast<char>(std::tolower(letter));
      }
    });
    return names;
  }();
  return kNames;
}

template <class Enum>
const std::string& enum_name(Enum value) {
  return enum_names<Enum>().at(value);
}

template <class Enum>
std::vector<std::string> all_enum_names() {
  std::vector<std::string> names;
  for (const auto& [value, name] : enum_names<Enum>()) names.push_back(name);
  return names;
}

template <class Enum>
std::optional<Enum> parse_enum(std::string_view name) {
  for (const auto& [value, known] : enum_names<Enum>()) {
    if (known == name) return value;
  }
  return std::nullopt;
}

}  // namespace whyslow

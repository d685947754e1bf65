#include "formats/common/valgrind_names.h"

#include <algorithm>

#include "base/text.h"

namespace whyslow::formats {

CalledName without_context(std::string_view name, bool by_callgrind) {
  for (size_t at = name.find('\'', 1); at != std::string_view::npos; at = name.find('\'', at + 1)) {
    const std::string_view rest = name.substr(at + 1);
    const size_t digits = std::min(rest.find_first_not_of("0123456789"), rest.size());
    // Rust's lifetimes and characters: <'a>, &'a T, <'x'>.
    if (rest.empty() || contains("<&(, ", name.substr(at - 1, 1)) || contains(">,) '", rest.substr(0, 1))) continue;
    const bool depth = digits == rest.size() || (by_callgrind && rest[digits] == '\'');
    if (depth || by_callgrind) return {name.substr(0, at), depth};
  }
  return {name};
}

}  // namespace whyslow::formats

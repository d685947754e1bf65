#pragma once

#include <string_view>

// How Valgrind's tools and scripts spell names.
namespace whyslow::formats {

// Empty for `???`.
inline std::string_view if_known(std::string_view name) { return name == "???" ? std::string_view() : name; }

struct CalledName {
  std::string_view symbol;
  bool recursive = false;  // It was already on the stack.
};

// Callgrind appends the depth of recursion ('2) and, on request, the callers ('main'start).
// Other tools' names may hold apostrophes, so callers are cut only from names that callgrind itself wrote.
CalledName without_context(std::string_view name, bool by_callgrind);

}  // namespace whyslow::formats

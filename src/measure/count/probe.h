#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace whyslow::measure {

struct ProbeLabel {
  std::string name;
  unsigned argument = 0;  // Among the integer and pointer arguments, from 1.
  unsigned bits = 64;
  bool is_signed = true;
  bool has_type = false;  // Otherwise the debug information may tell.
};

// Counts the calls of a function as an event of that name, grouped by some of its arguments.
struct Probe {
  std::string function;  // A glob of short names or symbols.
  std::vector<ProbeLabel> labels;
};

// An allocator that is not found by itself. Arguments are numbered from 1; 0 means none.
struct DeclaredAllocator {
  std::string function;
  unsigned size = 0;
  unsigned count = 0;       // Multiplies the size.
  unsigned releases = 0;    // The block that it frees or, with a size, resizes.
  unsigned result = 0;      // Receives the new block's address, if that is not returned.
  unsigned size_bits = 64;  // Of the size and the count.
};

// "FUNCTION", then any of "LABEL=argN" or "LABEL=argN:TYPE", where TYPE is i8 to i64 or u8 to u64.
// Throws an input error.
Probe parse_probe(std::string_view text);

// "FUNCTION", then some of "size=argN", "count=argN", "free=argN" and "result=argN". Throws an input error.
DeclaredAllocator parse_allocator(std::string_view text);

}  // namespace whyslow::measure

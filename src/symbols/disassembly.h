#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace whyslow::symbols {

struct Disassembly {
  std::string text;       // In Intel's syntax.
  std::string extension;  // Of the instruction set, such as "AVX512EVEX".
  bool is_trap = false;   // It is meant to be refused.
};

// Of the first x86-64 instruction. Unset if that is not one.
std::optional<Disassembly> disassemble(std::string_view code);

}  // namespace whyslow::symbols

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "symbols/unwind_entries.h"

namespace whyslow::symbols {

// What a function's machine code looks like wherever it is placed. Both parts are stored in profiles.
struct CodeSignature {
  // Equal for code that differs only in addresses and padding. 0 where it could not be decoded.
  uint64_t fingerprint = 0;
  // A one-permutation MinHash of its operations and constants, whatever registers they use:
  // one byte for each of 64 buckets, 0 where empty.
  std::string sketch;
};

// The same for one instruction. Its hash may change between builds of whyslow, so it is never stored.
struct InstructionSignature {
  uint64_t hash = 0;
  uint32_t length = 0;
  bool is_padding = false;  // It does nothing, or only jumps: where code lies decides whether it is there.
};

// Constants within this extent, which only a position-dependent file has, count as addresses.
Extent fixed_addresses_of(const ElfFile& file);

// For x86-64 code.
CodeSignature sign_code(std::string_view code, Extent fixed_addresses);
InstructionSignature sign_instruction(std::string_view code, Extent fixed_addresses);

// An estimate, from 0 to 1, of the share of the smaller code's features that the other has too.
double sketch_similarity(std::string_view a, std::string_view b);

}  // namespace whyslow::symbols

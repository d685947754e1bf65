// SPDX-License-Identifier: GPL-2.0-or-later
#include "valgrind/flag_liveness.h"

namespace engine {
namespace {

constexpr int kFurthestLook = 12;
constexpr Addr kLongestRead = 8;  // a prefix, REX, two opcode bytes, ModRM and SIB, or a jump

// Of the ModRM byte and what it brings along.
Addr operand_size(const uint8_t* modrm) {
  const unsigned mode = modrm[0] >> 6U;
  const bool has_sib = mode != 3 && (modrm[0] & 7U) == 4;
  const unsigned base = (has_sib ? modrm[1] : modrm[0]) & 7U;
  const Addr displacement = mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0;
  return 1 + (has_sib ? 1 : 0) + displacement;
}

// add, or, and, sub, xor, cmp and test; not adc or sbb, which read the carry.
bool sets_all_flags(const uint8_t* opcode) {
  const auto ignores_carry = [](unsigned operation) { return operation != 2 && operation != 3; };
  const unsigned extension = (opcode[1] >> 3U) & 7U;
  switch (opcode[0]) {
    case 0x80:
    case 0x81:
    case 0x83:
      return ignores_carry(extension);
    case 0x84:
    case 0x85:
    case 0xa8:
    case 0xa9:
      return true;
    case 0xf6:
    case 0xf7:
      return extension == 0;
    default:
      return opcode[0] < 0x40 && (opcode[0] & 7U) < 6 && ignores_carry(opcode[0] >> 3U);
  }
}

// The size from the opcode on of a move, lea, push, pop or nop; 0 for anything else.
Addr size_if_flags_untouched(const uint8_t* opcode, bool wide, bool narrow) {
  const Addr immediate = narrow && !wide ? 2 : 4;
  const bool is_move = (opcode[1] & 0x38U) == 0;
  if ((opcode[0] >= 0x50 && opcode[0] <= 0x5f) || opcode[0] == 0x90) return 1;
  if (opcode[0] >= 0xb8 && opcode[0] <= 0xbf) return 1 + (wide ? 8 : immediate);
  if ((opcode[0] >= 0x88 && opcode[0] <= 0x8b) || opcode[0] == 0x8d || opcode[0] == 0x63) {
    return 1 + operand_size(opcode + 1);
  }
  if (opcode[0] == 0xc6 && is_move) return 1 + operand_size(opcode + 1) + 1;
  if (opcode[0] == 0xc7 && is_move) return 1 + operand_size(opcode + 1) + immediate;
  if (opcode[0] != 0x0f) return 0;
  // movzx and movsx, long nops and endbr64, and SSE moves.
  for (const int second : {0xb6, 0xb7, 0xbe, 0xbf, 0x1e, 0x1f, 0x10, 0x11, 0x28, 0x29, 0x6f, 0x7f}) {
    if (opcode[1] == second) return 2 + operand_size(opcode + 2);
  }
  return 0;
}

}  // namespace

bool overwrites_flags(const CodeRange& code, Addr address) {
  for (int looked = 0; looked < kFurthestLook; ++looked) {
    if (!code.contains(address) || !code.contains(address + kLongestRead)) return false;
    const auto* opcode = pointer_at<const uint8_t>(address);
    if (opcode[0] == 0xeb) {
      address += 2 + static_cast<int8_t>(opcode[1]);
      continue;
    }
    const bool narrow = opcode[0] == 0x66;
    if (narrow || opcode[0] == 0xf3) ++opcode;
    const bool wide = (opcode[0] & 0xf8U) == 0x48;
    if ((opcode[0] & 0xf0U) == 0x40) ++opcode;
    if (sets_all_flags(opcode)) return true;
    const Addr size = size_if_flags_untouched(opcode, wide, narrow);
    if (size == 0) return false;
    address = address_of(opcode) + size;
  }
  return false;
}

}  // namespace engine

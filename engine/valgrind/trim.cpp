// SPDX-License-Identifier: GPL-2.0-or-later
#include "valgrind/trim.h"

#include <ranges>
#include <span>

#include "valgrind/flag_liveness.h"
#include "valgrind/valgrind.h"

namespace engine {
namespace {

// VEX keeps the flags as the last operation and its operands, and works them out when they are read.
constexpr int kFlagOperation = offsetof(VexGuestAMD64State, guest_CC_OP);
constexpr int kOldCarry = offsetof(VexGuestAMD64State, guest_CC_NDEP);

bool is_flag_slot(int offset) { return offset >= kFlagOperation && offset <= kOldCarry; }

bool flags_are_dead_at(const CodeRange& code, IRJumpKind kind, const IRConst* destination) {
  if (kind != Ijk_Boring && kind != Ijk_Call) return false;
  const Addr address = destination->Ico.U64;
  if (code.contains(address)) return overwrites_flags(code, address);
  const CodeRange other = code_at(address);
  return other.object == code.object && overwrites_flags(other, address);
}

// The offset of the register that it reads, or -1.
int register_read_by(const IRStmt& statement) {
  const bool reads = statement.tag == Ist_WrTmp && statement.Ist.WrTmp.data->tag == Iex_Get;
  return reads ? statement.Ist.WrTmp.data->Iex.Get.offset : -1;
}

}  // namespace

void trim_register_writes(IRSB& block, const CodeRange& code) {
  bool flags_dead = block.next->tag == Iex_Const && flags_are_dead_at(code, block.jumpkind, block.next->Iex.Const.con);
  bool ip_dead = true;  // every exit sets it
  for (IRStmt*& statement : std::span(block.stmts, block.stmts_used) | std::views::reverse) {
    if (statement->tag == Ist_Exit) {
      flags_dead = flags_dead && flags_are_dead_at(code, statement->Ist.Exit.jk, statement->Ist.Exit.dst);
    }
    const int read = register_read_by(*statement);
    if (statement->tag == Ist_Dirty || is_flag_slot(read)) flags_dead = false;
    if (statement->tag == Ist_Dirty || read == block.offsIP) ip_dead = false;
    if (statement->tag != Ist_Put) continue;
    const int written = statement->Ist.Put.offset;
    if ((ip_dead && written == block.offsIP) || (flags_dead && is_flag_slot(written))) statement = IRStmt_NoOp();
  }
}

}  // namespace engine

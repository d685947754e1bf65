// SPDX-License-Identifier: GPL-2.0-or-later
#include "valgrind/instrument.h"

#include <initializer_list>

#include "core/channel.h"
#include "core/entry_hooks.h"
#include "core/flow.h"
#include "valgrind/faults.h"
#include "valgrind/machine_code.h"
#include "valgrind/misses.h"
#include "valgrind/randomness.h"
#include "valgrind/string_instructions.h"
#include "valgrind/threads.h"
#include "valgrind/trim.h"
#include "valgrind/valgrind.h"

extern "C" {
#include <pub_tool_options.h>
}

namespace engine {
namespace {

constexpr VexRegisterUpdates kFastUpdates = VexRegUpdSpAtMemAccess;
constexpr VexRegisterUpdates kPreciseUpdates = VexRegUpdAllregsAtEachInsn;
constexpr int kLongestBlock = 60;
constexpr int kRegistersSize = 16 * 8;  // the integer ones, from %rax on

bool retranslating = false;  // see translate_again_precisely()

IRExpr* constant(uint64_t value) { return IRExpr_Const(IRConst_U64(value)); }

void on_undecodable(Addr address) {
  const CodeRange code = code_at(address);
  protocol::BadInstruction bad{code.location(address), code.function->id, {}};
  for (size_t at = 0; at < bad.bytes.size() && program_can_read(address + at, 1); ++at) {
    bad.bytes[at] = *pointer_at<uint8_t>(address + at);
  }
  channel::send(protocol::Message::kUndecodable, &bad, sizeof bad);
}

void on_lazy_binding(Addr resolver) {
  const CodeRange code = code_at(resolver);
  if (code.is_entry(resolver)) code.function->stub = true;
}

// With chasing off, a block is straight-line code: each instruction follows the one before.
class Instrumenter {
 public:
  Instrumenter(IRSB* in, const VgCallbackClosure& block)
      : in_(in), out_(deepCopyIRSBExceptStmts(in)), start_(block.readdr), redirected_(block.nraddr != block.readdr) {}

  IRSB* run() {
    for (IRStmt* statement : std::span(in_->stmts, in_->stmts_used)) {
      if (statement->tag == Ist_Exit && address_ != 0) before_side_exit(statement);
      if (options.simulates_misses && address_ != 0) simulate(*statement);
      if (statement->tag == Ist_Dirty) seed_instruction(statement->Ist.Dirty.details);
      if (statement->tag != Ist_NoOp) add(statement->tag == Ist_Put ? widened(statement) : statement);
      if (statement->tag == Ist_IMark) begin_instruction(statement->Ist.IMark.addr, statement->Ist.IMark.len);
      if (needs_registers_) return translate_again_precisely();
    }
    end_basic_block();
    if (repetitions_ != 0) count_repetition();
    if (options.simulates_misses && in_->next->tag != Iex_Const && in_->jumpkind != Ijk_Ret)
      call(on_indirect_branch, constant(address_), in_->next);
    end_block();
    expect_placeholders(placeholders_);
    return out_;
  }

  bool needs_registers() const { return needs_registers_; }

 private:
  void add(IRStmt* statement) { addStmtToIRSB(out_, statement); }

  IRExpr* temporary(IRType type, IRExpr* value) {
    const IRTemp name = newIRTemp(out_->tyenv, type);
    add(IRStmt_WrTmp(name, value));
    return IRExpr_RdTmp(name);
  }

  IRExpr* read_register(int offset) { return temporary(Ity_I64, IRExpr_Get(offset, Ity_I64)); }

  template <typename... Parameters, typename... Arguments>
  void call_if(IRExpr* condition, void (*helper)(Parameters...), Arguments... arguments) {
    static_assert(sizeof...(Parameters) == sizeof...(Arguments));
    auto** list = static_cast<IRExpr**>(LibVEX_Alloc((sizeof...(arguments) + 1) * sizeof(IRExpr*)));
    IRExpr** next = list;
    ((*next++ = arguments), ...);
    *next = nullptr;
    IRDirty* details = unsafeIRDirty_0_N(0, "whyslow", reinterpret_cast<void*>(helper), list);
    if (condition != nullptr) details->guard = condition;
    add(IRStmt_Dirty(details));
  }

  template <typename Helper, typename... Arguments>
  void call(Helper helper, Arguments... arguments) {
    call_if(nullptr, helper, arguments...);
  }

  // Registers live in memory, where reading a word just after writing a part of it stalls the CPU.
  IRStmt* widened(IRStmt* write) {
    const int offset = write->Ist.Put.offset;
    const bool whole_word = offset < kResultRegister || offset >= kResultRegister + kRegistersSize || offset % 8 != 0;
    const IRType type = whole_word ? Ity_I64 : typeOfIRExpr(out_->tyenv, write->Ist.Put.data);
    if (type != Ity_I8 && type != Ity_I16) return write;
    const uint64_t kept_bits = type == Ity_I8 ? ~uint64_t{0xff} : ~uint64_t{0xffff};
    IRExpr* part = temporary(Ity_I64, IRExpr_Unop(type == Ity_I8 ? Iop_8Uto64 : Iop_16Uto64, write->Ist.Put.data));
    IRExpr* rest = temporary(Ity_I64, IRExpr_Binop(Iop_And64, read_register(offset), constant(kept_bits)));
    return IRStmt_Put(offset, temporary(Ity_I64, IRExpr_Binop(Iop_Or64, rest, part)));
  }

  void simulate(const IRStmt& statement) {
    if (statement.tag == Ist_Store) call(on_access, statement.Ist.Store.addr);
    if (statement.tag == Ist_WrTmp && statement.Ist.WrTmp.data->tag == Iex_Load)
      call(on_access, statement.Ist.WrTmp.data->Iex.Load.addr);
    if (statement.tag == Ist_Exit && statement.Ist.Exit.jk == Ijk_Boring)
      call(on_branch, constant(address_), temporary(Ity_I64, IRExpr_Unop(Iop_1Uto64, statement.Ist.Exit.guard)));
  }

  IRExpr* site() const { return constant(code_.site(address_)); }

  void begin_instruction(Addr address, UInt length) {
    const bool first = address_ == 0;
    if (first || !code_.contains(address)) {
      end_basic_block();
      if (!first && !redirected_) jump_to(address, nullptr);
      code_ = redirected_ ? generated_code(address, address + 1) : code_at(address);
    }
    address_ = address;
    length_ = length;
    if (code_.is_entry(address) && has_entry_hook(*code_.function)) hook_entry(first);
    if (length == 0) return;  // VEX could not decode it
    repetitions_ = repetitions_per_count({pointer_at<const uint8_t>(address), length});
    if (repetitions_ != 0) return end_basic_block();
    if (basic_block_size_ == 0) begin_basic_block();
    lengths_[basic_block_size_++] = static_cast<uint8_t>(length);
  }

  void add_to_word(uint64_t* word, IRExpr* amount) {
    IRExpr* before = temporary(Ity_I64, IRExpr_Load(Iend_LE, Ity_I64, constant(address_of(word))));
    add(IRStmt_Store(Iend_LE, constant(address_of(word)), temporary(Ity_I64, IRExpr_Binop(Iop_Add64, before, amount))));
  }

  // Of the current instruction, as a basic block of its own.
  uint64_t* own_counter() const {
    const auto length = static_cast<uint8_t>(length_);
    return counter_of(basic_block_at(code_.location(address_), {&length, 1}));
  }

  void count_if(IRExpr* condition, uint64_t times) {
    IRExpr* counting = temporary(Ity_I64, IRExpr_Load(Iend_LE, Ity_I64, constant(address_of(&running.counting))));
    IRExpr* wanted = temporary(Ity_I64, IRExpr_ITE(condition, constant(times), constant(0)));
    IRExpr* amount = temporary(Ity_I64, IRExpr_Binop(Iop_Mul64, wanted, counting));
    add_to_word(own_counter(), amount);
    add_to_word(&running.instructions, amount);
  }

  // VEX runs a `rep` instruction as a loop that ends its block: leave if %rcx is 0, else do one element, count %rcx
  // down, and jump back. Only at the end of the block is %rcx sure to have been written.
  void count_repetition() {
    if (in_->next->tag != Iex_Const || in_->next->Iex.Const.con->Ico.U64 != address_)
      return count_if(IRExpr_Const(IRConst_U1(True)), kBlockMoveStartUp);
    IRExpr* left = read_register(offsetof(VexGuestAMD64State, guest_RCX));
    IRExpr* part = temporary(Ity_I64, IRExpr_Binop(Iop_And64, left, constant(repetitions_ - 1)));
    IRExpr* counts = temporary(Ity_I1, IRExpr_Binop(Iop_CmpEQ64, part, constant(0)));
    count_if(counts, 1);
    if (options.simulates_misses) return;
    IRExpr* long_enough = temporary(Ity_I64, IRExpr_ITE(counts, left, constant(0)));
    call_if(temporary(Ity_I1, IRExpr_Binop(Iop_CmpLE64U, constant(kFewestToHurry), long_enough)), hurry_block_move,
            constant(*pointer_at<const uint8_t>(address_ + length_ - 1)), constant(repetitions_),
            constant(address_of(own_counter())));
    IRDirty* details = out_->stmts[out_->stmts_used - 1]->Ist.Dirty.details;
    details->nFxState = 1;
    details->fxState[0] = {Ifx_Modify, kResultRegister, kRegistersSize, 0, 0};
  }

  // The basic block's id is known only at its end, so this leaves room for the statements that use it.
  void begin_basic_block() {
    basic_block_start_ = code_.location(address_);
    if (faults_are_precise()) {
      add(IRStmt_Store(Iend_LE, constant(address_of(&running.basic_block_start)), constant(address_)));
      add(IRStmt_NoOp());
    }
    placeholder_ = out_->stmts_used;
    add(IRStmt_NoOp());
  }

  void end_basic_block() {
    if (basic_block_size_ == 0) return;
    const BasicBlockId basic_block = basic_block_at(basic_block_start_, {lengths_.data(), basic_block_size_});
    out_->stmts[placeholder_] = count_basic_block(basic_block);
    ++placeholders_;
    if (faults_are_precise()) {
      out_->stmts[placeholder_ - 1] =
          IRStmt_Store(Iend_LE, constant(address_of(&running.basic_block)), IRExpr_Const(IRConst_U32(basic_block)));
    }
    basic_block_size_ = 0;
  }

  void hook_entry(bool starts_block) {
    if (!starts_block && VG_(clo_px_file_backed) != kPreciseUpdates) {
      needs_registers_ = true;
      return;
    }
    call(on_function_entry, constant(address_of(code_.function)));
    // The hook reads the arguments from the registers, so they must have been written by now.
    IRDirty* details = out_->stmts[out_->stmts_used - 1]->Ist.Dirty.details;
    details->nFxState = 1;
    details->fxState[0] = {Ifx_Read, kResultRegister, kRegistersSize, 0, 0};
  }

  // Code that falls into a hooked function may have had its writes to the argument registers
  // optimised away. This block only asks to be translated again, with all of them kept.
  IRSB* translate_again_precisely() {
    out_ = deepCopyIRSBExceptStmts(in_);
    add(IRStmt_Put(offsetof(VexGuestAMD64State, guest_CMSTART), constant(start_)));
    add(IRStmt_Put(offsetof(VexGuestAMD64State, guest_CMLEN), constant(1)));
    out_->next = constant(start_);
    out_->jumpkind = Ijk_InvalICache;
    return out_;
  }

  void before_side_exit(const IRStmt* exit) {
    // A fault is not the end of a basic block: see cut_short().
    if (exit->Ist.Exit.jk == Ijk_SigSEGV || exit->Ist.Exit.jk == Ijk_SigBUS) return;
    end_basic_block();
    if (exit->Ist.Exit.jk == Ijk_InvalICache) return;
    if (repetitions_ != 0) count_if(exit->Ist.Exit.guard, kBlockMoveStartUp);
    jump_to(exit->Ist.Exit.dst->Ico.U64, exit->Ist.Exit.guard);
  }

  // Another file's code may be unloaded while this translation lives on.
  bool is_fixed(const CodeRange& target) const {
    return target.object == code_.object && target.object != protocol::kNoObject;
  }

  void jump_to(Addr address, IRExpr* condition) {
    if (redirected_) return;
    const CodeRange target = code_.contains(address) ? code_ : code_at(address);
    if (target.function == code_.function) {
      if (target.is_entry(address) && has_entry_hook(*target.function)) call_if(condition, on_loop_to_entry);
    } else if (is_fixed(target)) {
      const bool calls = target.is_entry(address);
      const Edge* edge =
          edge_to(target.function, calls ? Transfer::kTailCall : Transfer::kResume, code_.site(address_));
      call_if(condition, on_jump, constant(edge->id), constant(calls ? 1 : 0));
    } else {
      call_if(condition, on_indirect_jump, site(), constant(address), read_register(kStackPointer));
    }
  }

  void end_with_call() {
    // If the next instruction is another function's, a return to it needs a closer look.
    const Addr next = address_ + length_;
    const bool stays = code_.contains(next) || code_at(next).function == code_.function;
    IRExpr* return_address = constant(stays ? next : kNoReturn);
    if (in_->next->tag == Iex_Const) {
      const CodeRange target = code_at(in_->next->Iex.Const.con->Ico.U64);
      if (is_fixed(target)) {
        const Edge* edge = edge_to(target.function, Transfer::kCall, code_.site(address_));
        call(on_call, constant(edge->id), read_register(kStackPointer), return_address);
        return;
      }
    }
    call(on_indirect_call, site(), in_->next, read_register(kStackPointer), return_address);
  }

  // Whether the instruction before this one is `push disp32(%rip)`.
  bool pushes_from_memory() const {
    constexpr Addr kLength = 6;
    const auto* before = pointer_at<const uint8_t>(address_ - kLength);
    return address_ - start_ >= kLength && before[0] == 0xff && before[1] == 0x35;
  }

  void end_with_indirect_jump() {
    // Lazy binding pushes its arguments and jumps to the loader's resolver: one more stub.
    if (code_.function->stub && pushes_from_memory()) call(on_lazy_binding, in_->next);
    IRExpr* distance = temporary(Ity_I64, IRExpr_Binop(Iop_Sub64, in_->next, constant(code_.begin)));
    IRExpr* leaves = temporary(Ity_I1, IRExpr_Binop(Iop_CmpLE64U, constant(code_.end - code_.begin), distance));
    call_if(leaves, on_indirect_jump, site(), in_->next, read_register(kStackPointer));
  }

  void end_block() {
    if (in_->jumpkind == Ijk_Call) {
      end_with_call();
    } else if (in_->jumpkind == Ijk_Ret) {
      if (has_roles_to_hand_on(*code_.function)) {
        call(on_selected, constant(address_of(code_.function)), read_register(kResultRegister));
      }
      call(on_return, site(), in_->next, read_register(kStackPointer));
    } else if (in_->jumpkind == Ijk_NoDecode) {
      if (length_ == 0) call(on_undecodable, constant(address_));
    } else if (in_->next->tag != Iex_Const) {
      end_with_indirect_jump();
    } else if (in_->jumpkind == Ijk_Boring) {
      jump_to(in_->next->Iex.Const.con->Ico.U64, nullptr);
    } else {
      // A system call or the like belongs to this function, even as its last instruction.
      const Addr next = in_->next->Iex.Const.con->Ico.U64;
      if (!code_.contains(next)) call(check_place_on_next_run);
    }
  }

  IRSB* in_;
  IRSB* out_;
  Addr start_;
  bool redirected_;  // Valgrind's stand-in for the vsyscall page
  bool needs_registers_ = false;

  // The current instruction.
  CodeRange code_;
  Addr address_ = 0;
  UInt length_ = 0;
  uint64_t repetitions_ = 0;  // see repetitions_per_count()

  // The open basic block, if its size is not 0.
  Location basic_block_start_ = 0;
  std::array<uint8_t, kLongestBlock> lengths_{};
  size_t basic_block_size_ = 0;
  Int placeholder_ = 0;
  unsigned placeholders_ = 0;
};

}  // namespace

void configure_translation() {
  // Both of these would have instructions counted that never ran.
  VG_(clo_vex_control).guest_chase = False;
  VG_(clo_vex_control).iropt_unroll_thresh = 0;
  VG_(clo_vex_control).guest_max_insns = kLongestBlock;
  // Code made at run time often relies on faults, and its setting cannot be changed later.
  VG_(clo_vex_control).iropt_register_updates_default = kPreciseUpdates;
  choose_precision();
}

IRSB* instrument(VgCallbackClosure* closure, IRSB* block, const VexGuestLayout* /*layout*/,
                 const VexGuestExtents* /*extents*/, const VexArchInfo* /*host*/, IRType /*guest_word*/,
                 IRType /*host_word*/) {
  if (VG_(clo_px_file_backed) == kFastUpdates && closure->nraddr == closure->readdr) {
    const CodeRange code = code_at(closure->readdr);
    if (code.object != protocol::kNoObject) trim_register_writes(*block, code);
  }
  Instrumenter instrumenter(block, *closure);
  IRSB* result = instrumenter.run();
  retranslating = instrumenter.needs_registers();
  choose_precision();
  return result;
}

void choose_precision() {
  VG_(clo_px_file_backed) = faults_are_precise() || retranslating ? kPreciseUpdates : kFastUpdates;
}

}  // namespace engine

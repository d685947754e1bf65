// SPDX-License-Identifier: GPL-2.0-or-later
#include "valgrind/machine_code.h"

#include <initializer_list>

#include "core/channel.h"
#include "core/flow.h"
#include "valgrind/valgrind.h"

namespace engine {
namespace {

// The first word of the shadow registers, which only other tools use.
constexpr uint32_t kPlaceholderSlot = sizeof(VexGuestAMD64State);

// movq $basic block, slot(%rbp)
struct [[gnu::packed]] Placeholder {
  std::array<uint8_t, 3> opcode{0x48, 0xc7, 0x85};
  uint32_t slot = kPlaceholderSlot;
  BasicBlockId basic_block = 0;
};

uint64_t placeholders_left = 0;

// Between two of VEX's statements, %rax and the flags are free.
class Assembler {
 public:
  explicit Assembler(uint8_t* start) : start_(start), next_(start) {}

  void count_always(BasicBlockId basic_block) {
    absolute({0x48, 0xff, 0x04, 0x25}, counter_of(basic_block));  // incq counter
    absolute({0x48, 0x83, 0x04, 0x25}, &running.instructions);    // addq $n, instructions
    bytes({length_of(basic_block)});
  }

  void count_in_scope(BasicBlockId basic_block) {
    absolute({0x48, 0x8b, 0x04, 0x25}, &running.counting);        // movq counting, %rax
    absolute({0x48, 0x01, 0x04, 0x25}, counter_of(basic_block));  // addq %rax, counter
    bytes({0x48, 0x6b, 0xc0, length_of(basic_block)});            // imulq $n, %rax
    absolute({0x48, 0x01, 0x04, 0x25}, &running.instructions);    // addq %rax, instructions
  }

  Int size() const { return static_cast<Int>(next_ - start_); }

 private:
  // VEX puts at most 100 instructions in a block, so this fits a signed byte.
  static uint8_t length_of(BasicBlockId basic_block) { return static_cast<uint8_t>(instructions_in(basic_block)); }

  void bytes(std::initializer_list<uint8_t> values) {
    for (const uint8_t value : values) *next_++ = value;
  }

  void absolute(std::initializer_list<uint8_t> opcode, const void* operand) {
    bytes(opcode);
    const auto address = static_cast<uint32_t>(address_of(operand));
    __builtin_memcpy(next_, &address, sizeof address);
    next_ += sizeof address;
  }

  uint8_t* start_;
  uint8_t* next_;
};

Int swap_placeholder(uint8_t* code, Int size) {
  constexpr Placeholder kPattern;
  if (size != sizeof kPattern || __builtin_memcmp(code, &kPattern, offsetof(Placeholder, basic_block)) != 0)
    return size;
  const BasicBlockId basic_block = reinterpret_cast<const Placeholder*>(code)->basic_block;
  --placeholders_left;
  Assembler assembler(code);
  if (options.region || options.markers) {
    assembler.count_in_scope(basic_block);
  } else {
    assembler.count_always(basic_block);
  }
  return assembler.size();
}

}  // namespace

IRStmt* count_basic_block(BasicBlockId basic_block) {
  return IRStmt_Put(kPlaceholderSlot, IRExpr_Const(IRConst_U64(basic_block)));
}

void expect_placeholders(unsigned count) {
  if (placeholders_left != 0) channel::fail("this Valgrind generates code in a way that the engine does not know");
  placeholders_left = count;
}

}  // namespace engine

// The linker routes VEX's calls here (--wrap). Releases differ in the arguments after the buffer,
// but each is one word, and there are never more than these.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" Int __real_emit_AMD64Instr(void*, UChar*, UWord, UWord, UWord, UWord, UWord, UWord, UWord, UWord);

extern "C" Int __wrap_emit_AMD64Instr(void* a, UChar* code, UWord b, UWord c, UWord d, UWord e, UWord f, UWord g,
                                      UWord h, UWord i) {
  return engine::swap_placeholder(code, __real_emit_AMD64Instr(a, code, b, c, d, e, f, g, h, i));
}
// NOLINTEND(bugprone-reserved-identifier)

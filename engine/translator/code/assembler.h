// Writes the few instructions that the translator adds. Its code, and all memory that it names, lie in the lowest 2 GB.
#pragma once

#include <cstring>
#include <initializer_list>

#include "translator/cpu.h"

namespace engine {

using CodeAddress = uint32_t;

// The low four bits of a conditional jump's opcode. Flipping the lowest negates one.
enum Condition : uint8_t { kNotEqual = 5, kSign = 8, kNoSign = 9 };

template <typename T>
CodeAddress low_address(T* pointer) {
  return static_cast<CodeAddress>(address_of(pointer));
}

class Assembler {
 public:
  constexpr explicit Assembler(CodeAddress start = 0) : next_(start) {}

  CodeAddress here() const { return next_; }

  void bytes(std::initializer_list<unsigned> values) {
    for (const unsigned value : values) *pointer_at<uint8_t>(next_++) = static_cast<uint8_t>(value);
  }
  void copy(const uint8_t* from, size_t size) {
    for (size_t at = 0; at < size; ++at) *pointer_at<volatile uint8_t>(next_++) = from[at];
  }
  template <typename T>
  void value(T number) {
    std::memcpy(pointer_at<void>(next_), &number, sizeof number);
    next_ += sizeof number;
  }

  // An instruction whose operand is the word at `memory`, with `trailing` more bytes after that.
  void with_memory(std::initializer_list<unsigned> opcode, unsigned field, const void* memory, unsigned trailing = 0) {
    bytes(opcode);
    bytes({(field & 7U) << 3U | 5U});
    value(low_address(memory) - (next_ + 4 + trailing));
  }

  void store(uint64_t* memory, unsigned from) { with_memory({wide(from), 0x89}, from, memory); }
  void load(unsigned to, const uint64_t* memory) { with_memory({wide(to), 0x8b}, to, memory); }
  void spill(Register which) { store(&cpu[which], which); }
  void reload(Register which) { load(which, &cpu[which]); }

  void store_half(void* memory, uint32_t constant) {
    with_memory({0xc7}, 0, memory, sizeof constant);
    value(constant);
  }
  void store_constant(uint64_t* memory, uint64_t constant) {
    if (constant <= INT32_MAX) bytes({0x48});
    store_half(memory, static_cast<uint32_t>(constant));
    if (constant > INT32_MAX)
      store_half(pointer_at<void>(address_of(memory) + 4), static_cast<uint32_t>(constant >> 32U));
  }
  void load_constant(unsigned to, uint64_t constant) {
    if (constant <= UINT32_MAX && to < 8) {
      bytes({0xb8 + to});
      value(static_cast<uint32_t>(constant));
    } else {
      bytes({0x48U | to >> 3U, 0xb8 + (to & 7U)});
      value(constant);
    }
  }

  void save_flags_in_rax() {
    spill(kRax);
    bytes({0x9f, 0x0f, 0x90, 0xc0});  // lahf; seto %al
  }
  void restore_flags_and_rax() {
    bytes({0x04, 0x7f, 0x9e});  // add $0x7f, %al; sahf
    reload(kRax);
  }

  void switch_to_engine_stack() {
    spill(kRsp);
    load(kRsp, &scratch.engine_stack);
  }

  // Each gives the place of its displacement, for aim().
  CodeAddress jump(CodeAddress to = 0) { return transfer({0xe9}, to); }
  CodeAddress call(CodeAddress to = 0) { return transfer({0xe8}, to); }
  CodeAddress jump_if(unsigned condition, CodeAddress to = 0) { return transfer({0x0f, 0x80 | condition}, to); }
  void jump_through(const uint64_t* memory) { with_memory({0xff}, 4, memory); }
  void call_through(const uint64_t* memory) { with_memory({0xff}, 2, memory); }

  static void aim(CodeAddress displacement, CodeAddress to) { Assembler(displacement).value(to - (displacement + 4)); }

  // A jump of under 128 bytes, to where end_skip() is called with the result.
  CodeAddress skip(std::initializer_list<unsigned> opcode) {
    bytes(opcode);
    return next_++;
  }
  CodeAddress skip_if(unsigned condition) { return skip({0x70 | condition}); }
  void end_skip(CodeAddress displacement) const { Assembler(displacement).bytes({next_ - (displacement + 1)}); }

 private:
  static unsigned wide(unsigned field) { return 0x48U | (field >> 3U) << 2U; }

  CodeAddress transfer(std::initializer_list<unsigned> opcode, CodeAddress to) {
    bytes(opcode);
    value(to - (next_ + 4));
    return next_ - 4;
  }

  CodeAddress next_;
};

}  // namespace engine

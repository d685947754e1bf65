#include "symbols/code_signature.h"

#include <Zydis/Zydis.h>

#include <algorithm>
#include <array>

#include "base/hash.h"

namespace whyslow::symbols {
namespace {

constexpr size_t kBuckets = 64;

uint64_t scramble(uint64_t value) {
  value = (value ^ (value >> 31)) * 0x9e3779b97f4a7c15;
  value = (value ^ (value >> 29)) * 0xd6e8feb86659fd93;
  return value ^ (value >> 32);
}

class Sketch {
 public:
  Sketch() { least_.fill(UINT64_MAX); }
  void add(uint64_t feature) {
    const uint64_t hash = scramble(feature);
    least_[hash % kBuckets] = std::min(least_[hash % kBuckets], hash);
  }
  std::string bytes() const {
    std::string result;
    for (const uint64_t hash : least_) result += static_cast<char>(hash == UINT64_MAX ? 0 : 1 + (hash >> 8) % 255);
    return result;
  }

 private:
  std::array<uint64_t, kBuckets> least_{};
};

// Moving values about and keeping a frame is what all functions do, so it says nothing about one.
bool is_routine(ZydisMnemonic operation) {
  return operation == ZYDIS_MNEMONIC_MOV || operation == ZYDIS_MNEMONIC_PUSH || operation == ZYDIS_MNEMONIC_POP ||
         operation == ZYDIS_MNEMONIC_RET || operation == ZYDIS_MNEMONIC_JMP || operation == ZYDIS_MNEMONIC_ENDBR64;
}

class Decoder {
 public:
  explicit Decoder(Extent fixed_addresses) : fixed_(fixed_addresses) {
    ZydisDecoderInit(&decoder_, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecoderEnableMode(&decoder_, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
  }

  bool decode(std::string_view code) {
    code_ = code;
    return ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder_, nullptr, code.data(), code.size(), &instruction));
  }

  bool is_padding() const {
    return instruction.mnemonic == ZYDIS_MNEMONIC_NOP || instruction.mnemonic == ZYDIS_MNEMONIC_INT3;
  }
  bool is_branch() const { return instruction.raw.imm[0].size > 0 && instruction.raw.imm[0].is_relative != 0; }
  bool has_constant() const {
    return instruction.raw.imm[0].size > 0 && !is_branch() && !is_address(instruction.raw.imm[0].value.u);
  }

  std::string without_addresses() const {
    const auto& raw = instruction.raw;
    const bool from_here = raw.modrm.mod == 0 && raw.modrm.rm == 5;
    std::string bytes(code_.substr(0, instruction.length));
    if (raw.disp.size > 0 && (from_here || is_address(raw.disp.value))) {
      bytes.replace(raw.disp.offset, raw.disp.size / 8, raw.disp.size / 8, 0);
    }
    if (raw.imm[0].size > 0 && !has_constant()) bytes.resize(raw.imm[0].offset);
    return bytes;
  }

  ZydisDecodedInstruction instruction{};

 private:
  bool is_address(uint64_t value) const { return value >= fixed_.start && value < fixed_.end; }

  ZydisDecoder decoder_{};
  Extent fixed_;
  std::string_view code_;
};

}  // namespace

Extent fixed_addresses_of(const ElfFile& file) {
  const auto& segments = file.load_segments();
  if (file.header().e_type != ET_EXEC || segments.empty()) return {};
  return {segments.front().p_vaddr, segments.back().p_vaddr + segments.back().p_memsz};
}

InstructionSignature sign_instruction(std::string_view code, Extent fixed_addresses) {
  Decoder decoder(fixed_addresses);
  if (!decoder.decode(code)) return {.hash = stable_hash(code.substr(0, 1)), .length = 1};
  const ZydisDecodedInstruction& instruction = decoder.instruction;
  // A branch is encoded by how far it goes.
  return {.hash = decoder.is_branch() ? scramble(instruction.mnemonic) : stable_hash(decoder.without_addresses()),
          .length = instruction.length,
          .is_padding = decoder.is_padding() || (decoder.is_branch() && instruction.mnemonic == ZYDIS_MNEMONIC_JMP)};
}

CodeSignature sign_code(std::string_view code, Extent fixed_addresses) {
  // The start of a huge function tells it from others well enough.
  constexpr size_t kLongest = 4096;
  Decoder decoder(fixed_addresses);
  const ZydisDecodedInstruction& instruction = decoder.instruction;
  uint64_t fingerprint = stable_hash("");
  uint64_t previous_operation = 0;
  Sketch sketch;
  size_t at = 0;
  for (; at < std::min(code.size(), kLongest); at += instruction.length) {
    if (!decoder.decode(code.substr(at))) break;
    if (decoder.is_padding()) continue;
    const auto& raw = instruction.raw;
    const auto& immediate = raw.imm[0];
    const bool is_branch = decoder.is_branch();
    // Library versions number their mnemonics differently; opcodes are the processor's.
    const uint64_t operation = instruction.opcode + (uint64_t{instruction.opcode_map} << 8) +
                               (immediate.size > 0 && !is_branch ? uint64_t{raw.modrm.reg} << 16 : 0);
    fingerprint = stable_hash(decoder.without_addresses(), fingerprint);

    if (decoder.has_constant() && (!is_routine(instruction.mnemonic) || immediate.value.u > 1)) {
      sketch.add(scramble(immediate.value.u) + (is_routine(instruction.mnemonic) ? 0 : operation));
    }
    if (is_routine(instruction.mnemonic) || is_branch) continue;
    sketch.add(operation << 32);
    sketch.add((operation << 32) + previous_operation + 1);
    previous_operation = operation;
  }
  if (at == 0) return {};
  return {fingerprint, sketch.bytes()};
}

double sketch_similarity(std::string_view a, std::string_view b) {
  if (a.size() != kBuckets || b.size() != kBuckets) return 0;
  int shared = 0;
  int in_a = 0;
  int in_b = 0;
  for (size_t i = 0; i < kBuckets; ++i) {
    in_a += a[i] != 0 ? 1 : 0;
    in_b += b[i] != 0 ? 1 : 0;
    shared += a[i] != 0 && a[i] == b[i] ? 1 : 0;
  }
  // Tiny functions would otherwise resemble everything.
  constexpr int kFewest = 10;
  return static_cast<double>(shared) / std::max(kFewest, std::min(in_a, in_b));
}

}  // namespace whyslow::symbols

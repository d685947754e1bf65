#include "symbols/tail_calls.h"

#include <Zydis/Zydis.h>

#include <cstring>

namespace whyslow::symbols {
namespace {

struct Jump {
  uint64_t address;
  std::optional<uint32_t> function;  // Unset if it leaves the file, or may go anywhere.
};

// Those that leave the function.
std::vector<Jump> jumps_out_of(const ObjectFile& object, uint32_t function) {
  const FunctionTable& table = object.table();
  const uint64_t start = table.functions[function].start;
  const std::string_view code = object.elf().bytes_at(start, table.functions[function].size);
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  std::vector<Jump> jumps;
  ZydisDecodedInstruction instruction;
  for (size_t at = 0; at < code.size(); at += instruction.length) {
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, nullptr, &code[at], code.size() - at, &instruction)))
      break;
    if (instruction.meta.category != ZYDIS_CATEGORY_UNCOND_BR && instruction.meta.category != ZYDIS_CATEGORY_COND_BR)
      continue;
    if (instruction.raw.imm[0].is_relative == 0) {
      jumps.push_back({start + at});
      continue;
    }
    const uint32_t target = table.function_at(start + at + instruction.length + instruction.raw.imm[0].value.u);
    if (target == function) continue;
    jumps.push_back(
        {start + at, table.functions[target].kind == CodeFunction::Kind::kStub ? std::nullopt : std::optional(target)});
  }
  return jumps;
}

// With `exact`, only direct jumps may lead to the callee.
bool find_way(const ObjectFile& object, uint32_t from, std::optional<uint32_t> callee, bool exact,
              std::vector<uint64_t>& way) {
  constexpr size_t kLongest = 4;
  if (way.size() == kLongest) return false;
  for (const Jump& jump : jumps_out_of(object, from)) {
    way.push_back(jump.address);
    if (jump.function ? jump.function == callee || find_way(object, *jump.function, callee, exact, way) : !exact)
      return true;
    way.pop_back();
  }
  return false;
}

}  // namespace

std::vector<uint64_t> tail_calls_between(const ObjectFile& object, uint64_t call, std::optional<uint64_t> callee) {
  constexpr size_t kCallSize = 5;
  const uint64_t next = call + 1;
  const std::string_view bytes = object.elf().bytes_at(next - kCallSize, kCallSize);
  if (object.elf().header().e_machine != EM_X86_64 || bytes.size() < kCallSize || bytes[0] != '\xe8') return {};
  int32_t distance = 0;
  std::memcpy(&distance, &bytes[1], sizeof distance);
  const uint64_t target = next + static_cast<uint64_t>(int64_t{distance});
  const FunctionTable& table = object.table();
  const uint32_t called = table.function_at(target);
  const std::optional<uint32_t> reached = callee ? std::optional(table.function_at(*callee)) : std::nullopt;
  const CodeFunction& function = table.functions[called];
  if (called == reached || function.start != target || function.kind == CodeFunction::Kind::kStub) return {};
  std::vector<uint64_t> way;
  if (!reached || !find_way(object, called, reached, true, way)) find_way(object, called, reached, false, way);
  return way;
}

}  // namespace whyslow::symbols

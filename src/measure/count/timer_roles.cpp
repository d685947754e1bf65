#include "measure/count/timer_roles.h"

#include <algorithm>

#include "measure/count/function_pattern.h"

namespace whyslow::measure {
namespace {

using protocol::ClockRole;
using protocol::TimerRole;

bool is_clock_wrapper(const HarnessTimer& timer, const FunctionNames& names) {
  return std::ranges::any_of(timer.clock_wrappers, [&](const std::string& pattern) { return names.match(pattern); });
}

// The innermost function at an address that is not the clock's own, inlined or not. Empty if that is not recorded.
std::string_view inlined_reader(const HarnessTimer& timer, symbols::ObjectFile& file, uint64_t address) {
  symbols::DebugInfo* debug = file.debug_info();
  for (const symbols::Scope* scope = debug == nullptr ? nullptr : debug->scope_at(address); scope != nullptr;
       scope = scope->inlined_into) {
    const std::string_view symbol = debug->describe(*scope).linkage_name;
    if (symbol.empty() || !is_clock_wrapper(timer, FunctionNames({.symbol = symbol}))) return symbol;
  }
  return {};
}

}  // namespace

void assign_timer_roles(const HarnessTimer& timer, const symbols::CodeFunction& code, protocol::Function& function) {
  const FunctionNames names(code);
  for (const auto& [pattern, role] :
       {std::pair(&timer.begins, TimerRole::kBegins), std::pair(&timer.resumes, TimerRole::kResumes),
        std::pair(&timer.pauses, TimerRole::kPauses), std::pair(&timer.ends, TimerRole::kEnds),
        std::pair(&timer.starts, TimerRole::kStarts), std::pair(&timer.stops, TimerRole::kStops)}) {
    if (!pattern->empty() && names.match(*pattern)) function.timer = role;
  }
  function.wraps_clock = !timer.loop.empty() && (names.match("clock_gettime") || is_clock_wrapper(timer, names));
}

ClockRole clock_role_of(const HarnessTimer& timer, const protocol::ClockRead& read, symbols::ObjectFile& file,
                        std::span<const protocol::Function> functions) {
  const auto address = file.address_of_offset(protocol::offset_of(read.call));
  const symbols::CodeRange* range = address ? file.table().range_at(*address) : nullptr;
  if (range == nullptr) return ClockRole::kNone;
  const std::string_view reader = inlined_reader(timer, file, *address);
  // A fork of the harness takes timestamps of its own, straight from the C library.
  if (reader.empty() && read.wrappers < 2) return ClockRole::kNone;
  const FunctionNames names(reader.empty() ? file.table().functions[range->function]
                                           : symbols::CodeFunction{.symbol = reader});
  if (names.match(timer.starts)) return ClockRole::kStarts;
  if (names.match(timer.stops)) return ClockRole::kStops;
  if (names.match(timer.custom_loop)) return reader.empty() ? ClockRole::kNone : ClockRole::kAroundTimed;
  if (!names.match(timer.loop)) return ClockRole::kNone;
  const bool has_timer =
      std::ranges::find(functions, TimerRole::kStarts, &protocol::Function::timer) != functions.end();
  return has_timer ? ClockRole::kAroundLoop : ClockRole::kInTurn;
}

}  // namespace whyslow::measure

#include "translator/linux/signal_frame.h"

#include <utility>
#include "core/channel.h"
#include "translator/code/dispatch.h"
#include "translator/code/vector_state.h"

namespace engine {
namespace {

constexpr Addr kRedZone = 128;
constexpr int kDisarms = 1 << 31;  // SS_AUTODISARM
constexpr size_t kSmallestStack = 2048;

struct SignalFrame {
  Addr return_address;
  SignalContext context;
  siginfo_t info;
};

// In the part of an XSAVE area that is left to software.
struct ExtendedStateNote {
  static constexpr size_t kOffset = 464;
  uint32_t magic = 0x46505853;
  uint32_t size_with_end;
  uint64_t components;
  uint32_t size;
  std::array<uint32_t, 7> padding;
};
constexpr uint32_t kEndMagic = 0x46505845;

alignas(64) constinit std::array<char, kPageSize> vector_area{};

bool is_on(const stack_t& stack, Addr sp) {
  return (stack.ss_flags & kDisarms) == 0 && sp - address_of(stack.ss_sp) - 1 < stack.ss_size;
}

stack_t described(stack_t stack, Addr sp) {
  stack.ss_flags = (stack.ss_flags & kDisarms) | (stack.ss_size == 0 ? SS_DISABLE : is_on(stack, sp) ? SS_ONSTACK : 0);
  return stack;
}

int64_t change_alternate_stack(const stack_t& wanted) {
  stack_t& stack = current_thread().alternate_stack;
  const int mode = wanted.ss_flags & ~kDisarms;
  if (is_on(stack, cpu[kRsp])) return -EPERM;
  if (mode != SS_DISABLE && mode != SS_ONSTACK && mode != 0) return -EINVAL;
  if (mode != SS_DISABLE && wanted.ss_size < kSmallestStack) return -ENOMEM;
  stack = mode == SS_DISABLE ? stack_t{} : wanted;
  return 0;
}

bool write_vector_state(Addr place) {
  const uint32_t size = vector_state_size();
  save_vector_state(vector_area.data());
  const ExtendedStateNote note{.size_with_end = size + 4, .components = vector_components(), .size = size};
  std::memcpy(&vector_area[ExtendedStateNote::kOffset], &note, sizeof note);
  std::memcpy(&vector_area[size], &kEndMagic, sizeof kEndMagic);
  return copy_to_program(place, vector_area.data(), note.size_with_end);
}

}  // namespace

bool push_signal_frame(const CaughtSignal& caught, const SignalAction& action, Addr address) {
  constexpr uint64_t kContextFlags = 7;              // it has extended state and the stack segment
  constexpr greg_t kSegments = 0x2b'0000'0000'0033;  // those of all 64-bit programs
  stack_t& alternate = current_thread().alternate_stack;
  const bool was_on_alternate = is_on(alternate, cpu[kRsp]);
  const bool switches = (action.flags & SA_ONSTACK) != 0 && alternate.ss_size != 0 && !was_on_alternate;
  const Addr top = switches ? address_of(alternate.ss_sp) + alternate.ss_size : cpu[kRsp] - kRedZone;
  const Addr vectors = (top - vector_state_size() - sizeof kEndMagic) & ~Addr{63};
  const Addr place = ((vectors - sizeof(SignalFrame)) & ~Addr{15}) - sizeof(Addr);
  if ((switches || was_on_alternate) && place <= address_of(alternate.ss_sp)) return false;

  SignalFrame frame{action.restorer,
                    {.flags = kContextFlags, .stack = described(alternate, cpu[kRsp]), .mask = caught.mask},
                    caught.info};
  greg_t* slots = frame.context.machine.gregs;
  for (unsigned number = 0; number < kContextSlots.size(); ++number)
    slots[kContextSlots[number]] = static_cast<greg_t>(cpu[number]);
  slots[REG_RIP] = static_cast<greg_t>(address);
  slots[REG_EFL] = static_cast<greg_t>(cpu.flags());
  slots[REG_CSGSFS] = kSegments;
  slots[REG_ERR] = static_cast<greg_t>(caught.error);
  slots[REG_TRAPNO] = static_cast<greg_t>(caught.trap);
  slots[REG_OLDMASK] = static_cast<greg_t>(caught.mask);
  slots[REG_CR2] = static_cast<greg_t>(caught.address);
  frame.context.machine.__reserved1[0] = std::exchange(current_thread().restarts_at, 0);
  frame.context.machine.fpregs = pointer_at<_libc_fpstate>(vectors);
  if (!write_vector_state(vectors) || !poke(place, frame)) return false;

  if ((alternate.ss_flags & kDisarms) != 0) alternate = {};
  cpu[kRsp] = place;
  cpu[kRdi] = caught.info.si_signo;
  cpu[kRsi] = place + offsetof(SignalFrame, info);
  cpu[kRdx] = place + offsetof(SignalFrame, context);
  cpu[kRax] = 0;
  cpu.other_flags &= ~kDirectionFlag;
  reset_vector_state();
  return true;
}

std::optional<SignalContext> read_signal_frame() {
  const auto context = peek<SignalContext>(cpu[kRsp]);
  const bool is_whole =
      context && (context->machine.fpregs == nullptr ||
                  copy_from_program(vector_area.data(), address_of(context->machine.fpregs), vector_state_size()));
  return is_whole ? context : std::nullopt;
}

Addr pop_signal_frame(const SignalContext& context) {
  constexpr uint64_t kChangeable = kStatusFlags | kDirectionFlag | kAlignmentFlag;
  const greg_t* slots = context.machine.gregs;
  if ((slots[REG_EFL] & kTrapFlag) != 0) channel::refuse(protocol::Obstacle::kSingleStep);
  for (unsigned number = 0; number < kContextSlots.size(); ++number) cpu[number] = slots[kContextSlots[number]];
  cpu.set_flags((cpu.flags() & ~kChangeable) | (slots[REG_EFL] & kChangeable));
  context.machine.fpregs == nullptr ? reset_vector_state() : restore_vector_state(vector_area.data());
  change_alternate_stack(context.stack);
  if (context.machine.__reserved1[0] == as_word(slots[REG_RIP])) current_thread().restarts_at = slots[REG_RIP];
  return slots[REG_RIP];
}

int64_t set_alternate_stack(const CallArguments& arguments) {
  const stack_t old = described(current_thread().alternate_stack, cpu[kRsp]);
  if (arguments[0] != 0) {
    const auto wanted = peek<stack_t>(arguments[0]);
    if (const int64_t error = wanted ? change_alternate_stack(*wanted) : -EFAULT) return error;
  }
  return arguments[1] == 0 || poke(arguments[1], old) ? 0 : -EFAULT;
}

}  // namespace engine

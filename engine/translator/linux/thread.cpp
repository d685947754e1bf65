#include "translator/linux/thread.h"

namespace engine {
namespace {

// One mapping holds the signal stack, the engine's stack and the thread, in that order.
constexpr size_t kSignalStackSize = size_t{64} << 10U;
constexpr size_t kStacksSize = size_t{256} << 10U;
constexpr size_t kThreadOffset = kStacksSize - ((sizeof(Thread) + 63) & ~size_t{63});

constinit Vector<Thread*> spare_threads;

}  // namespace

Thread& new_thread(Process& process) {
  if (spare_threads.size() == 0)
    spare_threads.push(pointer_at<Thread>(address_of(reserve_pages(kStacksSize)) + kThreadOffset));
  Thread& thread = *spare_threads[spare_threads.size() - 1];
  spare_threads.erase(spare_threads.size() - 1, spare_threads.size());
  thread.exec_text.destroy();
  thread.exec_pointers.destroy();
  std::memset(static_cast<void*>(&thread), 0, sizeof thread);
  thread.process = &process;
  return thread;
}

void recycle(Thread& thread) { spare_threads.push(&thread); }

stack_t signal_stack_of(Thread& thread) {
  return {.ss_sp = pointer_at<void>(address_of(&thread) - kThreadOffset), .ss_flags = 0, .ss_size = kSignalStackSize};
}

Thread& owner_of(const stack_t& signal_stack) {
  return *pointer_at<Thread>(address_of(signal_stack.ss_sp) + kThreadOffset);
}

}  // namespace engine

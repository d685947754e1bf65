// SPDX-License-Identifier: GPL-2.0-or-later
#include "valgrind/randomness.h"

#include <elf.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include <algorithm>

#include "core/containers.h"
#include "valgrind/valgrind.h"

extern "C" {
extern HChar** VG_(client_envp);
}

namespace engine {
namespace {

// SplitMix64 (Steele, Lea and Flood). It is fast and even, and no secret.
constexpr uint64_t kStep = 0x9e3779b97f4a7c15U;

constexpr uint64_t scramble(uint64_t value) {
  value = (value ^ (value >> 30U)) * 0xbf58476d1ce4e5b9U;
  value = (value ^ (value >> 27U)) * 0x94d049bb133111ebU;
  return value ^ (value >> 31U);
}

struct Stream {
  uint64_t seed;
  uint64_t drawn;
  uint64_t children;

  uint64_t next() { return scramble(scramble(seed) + (++drawn * kStep)); }

  void fill(Addr address, size_t size) {
    for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
      const uint64_t word = next();
      VG_(memcpy)(pointer_at<void>(address + done), &word, std::min(sizeof word, size - done));
    }
  }
};

Stream* streams = nullptr;  // by ThreadId
uint64_t cycle_counter = 0;

void seed_auxiliary_vector(Stream& stream) {
  HChar** variable = VG_(client_envp);
  while (*variable != nullptr) ++variable;
  for (const auto* entry = reinterpret_cast<const Elf64_auxv_t*>(variable + 1); entry->a_type != AT_NULL; ++entry) {
    if (entry->a_type == AT_RANDOM) stream.fill(entry->a_un.a_val, 16);
  }
}

// Asked of the kernel at each read, because a descriptor can be inherited, duplicated or passed.
bool is_random_device(UWord descriptor) {
  constexpr dev_t kRandom = 0x108;
  constexpr dev_t kUrandom = 0x109;
  struct stat status{};
  return system_call(__NR_fstat, descriptor, address_of(&status)) == 0 && S_ISCHR(status.st_mode) &&
         (status.st_rdev == kRandom || status.st_rdev == kUrandom);
}

// VEX asks for 32 bits at a time, with the carry flag above them.
ULong seeded_rdrand() { return (streams[VG_(get_running_tid)()].next() >> 32U) | (ULong{1} << 32U); }

// It must advance, or a loop that waits for it would never end. And the step must vary, since libraries that draw
// entropy from its jitter, such as AWS-LC, abort on a steady one.
ULong seeded_rdtsc() { return cycle_counter += 500 + (scramble(cycle_counter) & 1023U); }

void seeded_rdtscp(VexGuestAMD64State* registers) {
  const ULong now = seeded_rdtsc();
  registers->guest_RAX = now & 0xffffffffU;
  registers->guest_RDX = now >> 32U;
  registers->guest_RCX = 0;
}

}  // namespace

void seed_thread(ThreadId parent, ThreadId thread) {
  if (parent != VG_INVALID_THREADID) {
    reseed(thread, next_child_seed(parent));
    return;
  }
  streams = allocate_zeroed<Stream>(VG_N_THREADS);
  reseed(thread, options.seed);
  cycle_counter = streams[thread].next() >> 24U;
  if (options.seeded) seed_auxiliary_vector(streams[thread]);
}

uint64_t next_child_seed(ThreadId parent) {
  Stream& stream = streams[parent];
  return scramble(~stream.seed + scramble(++stream.children));
}

void reseed(ThreadId thread, uint64_t seed) { streams[thread] = {seed, 0, 0}; }

void seed_syscall_result(ThreadId thread, UInt number, const UWord* arguments, UWord result) {
  if (!options.seeded || result == 0) return;
  Stream& stream = streams[thread];
  switch (number) {
    case __NR_getrandom:
      stream.fill(arguments[0], result);
      break;
    case __NR_read:
    case __NR_pread64:
      if (is_random_device(arguments[0])) stream.fill(arguments[1], result);
      break;
    case __NR_readv:
    case __NR_preadv:
    case __NR_preadv2:
      if (!is_random_device(arguments[0])) break;
      for (const auto* part = pointer_at<const iovec>(arguments[1]); result > 0; ++part) {
        const size_t size = std::min(part->iov_len, result);
        stream.fill(address_of(part->iov_base), size);
        result -= size;
      }
      break;
    default:
      break;
  }
}

void seed_instruction(IRDirty* call) {
  if (!options.seeded) return;
  const auto replace = [call](const char* name, auto* helper) {
    if (VG_(strcmp)(call->cee->name, name) == 0) call->cee->addr = reinterpret_cast<void*>(helper);
  };
  replace("amd64g_dirtyhelper_RDRAND", seeded_rdrand);
  replace("amd64g_dirtyhelper_RDSEED", seeded_rdrand);
  replace("amd64g_dirtyhelper_RDTSC", seeded_rdtsc);
  replace("amd64g_dirtyhelper_RDTSCP", seeded_rdtscp);
}

}  // namespace engine

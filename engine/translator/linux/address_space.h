// The program's memory: what is mapped where, and where the next mapping goes.
//
// The kernel would place each mapping at random, and counts depend on addresses: on how data is aligned, and on hashes
// of pointers. So the engine chooses them, in two arenas that the kernel never uses by itself.
//
//   0x0000'1000'0000  the near arena: programs and libraries, whose data translated code can then reach from %rip
//   0x0000'6000'0000  the engine, with its code cache
//   0x4000'0000'0000  the far arena, which fills from above
//   0x5500'0000'0000    the heap; from here on, the sanitizers allow a program's own memory too
//   0x5680'0000'0000    the top of the stack, and of the arena
//
// The engine's other memory lies wherever the kernel puts it.
#pragma once

#include <sys/mman.h>

#include <span>

#include "core/kernel.h"
#include "translator/linux/mapped_files.h"

namespace engine {

inline constexpr Addr kHeapBegin = 0x5500'0000'0000;
inline constexpr Addr kFarEnd = 0x5680'0000'0000;

// Pages in a row that are alike.
struct Region {
  Addr begin;
  Addr end;
  MappedFile* file;  // null if they are anonymous
  Addr bias;         // an address minus its file offset
  uint8_t protection;
  bool shared;
  bool has_code;  // that was translated

  bool contains(Addr address) const { return address - begin < end - begin; }
  bool is_executable() const { return (protection & PROT_EXEC) != 0; }
};

std::span<const Region> regions();
// Valid until the next change. Null if nothing of the program's is there.
const Region* region_at(Addr address);
// Whether its code may change without the engine hearing of it.
bool is_guarded(const Region& region);
// From now on all may, since the program can write past the protection of its pages.
void guard_all_code();
void note_code_at(Addr address);

// A free place that is large enough, as low or as high as can be; 0 if there is none.
Addr find_near_place(uint64_t size, uint64_t alignment = kPageSize);
Addr find_far_place(uint64_t size, uint64_t alignment = kPageSize);
// Of the program's mappings and of the engine.
bool is_free(Addr begin, uint64_t size);
// Refuses the program if the range holds a part of the engine.
void keep_off_engine(Addr begin, uint64_t size);

// These record what the kernel has done.
void note_mapped(const Region& region);
void note_unmapped(Addr begin, Addr end);
void note_protected(Addr begin, Addr end, uint8_t protection);
void note_changed(Addr begin, Addr end);

}  // namespace engine

// Does what the kernel does for exec: maps the program, its interpreter and the vDSO, and lays out the first stack.
//
// The vDSO is the engine's own, from vdso.S. The kernel's retries whenever the clock ticks under it, so what it counts
// never repeats.
#pragma once

#include <elf.h>

#include <span>
#include <string_view>

#include "translator/linux/launch_options.h"

namespace engine {

// What the kernel gave the engine.
struct StartUp {
  const char* const* arguments;
  const char* const* environment;
  const Elf64_auxv_t* auxiliary;

  uint64_t value_of(uint64_t type) const;
};

struct LoadedProgram {
  const char* name = "";  // as it was given to exec
  std::string_view environment;
  std::string_view auxiliary;
};

const LoadedProgram& loaded_program();

// Sets the stack pointer, and gives the address of the first instruction.
Addr load_program(const StartUp& start_up, const Handover& handover);

}  // namespace engine

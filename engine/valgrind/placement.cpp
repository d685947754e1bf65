// SPDX-License-Identifier: GPL-2.0-or-later
#include "valgrind/placement.h"

#include "core/options.h"

extern "C" Addr VG_(brk_limit);

namespace engine {
namespace {

constexpr Addr kPageSize = 4096;

}  // namespace

void shift_program(LoadRequest& request) {
  // The core's own choice. The dynamic loader lies 64 MB higher.
  constexpr Addr kUsualAddress = 0x108000;
  constexpr Addr kPageStep = 37;
  constexpr Addr kMostPages = 1021;
  XArray* arguments = VG_(args_for_valgrind);
  for (Word index = 0; index < VG_(sizeXA)(arguments); ++index)
    parse_option(*static_cast<char**>(VG_(indexXA)(arguments, index)));
  if (options.placement == 0) return;
  request.lowest = request.highest = kUsualAddress + (options.placement * kPageStep % kMostPages * kPageSize);
}

void shift_heap() {
  // An odd multiple of malloc's alignment, so that blocks come to lie across other cache lines.
  constexpr Addr kStep = Addr{37} * 16;
  VG_(brk_limit) += options.placement * kStep % kPageSize;
}

}  // namespace engine

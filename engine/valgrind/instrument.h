// SPDX-License-Identifier: GPL-2.0-or-later
// Adds the counters and the calls into flow.h to each block that Valgrind translates.
#pragma once

#include "valgrind/valgrind.h"

namespace engine {

void configure_translation();

IRSB* instrument(VgCallbackClosure* closure, IRSB* block, const VexGuestLayout* layout, const VexGuestExtents* extents,
                 const VexArchInfo* host, IRType guest_word, IRType host_word);

// Call when faults_are_precise() may have changed.
void choose_precision();

}  // namespace engine

// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "core/code_map.h"

namespace engine {

// Whether the code at `address` is certain to set all the arithmetic flags before it reads any.
// It looks only at a few common instructions within `code`, and says no when in doubt.
bool overwrites_flags(const CodeRange& code, Addr address);

}  // namespace engine

#pragma once

#include <string_view>

#include "base/error.h"
#include "sys/files.h"

namespace whyslow::sys {

// Throws if less than 1 MiB is left for this user there. A program whose writes failed may still have succeeded,
// with less work done, so this comes before any look at its result.
void require_free_space(const Path& folder);

// A program that met a full disk often removes what it wrote, so only the system's words in its log are left to tell.
ErrorCode code_of_failure(std::string_view log, ErrorCode otherwise);

}  // namespace whyslow::sys

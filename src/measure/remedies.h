#pragma once

#include <string>
#include <string_view>
#include "sys/process.h"

namespace whyslow::measure {

// What to do about a measured command that failed, going by how it ended and by the end of its output.
std::string remedy_for_failure(const sys::ExitStatus& status, std::string_view output);

}  // namespace whyslow::measure

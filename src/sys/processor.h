#pragma once

#include <string>

namespace whyslow::sys {

// A virtual machine may give one name to several generations, so the numbers are in it too. Empty if unknown.
std::string cpu_model();
// The extensions of the instruction set by which libraries choose their code, as the kernel names them.
std::string cpu_features();

}  // namespace whyslow::sys

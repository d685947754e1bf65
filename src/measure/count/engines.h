#pragma once

#include "measure/count/count.h"

// The two ways in which count() can do its work.
namespace whyslow::measure {

profile::Profile count_with_engine(const sys::Command& command, const CountOptions& options);
profile::Profile count_with_callgrind(const sys::Command& command, const CountOptions& options);

}  // namespace whyslow::measure

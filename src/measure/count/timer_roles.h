#pragma once

#include <span>

#include "measure/count/options.h"
#include "protocol.h"
#include "symbols/object_file.h"

// What a harness's code does to its timer.
namespace whyslow::measure {

void assign_timer_roles(const HarnessTimer& timer, const symbols::CodeFunction& code, protocol::Function& function);

// `functions` are the file's, with their roles.
protocol::ClockRole clock_role_of(const HarnessTimer& timer, const protocol::ClockRead& read, symbols::ObjectFile& file,
                                  std::span<const protocol::Function> functions);

}  // namespace whyslow::measure

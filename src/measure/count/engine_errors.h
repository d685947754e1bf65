#pragma once

#include <string_view>
#include "base/error.h"
#include "measure/count/collector.h"

namespace whyslow::measure {

// What the engine cannot run, in words. `path` is the file that is to blame, if the engine named one.
Error refusal_error(const protocol::Refusal& refusal, std::string_view program, std::string_view path);
Error untranslatable_error(const protocol::BadInstruction& instruction, Collector& collector);

// The remedy for a command that failed after the processor had refused this instruction.
std::string remedy_for_illegal(const protocol::BadInstruction& instruction, Collector& collector);

}  // namespace whyslow::measure

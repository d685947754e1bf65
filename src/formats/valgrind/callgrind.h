#pragma once

#include <optional>
#include <span>
#include <string>

#include "formats/common/document.h"
#include "formats/common/text_input.h"

// Callgrind's format, and cachegrind's, which is a subset of it.
//
// A call into a function that is already on the stack is counted but has no cost, so that the edges into a function
// add up to its inclusive cost.
namespace whyslow::formats {

std::optional<size_t> sniff_callgrind(TextHead head);
Document read_callgrind(TextInput& input);

std::string write_callgrind(const profile::Profile& profile, std::span<const profile::EventId> events);

}  // namespace whyslow::formats

#pragma once

#include <optional>
#include <span>
#include <string>

#include "formats/common/document.h"
#include "formats/common/text_input.h"

// Folded stacks, as flame graph tools read them: "main;parse;malloc 42".
namespace whyslow::formats {

std::optional<size_t> sniff_folded(TextHead head);
Document read_folded(TextInput& input);

// Holds one event: the first of `events`.
std::string write_folded(const profile::Profile& profile, std::span<const profile::EventId> events);

}  // namespace whyslow::formats

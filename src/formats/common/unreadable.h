#pragma once

#include <string_view>

#include "base/error.h"
#include "formats/common/text_input.h"

// Advice on files that no reader takes.
namespace whyslow::formats {

// Throws if the first bytes are those of something that is often mistaken for a profile.
void refuse_by_signature(std::string_view head, std::string_view name);
Error unknown_text(const TextInput& input);

// Binary files may hold lines of text, which must not pass for a format that demands little.
bool starts_as_binary(TextHead head);

}  // namespace whyslow::formats

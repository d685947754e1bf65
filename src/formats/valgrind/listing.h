#pragma once

#include <optional>

#include "formats/common/document.h"
#include "formats/common/text_input.h"

// The text that callgrind_annotate and cg_annotate print, also of cg_diff's output: one listing, or a base and a
// candidate. Only the function tables are read, not the annotated source below them.
namespace whyslow::formats {

std::optional<size_t> sniff_annotate(TextHead head);
Document read_annotate(TextInput& input);

}  // namespace whyslow::formats

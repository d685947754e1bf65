#pragma once

#include <optional>

#include "formats/common/document.h"
#include "formats/common/text_input.h"

// What `perf script` and `perf report` print.
namespace whyslow::formats {

std::optional<size_t> sniff_perf_script(TextHead head);
Document read_perf_script(TextInput& input);

std::optional<size_t> sniff_perf_report(TextHead head);
Document read_perf_report(TextInput& input);

}  // namespace whyslow::formats

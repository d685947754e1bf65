#pragma once

#include <string_view>
#include <variant>

#include "formats/benchfiles/result_file.h"
#include "formats/common/document.h"

namespace whyslow::formats {

// The format is told by content. "-" is standard input.
Document read_file(const sys::Path& path, const ReadOptions& options = {});
// For a command that also takes what other benchmark tools wrote, which read_file() refuses.
using Contents = std::variant<Document, ResultFile>;
Contents read_profile_or_results(const sys::Path& path, const ReadOptions& options);
// `name` stands for the file in messages.
Document read_bytes(std::string_view bytes, std::string_view name);

}  // namespace whyslow::formats

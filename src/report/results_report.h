#pragma once

#include <string>

#include "report/markdown/markdown.h"
#include "report/text/text_layout.h"
#include "results/results.h"

namespace whyslow::report {

std::string render_text(const results::Results& results, const TextOptions& options);
std::string render_json(const results::Results& results);
std::string render_markdown(const results::Results& results, const MarkdownOptions& options);

// Of results.json. It rises when a reader of the last version would misread the file.
inline constexpr int kFolderFormat = 1;
// The reverse of render_json(), for a file that anyone may have written. A fault is an input error that names it.
results::Results parse_results(std::string_view text, const std::string& file);

}  // namespace whyslow::report

#pragma once

#include <string>

#include "report/markdown/markdown.h"
#include "report/text/text_layout.h"
#include "results/file_comparison.h"

namespace whyslow::report {

std::string render_text(const results::FileComparison& comparison, const TextOptions& options);
// With the keys of a diff of profiles.
std::string render_json(const results::FileComparison& comparison);
std::string render_markdown(const results::FileComparison& comparison, const MarkdownOptions& options);
// A page of its own, since there is no profile to explore.
std::string render_html(const results::FileComparison& comparison);

}  // namespace whyslow::report

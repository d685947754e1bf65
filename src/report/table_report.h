#pragma once

#include <string>

#include "analysis/table.h"
#include "report/markdown/markdown.h"
#include "report/text/text_layout.h"

namespace whyslow::report {

std::string render_text(const analysis::Table& table, const TextOptions& options);
std::string render_json(const analysis::Table& table);
std::string render_markdown(const analysis::Table& table, const MarkdownOptions& options);

}  // namespace whyslow::report

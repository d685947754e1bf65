#pragma once

#include "report/markdown/markdown.h"
#include "report/text/text_layout.h"
#include "results/project.h"

namespace whyslow::report {

std::string render_text(const results::Listing& listing, const TextOptions& options);
std::string render_json(const results::Listing& listing);
std::string render_markdown(const results::Listing& listing, const MarkdownOptions& options);
std::string render_text(const results::StartingConfig& config, const TextOptions& options);
std::string render_json(const results::StartingConfig& config);
std::string render_text(const results::Checkup& checkup, const TextOptions& options);
std::string render_json(const results::Checkup& checkup);
std::string render_markdown(const results::Checkup& checkup, const MarkdownOptions& options);

}  // namespace whyslow::report

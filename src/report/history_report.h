#pragma once

#include <string>

#include "report/markdown/markdown.h"
#include "report/text/text_layout.h"
#include "results/history.h"

// What `track`, `history` and `bisect` print.
namespace whyslow::report {

std::string render_text(const results::History& history, const TextOptions& options);
std::string render_json(const results::History& history);
std::string render_markdown(const results::History& history, const MarkdownOptions& options);

std::string render_text(const results::Tracking& tracking, const TextOptions& options);
std::string render_json(const results::Tracking& tracking);
std::string render_markdown(const results::Tracking& tracking, const MarkdownOptions& options);

std::string render_text(const results::Bisection& bisection, const TextOptions& options);
std::string render_json(const results::Bisection& bisection);
std::string render_markdown(const results::Bisection& bisection, const MarkdownOptions& options);

// "stored 8 values", "already stored" or "does not build".
std::string describe_outcome(const results::Tracking::Entry& entry);

}  // namespace whyslow::report

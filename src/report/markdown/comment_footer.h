#pragma once

#include "report/markdown/markdown.h"
#include "report/phrases/findings.h"

namespace whyslow::report {

// Under a pull request's comment: what was compared, the links, and the command that reproduces it.
std::string comment_footer(const results::Results& results, const std::vector<Finding>& findings,
                           const MarkdownOptions& options);

}  // namespace whyslow::report

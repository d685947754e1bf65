#pragma once

#include <span>
#include <string>
#include <string_view>

#include "diff/detail/detail.h"
#include "results/results.h"

// The pages that web/ makes, and their data. web/src/data.ts describes the same data from the reader's side.
namespace whyslow::report {

std::string render_json(const diff::Detail& detail);
// The same, as a page holds it.
std::string pack_detail(const diff::Detail& detail);

enum class PageKind {
  kSuite,
  kSuiteInFolder,  // It lies beside the profiles, and links to them.
  kFiles,          // The results are the events of one or two files, and the first is shown first.
};

// One self-contained page. There is a packed detail for each result; it is empty where the result has none.
std::string render_html(const results::Results& results, std::span<const std::string> details, PageKind kind);

// These two are made by the build, from web/.
std::string_view report_page();  // Without its data.
std::string_view dashboard_page();

}  // namespace whyslow::report

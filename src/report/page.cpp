#include "report/page.h"

#include <fmt/core.h>

#include "base/text.h"
#include "report/phrases.h"
#include "report/results_json.h"
#include "report/results_phrases.h"
#include "sys/compression.h"
#include "verdict/causes.h"

namespace whyslow::report {
namespace {

constexpr std::string_view kDataMark = "<!--data-->";

std::string in_base64(std::string_view bytes) {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (size_t at = 0; at < bytes.size(); at += 3) {
    const std::string_view group = bytes.substr(at, 3);
    uint32_t bits = 0;
    for (size_t i = 0; i < 3; ++i) bits = bits << 8U | (i < group.size() ? static_cast<uint8_t>(group[i]) : 0U);
    for (size_t i = 0; i < 4; ++i) text += i <= group.size() ? kDigits[bits >> (18 - 6 * i) & 63U] : '=';
  }
  return text;
}

}  // namespace

std::string pack_detail(const diff::Detail& detail) {
  // The usual effort would take longer than all else that a large page needs.
  constexpr size_t kLarge = size_t{1} << 20U;
  const std::string json = render_json(detail);
  return in_base64(sys::compress_gzip(json, json.size() > kLarge ? sys::Effort::kFast : sys::Effort::kUsual));
}

std::string render_html(const results::Results& results, std::span<const std::string> details, PageKind kind) {
  Json json = to_json(results, false);
  json["kind"] = kind == PageKind::kFiles ? "files" : "suite";
  std::string packed;
  for (size_t i = 0; i < results.results.size(); ++i) {
    const results::Result& result = results.results[i];
    Json& row = json["results"][i];
    row["shown"] = {{"base", describe_base(result)},
                    {"candidate", describe_candidate(result)},
                    {"throughput", describe_throughput(result)},
                    {"remark", describe_remarks(result)}};
    if (result.diff && results::is_change(result.verdict))
      row["causes"] = to_json(verdict::causes_in(*result.diff, result.verdict));
    if (result.diff && result.diff->deltas_only) row["deltas_only"] = true;
    if (kind != PageKind::kSuiteInFolder)
      row["base_profile"] = row["candidate_profile"] = row["firefox_profile"] = nullptr;
    if (details[i].empty()) continue;
    row["detail"] = fmt::format("detail-{}", i);
    packed += fmt::format("<script type=\"application/gzip\" id=\"detail-{}\">{}</script>\n", i, details[i]);
  }
  // With no `<` in it, no name can end the element or open a comment.
  const std::string overview = replace_all(dump_compactly(json), "<", "\\u003c");
  const std::string_view page = report_page();
  const size_t mark = page.find(kDataMark);
  return fmt::format("{}<script type=\"application/json\" id=\"report\">{}</script>\n{}{}", page.substr(0, mark),
                     overview, packed, page.substr(mark + kDataMark.size()));
}

}  // namespace whyslow::report

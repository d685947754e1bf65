#include "commands/publish/label_record.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include "base/commit_id.h"

namespace whyslow::commands {
namespace {

std::string recorded_text(const RecordedRegressions& recorded) {
  return fmt::format("{}/{}{}", recorded.commit, recorded.sizes, recorded.is_whole ? "" : "/more");
}

std::optional<RecordedRegressions> parse_recorded(const std::string& text) {
  static const RE2 kParts("([0-9a-f]*)/([^/]*)(/more)?");
  RecordedRegressions recorded;
  std::string more;
  if (!RE2::FullMatch(text, kParts, &recorded.commit, &recorded.sizes, &more)) return std::nullopt;
  recorded.is_whole = more.empty();
  return recorded;
}

}  // namespace

RecordedRegressions RecordedRegressions::of(const std::string& commit, const verdict::Regressions& regressions) {
  constexpr size_t kMostBytes = 24'000;  // Two of these must leave room for the report.
  std::string sizes = regressions.brief_text(kMostBytes);
  const bool is_whole = verdict::Regressions::parse(sizes).covers(regressions);
  return {is_commit_id(commit) ? commit : "", std::move(sizes), is_whole};
}

bool RecordedRegressions::covers(const std::string& later_commit, const verdict::Regressions& later) const {
  return (!is_whole && commit == later_commit) || verdict::Regressions::parse(sizes).covers(later);
}

std::string LabelRecord::text() const {
  std::string text = "reported=" + recorded_text(reported);
  if (accepted)
    text += fmt::format(" label={} accepted={}", labelling, *accepted == reported ? "same" : recorded_text(*accepted));
  return text;
}

std::optional<LabelRecord> LabelRecord::parse(const std::string& text) {
  static const RE2 kReported(R"(^reported=(\S+))");
  static const RE2 kAccepted(R"( label=(\d{1,18}) accepted=(\S+)$)");
  std::string word;
  const auto reported = RE2::PartialMatch(text, kReported, &word) ? parse_recorded(word) : std::nullopt;
  if (!reported) return std::nullopt;
  LabelRecord record{*reported};
  if (RE2::PartialMatch(text, kAccepted, &record.labelling, &word))
    record.accepted = word == "same" ? *reported : parse_recorded(word).value_or(RecordedRegressions());
  return record;
}

RecordedRegressions LabelRecord::accepted_by(int64_t latest_labelling) const {
  const bool is_new = labelling != 0 && latest_labelling > labelling;
  return accepted && !is_new ? *accepted : reported;
}

}  // namespace whyslow::commands

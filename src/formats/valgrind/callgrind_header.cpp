#include "formats/valgrind/callgrind_header.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/checked.h"
#include "base/numbers.h"
#include "base/text.h"
#include "formats/common/limits.h"
#include "formats/common/words.h"
#include "formats/valgrind/callgrind_fields.h"
#include "profile/metadata.h"

namespace whyslow::formats {

using namespace profile;

std::string_view CallgrindHeader::key_of(std::string_view line) {
  constexpr std::array<std::string_view, 12> kKeys{"version", "creator", "pid",    "cmd",       "part",    "thread",
                                                   "desc",    "event",   "events", "positions", "summary", "totals"};
  const size_t colon = line.substr(0, 10).find(':');
  const auto* key = std::ranges::find(kKeys, line.substr(0, colon));
  return colon == std::string_view::npos || key == kKeys.end() ? std::string_view() : *key;
}

bool CallgrindHeader::read(TextInput& input, std::string_view line) {
  const std::string_view key = key_of(line);
  const std::string_view value = trim(line.substr(key.size() + 1));
  if (key == "summary" || key == "totals") {
    read_claim(input, line, key == "totals" ? part_.totals : part_.summary);
    // Callgrind writes its summary above the costs, and cachegrind below them.
    part_.closed |= key == "totals" || part_.has_body || part_.cachegrind_header;
    return false;
  }
  const bool starts_file = key == "version" || (key == "cmd" && !origin_.pid && (part_.has_body || part_.closed));
  if (part_.has_body || part_.closed) end_part(input);
  if (starts_file) end_file(input);
  part_.has_header |= key != "desc";

  if (key == "version" && value.substr(0, value.find('.')) != "0" && value.substr(0, value.find('.')) != "1") {
    throw input_error(fmt::format("{}: line {}: version {} of the callgrind format is unknown", input.name(),
                                  input.line_number(), printable(value)),
                      "whyslow reads versions 0 and 1. Upgrade it, or check that the file is not corrupt.");
  }
  if (key == "creator") {
    constexpr std::string_view kCallgrind = "callgrind-";
    other_creator_ = !value.starts_with(kCallgrind);
    callgrind_version_ = other_creator_ ? "" : value.substr(kCallgrind.size());
    if (by_callgrind()) versions_.insert(callgrind_version_);
  } else if (key == "cmd") {
    commands_.emplace(value);
    part_.cachegrind_header = !by_callgrind() && !other_creator_ && !origin_.pid;
  } else if (key == "pid") {
    origin_ = {.pid = parse_number<int64_t>(value)};
  } else if (key == "thread") {
    origin_.thread = parse_number<int64_t>(value);
  } else if (key == "desc" && value.starts_with("Files compared:")) {
    costs_.builder().traits().deltas_only = true;
  } else if (key == "event") {
    // "time : time (nanoseconds)", as whyslow exports a unit.
    const auto words = words_of(value);
    if (words.size() == 4 && words[0] == words[2] && words[3].starts_with('(') && words[3].ends_with(')')) {
      units_[std::string(words[0])] = words[3].substr(1, words[3].size() - 2);
    }
  } else if (key == "events") {
    read_events(input, value);
  } else if (key == "positions") {
    read_positions(input, value);
  }
  return starts_file;
}

void CallgrindHeader::read_events(TextInput& input, std::string_view names) {
  layout_.events.clear();
  layout_.in_order = true;
  for (const std::string_view name : words_of(names)) {
    const auto unit = units_.find(name);
    const EventId event = costs_.event(name, unit == units_.end() ? "count" : unit->second);
    if (event.index() >= kMaxEvents) throw input.error(fmt::format("there are more than {} events", kMaxEvents));
    if (std::ranges::find(layout_.events, event) != layout_.events.end()) {
      throw input.error(fmt::format("the event {} is named twice", printable(name)), names);
    }
    layout_.in_order &= event.index() == layout_.events.size();
    layout_.events.push_back(event);
  }
  if (layout_.events.empty()) throw input.error("`events:` names no event");
}

void CallgrindHeader::read_positions(TextInput& input, std::string_view names) {
  constexpr std::array<std::string_view, 4> kKinds{"instr", "addr", "bb", "line"};
  const auto kinds = words_of(names);
  const auto* earliest = kKinds.begin();
  for (const std::string_view kind : kinds) {
    earliest = std::find(earliest, kKinds.end(), kind);
    if (earliest++ == kKinds.end()) throw input.error("`positions:` takes instr, bb and line, in that order", names);
  }
  layout_.positions = std::max<size_t>(1, kinds.size());
  layout_.has_line = kinds.empty() || kinds.back() == "line";
  part_.cachegrind_header = false;
}

void CallgrindHeader::read_claim(TextInput& input, std::string_view line, std::optional<Claim>& claim) {
  Claim read{{}, input.line_number()};
  for (CallgrindFields fields(line.substr(line.find(':') + 1)); !fields.done();) {
    if (fields.cost(read.costs.emplace_back())) continue;
    if (!part_.closed) input.reject("a total is not a whole number below 2^63", line);
    return;
  }
  claim = std::move(read);
}

void CallgrindHeader::count(std::span<const int64_t> costs) {
  if (!part_.has_body) costs_.set_origin(origin_);
  part_.has_body = true;
  part_.closed = false;
  part_.sums.resize(std::max(part_.sums.size(), costs.size()));
  for (size_t event = 0; event < costs.size(); ++event) add_to(part_.sums[event], costs[event]);
}

// `totals:` and cachegrind's `summary:` are checksums. Callgrind's `summary:` may be more than the costs, or 0.
std::string CallgrindHeader::find_doubt(const TextInput& input) const {
  const auto sum_of = [this](size_t column) {
    const size_t event = layout_.events[column].index();
    return event < part_.sums.size() ? part_.sums[event] : 0;
  };
  const auto name_of = [this](size_t column) {
    return printable(costs_.builder().peek().events[layout_.events[column]].name);
  };
  if (!part_.has_header && !part_.has_body) return "";
  if (!part_.has_body && (layout_.events.empty() || !part_.closed)) {
    return fmt::format("line {}: a profile ends before its first cost, so it looks cut off", input.line_number());
  }
  const bool cachegrind = part_.cachegrind_header && !part_.has_calls;
  if (!part_.totals && (by_callgrind() || (cachegrind && !part_.summary))) {
    std::string missing = "an unknown amount of cost is missing";
    if (part_.summary && !part_.summary->costs.empty() && part_.summary->costs[0] > sum_of(0) && sum_of(0) >= 0) {
      missing = fmt::format("{} of the {} {} in its `summary:` are missing",
                            format_count(part_.summary->costs[0] - sum_of(0)), format_count(part_.summary->costs[0]),
                            name_of(0));
    }
    return fmt::format("line {}: the profile ends without its `{}:` line, so it looks cut off, and {}",
                       input.line_number(), cachegrind ? "summary" : "totals", missing);
  }
  const std::optional<Claim>& claim = part_.totals ? part_.totals : part_.summary;
  if (!claim) return "";
  const bool exact = part_.totals || cachegrind;
  for (size_t column = 0; column < (exact ? layout_.events.size() : 1); ++column) {
    const int64_t claimed = column < claim->costs.size() ? claim->costs[column] : 0;
    if (claimed == sum_of(column) || (!exact && claimed == 0)) continue;
    return fmt::format("line {}: `{}:` says {} {}, but the costs add up to {}, so lines may be {}", claim->line,
                       part_.totals ? "totals" : "summary", format_count(claimed), name_of(column),
                       format_count(sum_of(column)), claimed > sum_of(column) ? "missing" : "repeated or corrupt");
  }
  return "";
}

void CallgrindHeader::end_part(const TextInput& input) {
  if (const std::string doubt = find_doubt(input); !doubt.empty()) {
    doubts_.push_back(fmt::format("{}: {}", input.name(), doubt));
  }
  any_by_cachegrind_ |= part_.cachegrind_header && !part_.has_calls;
  part_ = {};
}

void CallgrindHeader::end_file(const TextInput& input) {
  end_part(input);
  layout_ = {};
  origin_ = {};
  callgrind_version_.clear();
  other_creator_ = false;
}

void CallgrindHeader::describe() const {
  Builder& builder = costs_.builder();
  if (commands_.size() == 1 && !commands_.begin()->empty())
    builder.set_metadata(metadata::kCommand, *commands_.begin());
  if (!versions_.empty()) builder.set_metadata(metadata::kEngine, "callgrind");
  if (versions_.size() == 1) builder.set_metadata(metadata::kEngineVersion, *versions_.begin());
}

}  // namespace whyslow::formats

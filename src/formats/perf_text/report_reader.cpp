#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <ranges>

#include "base/checked.h"
#include "base/numbers.h"
#include "base/text.h"
#include "formats/common/foreign_function.h"
#include "formats/common/limits.h"
#include "formats/common/sample_sink.h"
#include "formats/common/trace_fields.h"
#include "formats/perf_text/perf_text.h"
#include "formats/perf_text/report_syntax.h"
#include "profile/events.h"
#include "profile/metadata.h"

namespace whyslow::formats {
namespace perf_report {
namespace {

using namespace profile;

constexpr std::string_view kCountLabel = "Event count (approx.):";

// The table of one event, or of one group.
struct Section {
  Title title;
  std::optional<int64_t> count;  // Of all its events together.
  std::optional<Columns> columns;
  // A filter that leaves one value in a column moves it to a comment.
  std::string object;
  std::string symbol;
  std::vector<Row> rows;
};

bool is_dummy(std::string_view event) { return event.starts_with("dummy"); }

// Makes one profile of the sections of one report.
class ReportBuilder {
 public:
  explicit ReportBuilder(std::string name) : name_(std::move(name)) {
    builder_.traits() = {.shape = Shape::kFlat, .approximate = true};
  }

  bool has_any_of(const Title& title) const {
    return std::ranges::any_of(title.events,
                               [this](const std::string& event) { return bool(builder_.peek().find_event(event)); });
  }

  void add(const Section& section) {
    std::vector<std::pair<SampleKey, LocationId>> places;
    places.reserve(section.rows.size());
    for (const Row& row : section.rows) places.push_back(place_of(row, section));
    for (size_t member = 0; member < section.title.events.size(); ++member) {
      if (is_dummy(section.title.events[member])) continue;
      const auto [event, costs] = costs_of(section, member);
      for (size_t row = 0; row < costs.size(); ++row) add_cost(places[row], event, costs[row]);
      for (size_t row = 0; row < costs.size(); ++row) {
        const auto samples = section.rows[row].figures[member].samples;
        if (samples) add_cost(places[row], builder_.event(events::kSamples), *samples);
      }
    }
  }

  Profile finish(std::optional<int64_t> lost) && {
    if (const EventId samples = builder_.peek().find_event(events::kSamples)) builder_.set_period(samples, 1);
    if (lost) builder_.set_metadata(metadata::kLostSamples, std::to_string(*lost));
    if (lost.value_or(0) > 0) {
      builder_.warn(WarningCode::kLostSamples,
                    fmt::format("{}: {} lost, so costs are too low. Record at a lower frequency.", name_,
                                count_of(*lost, "sample was", "samples were")));
    }
    return std::move(builder_).finish();
  }

 private:
  void add_cost(const std::pair<SampleKey, LocationId>& place, EventId event, int64_t cost) {
    if (cost == 0) return;
    builder_.add_sample(place.first, event, cost);
    if (place.second) builder_.add_line(place.second, event, cost);
  }

  std::pair<EventId, std::vector<int64_t>> costs_of(const Section& section, size_t member) {
    const std::string& name = section.title.events[member];
    const bool alone = std::ranges::count_if(section.title.events, std::not_fn(is_dummy)) == 1;
    const bool has_periods = section.rows.front().figures[member].period.has_value();
    const bool has_count = section.count && alone;
    const EventId event = builder_.event(name, !has_count && !has_periods ? "basis points"
                                               : is_clock_event(name)     ? "nanoseconds"
                                                                          : "count");
    if (event.index() >= kMaxEvents) {
      throw input_error(fmt::format("{} has more than {} events", name_, kMaxEvents), "Report fewer at a time.");
    }
    if (!has_count && !has_periods) {
      builder_.warn(WarningCode::kRounded,
                    name_ + (alone ? ": the line `Event count` is missing" : ": a group has only one `Event count`") +
                        ", so costs are shares, in hundredths of a percent. For costs, use `perf report --stdio "
                        "--show-total-period`.");
    }
    const int64_t whole = has_count ? *section.count : kWhole;
    std::vector<int64_t> costs;
    int64_t shares = 0;
    int64_t listed = 0;
    for (const Row& row : section.rows) {
      const Figures& figures = row.figures[member];
      shares += figures.share;
      const auto rounded = static_cast<long double>(whole) * std::min(figures.share, kWhole) / kWhole;
      add_to(listed, costs.emplace_back(figures.period.value_or(std::llroundl(rounded))));
    }
    // Each share is off by half a hundredth at most.
    const auto slack = static_cast<int64_t>(section.rows.size() + 1) / 2;
    if (shares > kWhole + slack) {
      throw input_error(fmt::format("{}: the rows of {} add up to {}", name_, name,
                                    format_percent(static_cast<double>(shares) / kWhole)),
                        "Give one table with its heading, as `perf report --stdio --no-children -g none` prints it.");
    }
    builder_.traits().truncated |= shares < kWhole - slack;
    if (has_periods && !has_count) return {event, costs};
    if (listed > whole) take_back(costs, listed - whole);
    builder_.add_unattributed(event, std::max<int64_t>(whole - listed, 0));
    if (alone && section.title.samples > 0) builder_.set_period(event, period_of(name, whole, section.title.samples));
    return {event, costs};
  }

  // 0 where every hit of a tracepoint was recorded, as far as the rounded number of samples can tell.
  static int64_t period_of(std::string_view name, int64_t whole, int64_t samples) {
    const bool probe = name.starts_with("probe") && whole / 2 < samples;
    return probe ? 0 : std::max<int64_t>(1, whole / samples);
  }

  // Many shares that were rounded up can pass the total. All give up the same, which is within their rounding.
  static void take_back(std::vector<int64_t>& costs, int64_t excess) {
    while (excess > 0) {
      const int64_t each =
          std::max<int64_t>(1, excess / std::ranges::count_if(costs, [](int64_t cost) { return cost > 0; }));
      for (int64_t& cost : costs | std::views::reverse) {
        const int64_t taken = std::min({each, cost, excess});
        cost -= taken;
        excess -= taken;
      }
    }
  }

  void add_label(std::vector<Label>& labels, std::string key, std::string_view value) {
    key = replace_all(in_lower_case(key), " ", "_");
    const auto number = key == "thread" || key == "process" ? std::nullopt : parse_field_number(value);
    if (!value.empty())
      labels.push_back({builder_.string(key), number ? StringId() : builder_.string(value), number.value_or(0)});
  }

  std::pair<SampleKey, LocationId> place_of(const Row& row, const Section& section) {
    std::string_view symbol = section.symbol;
    std::string_view object = section.object;
    std::string_view source;
    std::vector<Label> labels;
    for (size_t cell = 0; cell < row.cells.size(); ++cell) {
      const std::string& key = section.columns->keys[cell];
      const std::string_view value = row.cells[cell];
      if (key == kSymbolKey) {
        symbol = value;
      } else if (key == kObjectKey) {
        object = value;
      } else if (key == "Source:Line") {
        source = value;
      } else if (key == kTraceKey) {
        std::ranges::copy(labels_of_trace(value, builder_), std::back_inserter(labels));
        if (symbol.empty()) symbol = section.title.events.front();
      } else if (key == "Command" || key == "Pid:Command") {
        const size_t name = key == "Command" ? 0 : value.find(':') + 1;
        for (const char* label : {"process", "thread"}) add_label(labels, label, value.substr(name));
        if (name > 0) add_label(labels, "tid", value.substr(0, name - 1));
      } else if (key != "IPC") {
        add_label(labels, key, value);
      }
    }
    if (object == "[unknown]") object = {};
    const ObjectId object_id = builder_.object(object, {}, row.kernel || is_kernel_object(object));
    // A row without a function is named by what it does have.
    const StringId name = symbol.empty() ? builder_.string("[" + join(row.cells, " ") + "]") : StringId();
    const FunctionId function =
        name ? builder_.function({.name = name, .object = object_id})
             : add_foreign_function(builder_, {.symbol = builder_.string(symbol), .object = object_id});
    const size_t colon = source.rfind(':');
    const uint32_t line =
        colon == std::string_view::npos ? 0 : parse_number<uint32_t>(source.substr(colon + 1)).value_or(0);
    return {{builder_.stack({}, function), builder_.labels(std::move(labels))},
            line == 0 ? LocationId() : builder_.location({function, builder_.string(source.substr(0, colon)), line})};
  }

  std::string name_;
  Builder builder_;
};

class ReportParser {
 public:
  explicit ReportParser(TextInput& input) : input_(input) {}

  Document read() && {
    for (std::string_view line; input_.next(line);) read_line(undecorated(line));
    close_section();
    if (reports_.empty()) {
      throw input_error(input_.name() + " is the text of `perf report`, but has no rows",
                        "Copy the table with its heading, or use `perf report --stdio`.");
    }
    Document document{.profile = std::move(reports_.front()).finish(lost_.front())};
    if (reports_.size() > 1) document.candidate = std::move(reports_.back()).finish(lost_.back());
    return document;
  }

 private:
  void read_line(std::string_view line) {
    if (auto title = parse_title(line)) {
      close_section();
      section_.title = std::move(*title);
    }
    if (const auto count = number_after(line, kCountLabel)) {
      section_.count = count;
    } else if (const auto lost = number_after(line, "Total Lost Samples:")) {
      close_section();
      next_lost_ = lost;
    } else if (line.starts_with("dso: ")) {
      section_.object = line.substr(5);
    } else if (line.starts_with("symbol: ")) {
      section_.symbol = line.substr(8);
    } else if (section_.rows.empty() && read_heading(line)) {
      return;
    } else if (section_.columns) {
      read_row(line);
    }
  }

  bool read_heading(std::string_view line) {
    auto columns = parse_columns(line);
    if (!columns) {
      if (!section_.columns) section_.columns = guess_columns(line);
      return false;
    }
    if (std::ranges::find(columns->figures, Figure::kSelf) == columns->figures.end()) {
      throw input_error(
          fmt::format("{}: line {}: the table has no column Overhead or Self", input_.name(), input_.line_number()),
          "Make the report again with --no-children.");
    }
    section_.columns = std::move(columns);
    return true;
  }

  void read_row(std::string_view line) {
    if (section_.title.events.empty()) section_.title.events = {"overhead"};
    const Columns& columns = *section_.columns;
    auto row = parse_row(line, columns, section_.title.events.size());
    if (columns.hierarchy && columns.keys.size() > 1 && columns.keys.rbegin()[1] == kObjectKey) {
      // The row above a run of symbols is their object's.
      if (row) {
        row->cells.rbegin()[1] = last_branch_;
      } else if (const auto branch = parse_row(line, {columns.figures, {"branch"}}, section_.title.events.size())) {
        last_branch_ = branch->cells.front();
      }
    }
    if (row) section_.rows.push_back(std::move(*row));
  }

  // An event that comes again starts another report.
  void close_section() {
    Section next{.object = section_.object, .symbol = section_.symbol};
    if (!section_.rows.empty()) next = {};
    const Section section = std::exchange(section_, std::move(next));
    if (section.rows.empty() || std::ranges::all_of(section.title.events, is_dummy)) return;
    if (reports_.empty() || reports_.back().has_any_of(section.title)) {
      if (reports_.size() == 2) {
        throw input_error(input_.name() + " holds more than two reports", "Put each in a file of its own.");
      }
      reports_.emplace_back(input_.name());
      lost_.push_back(std::exchange(next_lost_, {}));
    }
    reports_.back().add(section);
  }

  TextInput& input_;
  Section section_;
  std::string last_branch_;
  std::vector<ReportBuilder> reports_;
  std::vector<std::optional<int64_t>> lost_;
  std::optional<int64_t> next_lost_;
};

}  // namespace
}  // namespace perf_report

std::optional<size_t> sniff_perf_report(TextHead head) {
  std::optional<size_t> start;
  for (size_t index = 0; index < head.size(); ++index) {
    const std::string_view line = perf_report::undecorated(head[index]);
    const bool is_remark =
        line.starts_with("Total Lost Samples:") || line.starts_with("dso: ") || line.starts_with("symbol: ");
    if (is_remark && !start) start = index;
    if (perf_report::parse_title(line) || line.starts_with(perf_report::kCountLabel) ||
        perf_report::guess_columns(line)) {
      return start.value_or(index);
    }
    const auto columns = perf_report::parse_columns(line);
    const auto is_row = [&](std::string_view next) {
      return bool(parse_row(perf_report::undecorated(next), *columns, 1));
    };
    if (columns && std::ranges::any_of(head.subspan(index) | std::views::take(5), is_row)) return start.value_or(index);
  }
  return std::nullopt;
}

Document read_perf_report(TextInput& input) { return perf_report::ReportParser(input).read(); }

}  // namespace whyslow::formats

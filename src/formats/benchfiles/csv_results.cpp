#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <set>

#include "base/text.h"
#include "formats/benchfiles/csv.h"
#include "formats/benchfiles/result_readers.h"
#include "formats/common/words.h"
#include "profile/events.h"

namespace whyslow::formats {
namespace csv {
namespace {

namespace events = profile::events;
using Cells = std::vector<std::string>;

bool is_number(const std::string& cell) { return parse_cell(cell).has_value(); }
bool is_name(const std::string& cell) { return !cell.empty() && !is_number(cell); }
bool is_data(const Cells& cells) {
  return std::ranges::any_of(cells, is_name) && std::ranges::any_of(cells, is_number);
}
bool is_remark(std::string_view line) {
  return line.empty() || line.starts_with("# ") || line == "#" || is_fence(line);
}

struct Dialect {
  char delimiter = ',';
  size_t data_rows = 0;
  size_t other_rows = 0;
  size_t ending_in_numbers = 0;  // Of the data rows.
};

Dialect dialect_of(TextHead head) {
  constexpr size_t kEnough = 200;
  Dialect best;
  // "a;1,5" is a row with either, so the comma comes last.
  for (const char delimiter : {';', '\t', '|', ','}) {
    Dialect dialect{delimiter};
    for (const std::string_view line : head.first(std::min(head.size(), kEnough))) {
      const Cells cells = split_row(line, delimiter).value_or(Cells{"?"});
      const bool is_text = !has_control_character(line) && !line.starts_with('{') && !line.starts_with("[\"");
      if (is_remark(line) || cells.empty()) continue;
      const bool is_row = is_text && is_data(cells);
      ++(is_row ? dialect.data_rows : dialect.other_rows);
      dialect.ending_in_numbers += is_row && is_number(cells.back()) ? 1 : 0;
    }
    if (dialect.data_rows > best.data_rows) best = dialect;
  }
  return best;
}

// Lower case, with single underscores between the words.
std::string as_key(std::string_view heading) {
  std::string key;
  for (const char letter : heading) {
    const auto code = static_cast<unsigned char>(letter);
    if (std::isalnum(code) != 0 || code >= 0x80) {
      key += static_cast<char>(std::tolower(code));
    } else if (!key.empty() && key.back() != '_') {
      key += '_';
    }
  }
  if (key.ends_with('_')) key.pop_back();
  return key;
}

bool is_one_of(std::string_view key, std::initializer_list<std::string_view> known) {
  return std::ranges::find(known, key) != known.end();
}

bool heads_names(std::string_view heading) {
  return is_one_of(as_key(heading),
                   {"name", "benchmark", "benchmark_name", "bench", "scenario", "test", "case", "command"});
}

struct Meaning {
  std::string event;
  std::string unit = "count";
  double scale = 1;
};

Meaning meaning_of(std::string_view heading) {
  const std::string key = as_key(heading);
  if (is_one_of(key, {"", "count", "counts", "icount", "icounts", "ir", "value", "result"}) ||
      key.starts_with("instr")) {
    return {std::string(events::kInstructions)};
  }
  const size_t last = key.rfind('_') + 1;
  if (const auto scale = nanoseconds_in(key.substr(last))) {
    const std::string stem = key.substr(0, last == 0 ? 0 : last - 1);
    const bool plain =
        is_one_of(stem, {"", "time", "real_time", "wall_time", "walltime", "duration", "elapsed", "mean"});
    return {plain ? std::string(profile::events::kTime) : stem, std::string(kNanoseconds), *scale};
  }
  // A time without a unit must not pass for whyslow's own, which is in nanoseconds.
  if (key == profile::events::kTime || key == profile::events::kCpuTime) return {key + "_without_unit"};
  return {key, key.ends_with("bytes") || key == "max_rss" ? "bytes" : "count"};
}

class TableReader {
 public:
  explicit TableReader(TextInput& input) : input_(input), delimiter_(dialect_of(input.head()).delimiter) {}

  ResultFile read() && {
    read_rows();
    find_header();
    drop_footer();
    find_columns();
    for (const Column& column : columns_) read_column(column);
    drop_total();
    std::erase_if(file_.measurements,
                  [this](const Measurement& one) { return file_.failures.contains(one.benchmark); });
    return std::move(file_);
  }

 private:
  struct Row {
    size_t line = 0;
    Cells cells;
    std::string text;

    const std::string& operator[](size_t column) const {
      static const std::string none;
      return column < cells.size() ? cells[column] : none;
    }
  };
  struct Column {
    size_t index = 0;
    Meaning meaning;
  };

  Error fault(const Row& row, std::string_view cause, std::string remedy) const {
    constexpr size_t kQuoted = 160;
    return input_error(fmt::format("{}: line {}: {}", input_.name(), row.line, printable(cause)), std::move(remedy),
                       printable(row.text.substr(0, kQuoted)));
  }

  void read_rows() {
    for (std::string_view line; input_.next(line);) {
      if (is_remark(line) || line.starts_with("sep=") || line.starts_with("\"sep=")) continue;
      Row row{.line = input_.line_number(), .text = std::string(line)};
      auto cells = split_row(row.text, delimiter_);
      // A quoted cell may hold line breaks.
      constexpr int kMostLines = 20;
      for (int joined = 0; !cells && joined < kMostLines && input_.next(line); ++joined) {
        cells = split_row(row.text.append(" ").append(line), delimiter_);
      }
      if (!cells) throw fault(row, "a quote is never closed", "Close it, or save the table again.");
      row.cells = std::move(*cells);
      if (!row.cells.empty()) rows_.push_back(std::move(row));
    }
  }

  // Titles may come above it, and may hold numbers.
  void find_header() {
    const auto is_header = [](const Row& row) {
      return row.cells.size() > 1 && std::ranges::any_of(row.cells, heads_names) &&
             std::ranges::none_of(row.cells, is_number);
    };
    constexpr size_t kLongestTitle = 20;
    const auto top = rows_.begin() + static_cast<std::ptrdiff_t>(std::min(rows_.size(), kLongestTitle));
    const auto named = std::find_if(rows_.begin(), top, is_header);
    auto first = std::ranges::find_if(rows_, is_data, &Row::cells);
    // A damaged row that only looks like one must not hide the table above it.
    if (named != top && named - first < rows_.end() - named - 1) first = named + 1;
    if (first != rows_.begin() && std::ranges::count_if(first[-1].cells, is_name) > 1) header_ = first[-1];
    if (header_ && !is_header(*header_) && is_damaged_count(header_->cells.back())) {
      header_.reset();
      --first;
    }
    if (header_ && !is_header(*header_) && meaning_of(header_->cells.back()).event != events::kInstructions) {
      file_.warnings.add(WarningCode::kLineSkipped,
                         fmt::format("{}: line {} was taken for a header. If it is a benchmark, its count is missing.",
                                     input_.name(), header_->line));
    }
    if (!header_ && first != rows_.begin() && contains(first[-1].text, {&delimiter_, 1})) {
      file_.warnings.add(WarningCode::kLineSkipped,
                         fmt::format("{}: line {} was taken for a title. If it is a benchmark, its count is missing.",
                                     input_.name(), first[-1].line));
    }
    rows_.erase(rows_.begin(), first);
    // Files that were joined repeat it.
    if (header_) std::erase_if(rows_, [this](const Row& row) { return row.cells == header_->cells; });
    if (rows_.empty())
      throw input_error(input_.name() + " has a header, but no rows", "Check that the benchmarks ran.");
  }

  void drop_footer() {
    while (rows_.back().cells.size() == 1 && !contains(rows_.back().text, {&delimiter_, 1}) && rows_.size() > 1) {
      if (!is_prompt(rows_.back().text)) {
        file_.warnings.add(
            WarningCode::kCutOff,
            fmt::format("{}: line {} has no count, and was left out. If it is a benchmark, the file is cut off.",
                        input_.name(), rows_.back().line));
      }
      rows_.pop_back();
    }
  }

  static bool is_missing(const std::string& cell) {
    // A spreadsheet's errors, such as #DIV/0!, start so.
    return cell.starts_with('#') || is_one_of(as_key(cell), {"", "n_a", "na", "nan", "null", "none"});
  }

  static bool is_damaged_count(const std::string& cell) {
    return is_digit(cell.front()) || is_digit(cell.back()) || is_missing(cell) ||
           is_one_of(as_key(cell), {"inf", "infinity"});
  }

  void find_columns() {
    const auto example = std::ranges::find_if(rows_, is_data, &Row::cells);
    const Row& first = example == rows_.end() ? rows_.front() : *example;
    const Cells& naming = header_ && std::ranges::any_of(header_->cells, heads_names) ? header_->cells : first.cells;
    name_column_ =
        static_cast<size_t>(std::ranges::find_if(naming,
                                                 [&](const std::string& cell) {
                                                   return &naming == &first.cells ? is_name(cell) : heads_names(cell);
                                                 }) -
                            naming.begin());
    const size_t width = header_ ? header_->cells.size() : first.cells.size();
    for (const Row& row : rows_) {
      if (row.cells.size() <= width ||
          std::none_of(row.cells.begin() + static_cast<std::ptrdiff_t>(width), row.cells.end(), is_number))
        continue;
      throw fault(row, fmt::format("the row has {} cells, and the first has {}", row.cells.size(), width),
                  kQuoteAdvice);
    }
    for (size_t index = 0; index < width; ++index) {
      const bool has_numbers = std::ranges::any_of(rows_, [index](const Row& row) { return is_number(row[index]); });
      const bool numbers_rows = header_ && index < name_column_ &&
                                is_one_of(as_key((*header_)[index]), {"", "id", "index", "no", "nr", "row"});
      if (index != name_column_ && has_numbers && !numbers_rows)
        columns_.push_back({index, meaning_of(header_ ? (*header_)[index] : "")});
    }
    if (columns_.empty()) throw fault(first, "the row has no count", "Give a name and a count in each row.");
    if (header_) {
      refuse_other_tools();
    } else if (columns_.size() > 1) {
      name_bare_columns(first);
    }
    std::set<std::string> seen;
    for (Column& column : columns_) {
      if (!seen.insert(column.meaning.event).second)
        column.meaning.event = as_key((*header_)[column.index]) + "_" + std::to_string(column.index + 1);
    }
  }

  // Other tools' CSV has no units in its headings, and their JSON says more.
  void refuse_other_tools() const {
    const auto has = [this](const char* heading) { return std::ranges::count(header_->cells, heading) > 0; };
    if (has("time_unit") && has("real_time")) {
      throw fault(*header_, "this is the CSV of Google Benchmark", "Give its JSON: --benchmark_out=FILE.");
    }
    if (has("command") && has("mean") && has("stddev")) {
      throw fault(*header_, "this is the CSV of hyperfine", "Give its JSON: --export-json FILE.");
    }
  }

  // Only rustls's memory.csv is known to have several.
  void name_bare_columns(const Row& first) {
    const std::array<Meaning, 4> memory{{{std::string(events::kAllocatedBytes), "bytes"},
                                         {std::string(events::kAllocations)},
                                         {std::string(events::kPeakBytes), "bytes"},
                                         {"peak_blocks"}}};
    if (columns_.size() != memory.size() || !contains(base_name(input_.name()), "memory")) {
      throw fault(first, "the row has several numbers, and no header says what they are",
                  std::string("Add a header. ") + kQuoteAdvice);
    }
    for (size_t column = 0; column < memory.size(); ++column) columns_[column].meaning = memory[column];
  }

  // Whether a comma is the column's decimal mark. Unset if no cell tells.
  std::optional<bool> has_decimal_comma(const Column& column) const {
    std::optional<bool> comma;
    for (const Row& row : rows_) {
      const auto number = parse_cell(row[column.index]);
      if (!number || (number->with_point && number->with_comma)) continue;
      if (comma == number->with_point.has_value()) {
        throw fault(row, fmt::format("{} has another decimal mark than the rows above", row[column.index]),
                    "Write all numbers in one way.");
      }
      comma = number->with_comma.has_value();
    }
    return comma;
  }

  double value_of(const Row& row, const Column& column, std::optional<bool> decimal_comma) {
    const std::string& cell = row[column.index];
    const auto number = parse_cell(cell);
    if (!number)
      throw fault(row, fmt::format("{} is not a number", cell), "Give a plain number, with any unit in the header.");
    if (number->scientific && column.meaning.event == events::kInstructions &&
        !std::exchange(warned_of_rounding_, true)) {
      file_.warnings.add(
          WarningCode::kRounded,
          fmt::format("{}: line {}: a spreadsheet may have rounded {}. Format the cells as whole numbers.",
                      input_.name(), row.line, cell));
    }
    const double with_point = number->with_point.value_or(number->with_comma.value_or(0));
    const double with_comma = number->with_comma.value_or(with_point);
    if (std::min(with_point, with_comma) < 0) throw fault(row, cell + " is negative", "Give costs, not differences.");
    if (!number->is_ambiguous()) return with_point;
    if (decimal_comma) return *decimal_comma ? with_comma : with_point;
    // A count is whole, and where commas part the cells, a point is the decimal mark.
    if (column.meaning.event == events::kInstructions || column.meaning.unit == "bytes")
      return std::max(with_point, with_comma);
    if (delimiter_ == ',' && contains(cell, ".")) return with_point;
    throw fault(row, fmt::format("{} may be {} or {}", cell, with_point, with_comma),
                "Write it without a mark for thousands, or with another number of decimals.");
  }

  void read_column(const Column& column) {
    const std::optional<bool> decimal_comma = has_decimal_comma(column);
    std::map<std::string, size_t> lines;
    for (const Row& row : rows_) {
      const std::string& name = row[name_column_];
      if (name.empty()) throw fault(row, "the row has no name", "Name the benchmark, or remove the row.");
      if (const auto [earlier, added] = lines.emplace(name, row.line); !added) {
        throw fault(row, fmt::format("{} is on line {} already", name, earlier->second),
                    "Keep one row for each benchmark.");
      }
      if (!is_missing(row[column.index])) {
        file_.measurements.push_back({name, column.meaning.event, column.meaning.unit,
                                      value_of(row, column, decimal_comma) * column.meaning.scale});
      } else if (std::ranges::all_of(columns_, [&row](const Column& each) { return is_missing(row[each.index]); })) {
        file_.failures[name] = fmt::format("line {} has no count", row.line);
      }
    }
  }

  // The sum that a spreadsheet puts under a table is no benchmark.
  void drop_total() {
    const std::string& name = rows_.back()[name_column_];
    if (rows_.size() < 2 || !is_one_of(as_key(name), {"total", "totals", "sum", "grand_total"})) return;
    double rest = 0;
    double total = 0;
    for (const Measurement& one : file_.measurements) (one.benchmark == name ? total : rest) += one.value;
    constexpr double kRounding = 1e-6;
    if (total != 0 && std::abs(total - rest) > kRounding * total) return;
    std::erase_if(file_.measurements, [&name](const Measurement& one) { return one.benchmark == name; });
    file_.failures.erase(name);
  }

  static constexpr const char* kQuoteAdvice = "Put quotes around a name or a number that holds the delimiter.";

  TextInput& input_;
  char delimiter_;
  std::vector<Row> rows_;
  std::optional<Row> header_;
  size_t name_column_ = 0;
  std::vector<Column> columns_;
  bool warned_of_rounding_ = false;
  ResultFile file_{.format = "csv"};
};

}  // namespace
}  // namespace csv

bool sniff_result_csv(TextHead head, Sniffing sniffing) {
  constexpr size_t kLongestTitle = 6;
  const csv::Dialect dialect = csv::dialect_of(head);
  if (sniffing == Sniffing::kLenient) {
    return dialect.data_rows > dialect.other_rows || (dialect.data_rows > 0 && dialect.other_rows <= kLongestTitle);
  }
  // With tabs and no header it is folded stacks too, and so may be a line with a number among its frames.
  return 2 * dialect.ending_in_numbers > dialect.data_rows + dialect.other_rows &&
         (dialect.delimiter != '\t' || csv::heads_names(head.front().substr(0, head.front().find('\t'))));
}

ResultFile read_result_csv(TextInput& input) { return csv::TableReader(input).read(); }

}  // namespace whyslow::formats

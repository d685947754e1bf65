#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/text.h"
#include "formats/benchfiles/csv.h"
#include "formats/benchfiles/csv_columns.h"
#include "formats/benchfiles/result_readers.h"
#include "formats/common/unreadable.h"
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
bool is_missing(const std::string& cell) {
  // A spreadsheet's errors, such as #DIV/0! and Err:502.
  if ((cell.starts_with('#') && cell == in_upper_case(cell)) || cell.starts_with("Err:")) return true;
  return is_one_of(as_key(cell), {"", "n_a", "na", "nan", "null", "none", "fail", "failed", "error", "crashed",
                                  "timeout", "timed_out", "skipped"});
}
// A name, with nothing in the place of its count.
bool is_failure(std::string_view line, const Cells& cells, char delimiter) {
  return !cells.empty() && !cells.front().empty() && contains(line, {&delimiter, 1}) &&
         (cells.size() > 1 || trim(line).ends_with(delimiter) || line.ends_with("\"\"")) &&
         std::all_of(cells.begin() + 1, cells.end(), is_missing);
}
bool is_remark(std::string_view line) {
  return line.empty() || line.starts_with("# ") || line == "#" || is_fence(line);
}

struct Dialect {
  char delimiter = ',';
  size_t data_rows = 0;
  size_t failed_rows = 0;
  size_t other_rows = 0;
  bool has_header = false;
  size_t ending_in_numbers = 0;  // Of the data rows.
};

Dialect dialect_of(TextHead head) {
  constexpr size_t kEnough = 200;
  Dialect best;
  // "a;1,5" is a row with either, so the comma comes last.
  for (const char delimiter : {';', '\t', '|', ','}) {
    Dialect dialect{delimiter};
    bool has_names = false;
    for (const std::string_view line : head.first(std::min(head.size(), kEnough))) {
      const Cells cells = split_row(line, delimiter).value_or(Cells{"?"});
      const bool is_text = !has_control_character(line) && !line.starts_with('{') && !line.starts_with("[\"");
      if (is_remark(line) || cells.empty()) continue;
      // Under a heading for names, a name may be a number, or be missing.
      const bool is_row = is_text && (is_data(cells) || (has_names && cells.size() > 1 && is_number(cells.back())));
      has_names |=
          cells.size() > 1 && std::ranges::any_of(cells, heads_names) && std::ranges::none_of(cells, is_number);
      const bool failed = is_text && is_failure(line, cells, delimiter);
      ++(is_row ? dialect.data_rows : failed ? dialect.failed_rows : dialect.other_rows);
      dialect.has_header |= is_text && !is_row && !failed && cells.size() > 1 && dialect.failed_rows == 0;
      dialect.ending_in_numbers += is_row && is_number(cells.back()) ? 1 : 0;
    }
    if (std::tie(dialect.data_rows, dialect.failed_rows) > std::tie(best.data_rows, best.failed_rows)) best = dialect;
  }
  return best;
}

class TableReader {
 public:
  explicit TableReader(TextInput& input) : input_(input), delimiter_(dialect_of(input.head()).delimiter) {}

  ResultFile read() && {
    read_rows();
    find_header();
    drop_footer();
    find_columns();
    check_names();
    for (const Column& column : columns_) read_column(column);
    if (columns_are_runs_) average_runs();
    note_failures();
    if (input_.unterminated() && rows_.back().line == input_.line_number())
      file_.unterminated = rows_.back()[name_column_];
    drop_total();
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

  using RowPlace = std::vector<Row>::iterator;

  bool has_failed(const Row& row) const { return is_failure(row.text, row.cells, delimiter_); }

  bool is_header(const Row& row) const {
    return row.cells.size() > 1 && std::ranges::any_of(row.cells, heads_names) &&
           std::ranges::none_of(row.cells, is_number) && !has_failed(row);
  }

  // A spreadsheet pads a title with delimiters, which makes it look like a benchmark with an empty count.
  static bool reads_as_title(const Row& row, const Row& next) {
    return row.cells.size() == 1 && (next.line > row.line + 1 || contains(row[0], " ") || row[0].ends_with(':') ||
                                     is_one_of(as_key(row[0]), {"results", "benchmarks", "report", "summary"}));
  }

  void pass_over(const Row& row, std::string_view why) {
    file_.passed_over[row[0]] = fmt::format("line {} {}", row.line, why);
  }

  // Titles may come above the header, and may hold numbers.
  RowPlace find_first_row() {
    constexpr size_t kLongestTitle = 20;
    const auto top = rows_.begin() + static_cast<std::ptrdiff_t>(std::min(rows_.size(), kLongestTitle));
    const auto named = std::find_if(rows_.begin(), top, [this](const Row& row) { return is_header(row); });
    const auto data = std::ranges::find_if(rows_, is_data, &Row::cells);
    // A damaged row that only looks like one must not hide the table above it.
    if (named != top && named - data < rows_.end() - named - 1) return named + 1;
    // The first benchmarks may have failed, or be named by a number.
    const auto belongs = [&](const Row& row) {
      return has_failed(row) || (data != rows_.end() && row.cells.size() == data->cells.size() &&
                                 std::ranges::all_of(row.cells, is_number));
    };
    auto first = data;
    while (first != rows_.begin() && belongs(first[-1])) --first;
    if (data == rows_.end() || (first != rows_.begin() && first[-1].cells.size() > 1)) return first;
    while (first != data && reads_as_title(first[0], first[1])) ++first;
    return first;
  }

  void find_header() {
    auto first = find_first_row();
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
    if (!header_ || !is_header(*header_)) {
      for (const Row& row : std::span(rows_.begin(), first)) pass_over(row, "has no count");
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
        pass_over(rows_.back(), "has no count");
        file_.warnings.add(
            WarningCode::kCutOff,
            fmt::format("{}: line {} has no count, and was left out. If it is a benchmark, the file is cut off.",
                        input_.name(), rows_.back().line));
      }
      rows_.pop_back();
    }
  }

  static bool is_damaged_count(const std::string& cell) {
    return is_digit(cell.front()) || is_digit(cell.back()) || is_one_of(as_key(cell), {"inf", "infinity"});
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
    if (columns_.empty() && !std::ranges::all_of(rows_, [this](const Row& row) { return has_failed(row); }))
      throw fault(first, "the row has no count", "Give a name and a count in each row.");
    if (header_) {
      refuse_other_tools();
      read_header();
    } else if (columns_.size() > 1) {
      name_bare_columns(first);
    }
    if (columns_are_runs_) return;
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

  void read_header() {
    // One heading over several columns of times makes them runs.
    columns_are_runs_ =
        columns_.size() > 1 && std::ranges::all_of(columns_, [this](const Column& column) {
          return column.meaning.unit == kNanoseconds && (*header_)[column.index] == (*header_)[columns_[0].index];
        });
    for (size_t index = 0; index < header_->cells.size(); ++index) {
      if (index != name_column_ && !(*header_)[index].empty())
        file_.columns.push_back(meaning_of((*header_)[index]).event);
    }
  }

  // Of the rows that have one in every column.
  std::vector<std::vector<double>> whole_numbers() const {
    std::vector<std::vector<double>> rows;
    for (const Row& row : rows_) {
      std::vector<double> numbers;
      for (const Column& column : columns_) {
        const auto number = parse_cell(row[column.index]);
        if (!number) break;
        const bool has_point = number->with_point && delimiter_ == ',';
        const double value =
            has_point ? *number->with_point : std::max(number->with_point.value_or(0), number->with_comma.value_or(0));
        if (value == std::trunc(value)) numbers.push_back(value);
      }
      if (numbers.size() == columns_.size()) rows.push_back(std::move(numbers));
    }
    return rows;
  }

  void name_bare_columns(const Row& first) {
    const auto numbers = whole_numbers();
    const bool heap = could_be_heap_figures(numbers);
    columns_are_runs_ = could_be_iteration_times(numbers);
    if (heap && columns_are_runs_) {
      throw fault(first, "the four numbers may be the times of four iterations, or total and peak bytes and blocks",
                  "Add a header: `name,ns,ns,ns,ns` for times, or `name,allocated bytes,allocations,peak bytes,peak "
                  "blocks`.");
    }
    if (!heap && !columns_are_runs_) {
      throw fault(first,
                  "the row has several numbers, and no header says what they are: they are neither like times in whole "
                  "nanoseconds, nor total and peak bytes and blocks",
                  std::string("Add a header; for the times of several runs, repeat one heading, such as `ns`. ") +
                      kQuoteAdvice);
    }
    const std::vector<Meaning> meanings = heap ? heap_meanings() : std::vector(columns_.size(), meaning_of("ns"));
    for (size_t column = 0; column < columns_.size(); ++column) columns_[column].meaning = meanings[column];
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
    if (is_one_of(column.meaning.event, {events::kInstructions, events::kAllocations, "peak_blocks"}) ||
        column.meaning.unit == "bytes")
      return std::max(with_point, with_comma);
    if (delimiter_ == ',' && contains(cell, ".")) return with_point;
    throw fault(row, fmt::format("{} may be {} or {}", cell, with_point, with_comma),
                "Write it without a mark for thousands, or with another number of decimals.");
  }

  void check_names() const {
    std::map<std::string, size_t> lines;
    for (const Row& row : rows_) {
      const std::string& name = row[name_column_];
      if (name.empty()) throw fault(row, "the row has no name", "Name the benchmark, or remove the row.");
      if (const auto [earlier, added] = lines.emplace(name, row.line); !added) {
        throw fault(row, fmt::format("{} is on line {} already", name, earlier->second),
                    "Keep one row for each benchmark.");
      }
    }
  }

  void read_column(const Column& column) {
    const std::optional<bool> decimal_comma = has_decimal_comma(column);
    for (const Row& row : rows_) {
      if (is_missing(row[column.index])) continue;
      file_.measurements.push_back({row[name_column_], column.meaning.event, column.meaning.unit,
                                    value_of(row, column, decimal_comma) * column.meaning.scale});
    }
  }

  void average_runs() {
    std::map<std::string, std::vector<double>> times;
    for (const Measurement& one : std::exchange(file_.measurements, {})) times[one.benchmark].push_back(one.value);
    for (const Row& row : rows_) {
      const std::string& name = row[name_column_];
      if (times[name].size() == columns_.size()) {
        file_.measurements.push_back(mean_of_runs(name, columns_[0].meaning.event, times[name]));
      } else {
        file_.failures[name] = fmt::format("line {} has {} of {} times", row.line, times[name].size(), columns_.size());
      }
    }
  }

  void note_failures() {
    for (const Row& row : rows_) {
      if (std::ranges::all_of(columns_, [&row](const Column& column) { return is_missing(row[column.index]); }))
        file_.failures[row[name_column_]] = fmt::format("line {} has no count", row.line);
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
    file_.passed_over[name] = fmt::format("line {} was taken for the table's total", rows_.back().line);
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
  bool columns_are_runs_ = false;
  bool warned_of_rounding_ = false;
  ResultFile file_{.format = "csv"};
};

}  // namespace
}  // namespace csv

bool sniff_result_csv(TextHead head, Sniffing sniffing) {
  constexpr size_t kLongestTitle = 6;
  if (starts_as_binary(head)) return false;
  const csv::Dialect dialect = csv::dialect_of(head);
  if (sniffing == Sniffing::kLenient) {
    // Where every benchmark failed there is no number, so little else may be in the file.
    if (dialect.data_rows == 0)
      return dialect.failed_rows > 0 && dialect.other_rows <= (dialect.has_header ? kLongestTitle : 0);
    return dialect.data_rows > dialect.other_rows || dialect.other_rows <= kLongestTitle;
  }
  // With tabs and no header it is folded stacks too, and so may be a line with a number among its frames.
  return 2 * dialect.ending_in_numbers > dialect.data_rows + dialect.failed_rows + dialect.other_rows &&
         (dialect.delimiter != '\t' || csv::heads_names(head.front().substr(0, head.front().find('\t'))));
}

ResultFile read_result_csv(TextInput& input) { return csv::TableReader(input).read(); }

}  // namespace whyslow::formats

#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

// The lines and cells of the text that callgrind_annotate and cg_annotate print.
namespace whyslow::formats::annotate {

inline constexpr std::string_view kTotalsMark = "PROGRAM TOTALS";

struct Cell {
  int64_t cost = 0;
  std::optional<double> percent;  // Of the total.
};

// Takes "1,234", "-5 ( 0.1%)", "7 (1.0%, 99.0%)" or "." off the start of `text`, with the spaces after it.
std::optional<Cell> take_cell(std::string_view& text);

struct Row {
  bool outer = false;  // Marked with < or >, in the nested tables of Valgrind 3.21 and later.
  std::vector<Cell> cells;
  std::string_view text;  // Never empty.
};

std::optional<Row> parse_row(std::string_view line, size_t columns);
bool is_rule(std::string_view line);

// A browser or a Markdown renderer turns line breaks into spaces. These functions put them back.
bool has_lost_breaks(std::string_view line);
// Breaks at headings and rules. The rows of a table stay together.
std::vector<std::string_view> split_at_headings(std::string_view line);

struct TableLayout {
  size_t columns = 0;
  bool percents = false;
  std::string_view outer_mark = "<";
};
// Takes one row off the start of `text`.
std::string_view take_row(std::string_view& text, const TableLayout& layout);

}  // namespace whyslow::formats::annotate

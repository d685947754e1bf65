#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/tree.h"
#include "base/error.h"
#include "base/text.h"

namespace whyslow::report {

struct TextOptions {
  bool colour = false;
  size_t most_rows = 25;     // 0 is all.
  bool rows_chosen = false;  // By the user; otherwise a report may show fewer.

  size_t shown(size_t rows) const { return most_rows == 0 || rows <= most_rows + 1 ? rows : most_rows; }
};

enum class Tone { kPlain, kBad, kGood, kDoubtful, kFaint, kStrong };

// Text on its way to a terminal. Everything is made printable on the way in.
class Text {
 public:
  explicit Text(const TextOptions& options) : colour_(options.colour) {}

  Text& add(std::string_view text, Tone tone = Tone::kPlain);
  Text& line(std::string_view text = {}, Tone tone = Tone::kPlain);
  // Keeps the line breaks of a log or a message.
  Text& block(std::string_view text, std::string_view indent, Tone tone = Tone::kPlain);
  std::string finish() && { return std::move(text_); }

 private:
  bool colour_;
  std::string text_;
};

struct Cell {
  std::string text;
  Tone tone = Tone::kPlain;
};

// Columns two spaces apart. A very wide cell pushes its own row out instead of widening the column.
class Columns {
 public:
  // One letter a column: l or r, for its alignment.
  explicit Columns(std::string alignments) : alignments_(std::move(alignments)) {}

  void row(std::vector<Cell> cells) { rows_.push_back({std::move(cells), {}}); }
  // A row whose last cell runs on, and takes no part in the layout.
  void summary(std::vector<Cell> cells, Cell last) { rows_.push_back({std::move(cells), {}, std::move(last)}); }
  // A line under the last row that starts at the given column and takes no part in the layout.
  void note(size_t column, Cell cell) { rows_.back().notes.emplace_back(column, std::move(cell)); }
  void write(Text& text, std::string_view indent) const;

 private:
  struct Row {
    std::vector<Cell> cells;
    std::vector<std::pair<size_t, Cell>> notes;
    Cell last;
  };

  std::string alignments_;
  std::vector<Row> rows_;
};

Cell tree_cell(const analysis::TreeLine& line);
// Of a histogram.
std::string bar(char mark, int64_t value, uint64_t largest);
Tone tone_of_delta(int64_t delta);
// A name that fits on a line: the innermost template arguments go first.
std::string fitted_name(std::string_view name);
// "src/a.cpp:41", "src/a.cpp" or nothing.
std::string place(std::string_view file, uint32_t line);
// For a row of a table or of a diff: without a file, the name of its object.
std::string place_or_object(const auto& row) {
  return row.file.empty() ? std::string(base_name(row.object)) : place(row.file, row.line);
}
// Empty if the whole is 0.
std::string share(int64_t part, int64_t whole);
// The event's name with its unit, unless that is a plain count.
std::string event_title(std::string_view name, std::string_view unit);

std::string render_error(const Error& error, const TextOptions& options);

}  // namespace whyslow::report

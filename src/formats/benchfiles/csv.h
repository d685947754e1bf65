#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Cells and numbers as spreadsheets write them.
namespace whyslow::formats::csv {

// Without quotes and margins, and without the empty cells at the end. Unset if a quote stays open.
std::optional<std::vector<std::string>> split_row(std::string_view line, char delimiter);

// A number in any locale's spelling: 1234.5, 1,234.5, 1.234,5, 1 234,5, 1'234.5 or 1.2E+03.
struct Number {
  std::optional<double> with_point;  // Its value if a point is the decimal mark,
  std::optional<double> with_comma;  // and if a comma is. At least one is set.
  bool scientific = false;

  bool is_ambiguous() const { return with_point && with_comma && *with_point != *with_comma; }
};
std::optional<Number> parse_cell(std::string_view cell);

}  // namespace whyslow::formats::csv

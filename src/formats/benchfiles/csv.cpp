#include "formats/benchfiles/csv.h"

#include <algorithm>

#include <csv.h>
#include "base/numbers.h"
#include "base/text.h"
#include "formats/common/words.h"

namespace whyslow::formats::csv {
namespace {

// Groups are of three digits; in India, those before the last are of two.
bool is_grouped(std::string_view digits, char mark) {
  const std::vector<std::string_view> groups = split(digits, mark);
  if (groups.size() < 2) return true;
  const auto is_inner = [&](std::string_view group) {
    return group.size() == groups[1].size() && (group.size() == 3 || group.size() == 2);
  };
  return !groups[0].empty() && groups[0].size() <= 3 && groups[0].front() != '0' && groups.back().size() == 3 &&
         std::all_of(groups.begin() + 1, groups.end() - 1, is_inner);
}

std::optional<double> value_with(std::string_view text, char decimal_mark, char group_mark) {
  const size_t end = std::min(text.find_first_of(std::string{decimal_mark, 'e', 'E'}), text.size());
  const std::string_view whole = text.substr(0, end);
  const char mark = contains(whole, " ") ? ' ' : group_mark;
  if (!is_grouped(whole, mark)) return std::nullopt;
  std::string plain = replace_all(whole, {&mark, 1}, "").append(text.substr(end));
  if (contains(plain, {&group_mark, 1})) return std::nullopt;
  std::ranges::replace(plain, decimal_mark, '.');
  return parse_number<double>(plain);
}

}  // namespace

std::optional<std::vector<std::string>> split_row(std::string_view line, char delimiter) {
  using Cells = std::vector<std::string>;
  const auto add_cell = [](void* text, size_t size, void* cells) {
    std::string_view cell = trim({static_cast<const char*>(text), size});
    // ="1" keeps a spreadsheet from reformatting the cell.
    if (cell.size() > 2 && cell.starts_with("=\"") && cell.ends_with('"')) cell = cell.substr(2, cell.size() - 3);
    static_cast<Cells*>(cells)->emplace_back(cell);
  };
  Cells cells;
  csv_parser parser{};
  ::csv_init(&parser, CSV_STRICT_FINI);
  ::csv_set_blk_size(&parser, line.size() + 1);  // Its buffer would grow by 128 bytes at a time.
  ::csv_set_delim(&parser, static_cast<unsigned char>(delimiter));
  ::csv_set_term_func(&parser, [](unsigned char /*letter*/) { return 0; });  // The line has been found already.
  ::csv_parse(&parser, line.data(), line.size(), add_cell, nullptr, &cells);
  // Only the end is read strictly, to learn whether a quote is still open.
  ::csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
  const bool is_whole = ::csv_fini(&parser, add_cell, nullptr, &cells) == 0;
  ::csv_free(&parser);
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return is_whole ? std::optional(std::move(cells)) : std::nullopt;
}

std::optional<Number> parse_cell(std::string_view cell) {
  if (cell.starts_with('\'')) cell.remove_prefix(1);  // Typed before a number, it keeps it a text.
  const bool negative = cell.starts_with('-');
  if (negative || cell.starts_with('+')) cell.remove_prefix(1);
  if (cell.empty() || !is_digit(cell.back()) || (!is_digit(cell.front()) && cell.front() != '.')) return std::nullopt;
  std::string text(cell);
  for (const char* mark : {"\xe2\x80\xaf", "\xe2\x80\x89", "\xe2\x80\x99", "\xc2\xa0", "\xa0", "'", "_"}) {
    text = replace_all(text, mark, " ");
  }
  Number number{value_with(text, '.', ','), value_with(text, ',', '.'), text.find_first_of("eE") != std::string::npos};
  if (!number.with_point && !number.with_comma) return std::nullopt;
  if (negative && number.with_point) number.with_point = -*number.with_point;
  if (negative && number.with_comma) number.with_comma = -*number.with_comma;
  return number;
}

}  // namespace whyslow::formats::csv

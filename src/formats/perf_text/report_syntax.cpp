#include "formats/perf_text/report_syntax.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "base/numbers.h"
#include "base/text.h"
#include "formats/common/words.h"

namespace whyslow::formats::perf_report {
namespace {

using namespace std::string_view_literals;

constexpr size_t kNowhere = std::string_view::npos;

constexpr std::array<std::pair<std::string_view, Figure>, 13> kFigures{{{"Overhead", Figure::kSelf},
                                                                        {"Self", Figure::kSelf},
                                                                        {"Children", Figure::kOtherShare},
                                                                        {"Latency", Figure::kOtherShare},
                                                                        {"sys", Figure::kOtherShare},
                                                                        {"usr", Figure::kOtherShare},
                                                                        {"guest sys", Figure::kOtherShare},
                                                                        {"guest usr", Figure::kOtherShare},
                                                                        {"Samples", Figure::kSamples},
                                                                        {"Period", Figure::kPeriod},
                                                                        {"Weight1", Figure::kOtherNumber},
                                                                        {"Weight2", Figure::kOtherNumber},
                                                                        {"Weight3", Figure::kOtherNumber}}};

// The headings that hold a space, and what they are read as. A branch counts where it starts.
constexpr std::array<std::pair<std::string_view, std::string_view>, 12> kLongKeys{
    {{kObjectKey, kObjectKey},
     {kTraceKey, kTraceKey},
     {"Source Shared Object", kObjectKey},
     {"Source Symbol", kSymbolKey},
     {"Target Shared Object", "Target Shared Object"},
     {"Target Symbol", "Target Symbol"},
     {"Basic Block Cycles", "Basic Block Cycles"},
     {"Source File", "Source File"},
     {"Parent symbol", "Parent symbol"},
     {"Data Symbol", "Data Symbol"},
     {"Data Object", "Data Object"},
     {"IPC   [IPC Coverage]", "IPC"}}};

bool take_heading(std::string_view& text, std::string_view heading) {
  if (!text.starts_with(heading) || (text.size() > heading.size() && text[heading.size()] > ' ')) return false;
  text = trim(text.substr(heading.size()));
  return true;
}

// "14.85%", or with a decimal comma.
std::optional<int64_t> share_of(std::string_view word) {
  if (word == "N/A") return 0;
  if (word.size() < 5 || word.size() > 8 || !word.ends_with('%')) return std::nullopt;
  const size_t point = word.size() - 4;
  const auto whole = parse_number<uint32_t>(word.substr(0, point));
  const auto hundredths = parse_number<uint32_t>(word.substr(point + 1, 2));
  if (!whole || !hundredths || (word[point] != '.' && word[point] != ',')) return std::nullopt;
  return *whole * 100 + *hundredths;
}

// Where "[.] " or "[k] " stands, which says whose code a symbol is.
size_t symbol_mark(std::string_view text) {
  for (size_t at = text.find('['); at != kNowhere && at + 3 < text.size(); at = text.find('[', at + 1)) {
    const bool starts_word = at == 0 || text[at - 1] <= ' ';
    if (starts_word && contains(".kguH", text.substr(at + 1, 1)) && text.substr(at + 2, 2) == "] ") return at;
  }
  return kNowhere;
}

size_t cell_end(std::string_view text) { return std::min({text.find("  "), text.find('\t'), text.size()}); }

// By padding; where that was lost, a word a cell, and the spare words for the first, which is usually the command.
void split_cells(std::string_view text, std::span<std::string> cells) {
  text = trim(text);
  if (cells.empty()) return;
  std::string_view rest = text;
  size_t filled = 0;
  for (; filled + 1 < cells.size() && cell_end(rest) < rest.size(); ++filled) {
    cells[filled] = rest.substr(0, cell_end(rest));
    rest = trim(rest.substr(cell_end(rest)));
  }
  for (size_t cell = cells.size() - 1; cell > filled; --cell) {
    const size_t start = rest.find_last_of(kSpaces) + 1;
    cells[cell] = rest.substr(start);
    rest = trim(rest.substr(0, start));
  }
  cells[filled] = rest;
}

bool read_cells_around_symbol(std::string_view text, const Columns& columns, size_t symbol_key, Row& row) {
  const size_t mark = symbol_mark(text);
  if (mark == kNowhere) return false;
  row.kernel = text[mark + 1] == 'k';
  std::string before(text.substr(0, mark));
  static const RE2 verbose(R"((?:^|\s)0x[0-9a-f]+\s+\S $)");  // The address and origin that -v adds.
  if (contains(before, "0x")) RE2::Replace(&before, verbose, "");
  const std::span<std::string> cells(row.cells);
  if (!columns.hierarchy) split_cells(before, cells.first(symbol_key));

  const std::string_view after = trim(text.substr(mark + 4));
  const size_t end = std::min(cell_end(after), symbol_mark(after));
  if (end == after.size() && !columns.padded) {
    split_cells(after, cells.subspan(symbol_key));
  } else {
    cells[symbol_key] = trim(after.substr(0, end));
    split_cells(after.substr(end), cells.subspan(symbol_key + 1));
  }
  return true;
}

}  // namespace

std::string_view undecorated(std::string_view line) {
  constexpr std::array kGlyphs{"▒"sv, "◆"sv, "│"sv, "█"sv, "░"sv, "▮"sv, "♦"sv};
  for (size_t before = 0; before != line.size();) {
    before = line.size();
    for (const std::string_view glyph : kGlyphs) {
      if (line.starts_with(glyph)) line.remove_prefix(glyph.size());
      if (line.ends_with(glyph)) line.remove_suffix(glyph.size());
    }
    if (line.starts_with('|')) line.remove_prefix(1);
    if (line.ends_with(" |")) line.remove_suffix(1);
    line = trim(line);
  }
  if (line.size() > 1 && contains("#+-", line.substr(0, 1)) && (line[1] == ' ' || line[1] == '\t'))
    line.remove_prefix(1);
  return trim(line);
}

std::optional<Title> parse_title(std::string_view line) {
  if (!line.starts_with("Samples: ") && !line.starts_with("Events: ")) return std::nullopt;
  static const RE2 pattern(R"((?:Samples: +(\d{1,9})([KMG]?) +of events? '(.+)'.*|Events: +(\d{1,9})([KMG]?) +(\S+)))");
  std::array<std::string, 6> parts;
  if (!RE2::FullMatch(re2::StringPiece(line.data(), line.size()), pattern, parts.data(), &parts[1], &parts[2],
                      &parts[3], &parts[4], &parts[5])) {
    return std::nullopt;
  }
  const size_t first = parts[0].empty() ? 3 : 0;
  Title title{.samples = parse_number<int64_t>(parts[first]).value_or(0)};
  const std::string& scale = parts[first + 1];
  title.samples *= scale == "K" ? 1'000 : scale == "M" ? 1'000'000 : scale == "G" ? 1'000'000'000 : 1;
  std::string_view names = parts[first + 2];
  if (const size_t open = names.find("{ "); open != kNowhere && names.ends_with(" }")) {
    names = trim(names.substr(open + 1, names.size() - open - 2));
  }
  // The terms of one event are joined by a comma with no space.
  for (size_t comma = 0; (comma = names.find(", ")) != kNowhere; names.remove_prefix(comma + 2)) {
    title.events.emplace_back(names.substr(0, comma));
  }
  title.events.emplace_back(names);
  return title;
}

std::optional<int64_t> number_after(std::string_view line, std::string_view label) {
  const size_t at = line.find(label);
  if (at == kNowhere) return std::nullopt;
  line = trim(line.substr(at + label.size()));
  return parse_cost(line.substr(0, line.find_first_not_of("0123456789")));
}

std::optional<Columns> parse_columns(std::string_view line) {
  Columns columns{.padded = cell_end(line) < line.size(), .hierarchy = contains(line, " / ")};
  const auto* const first =
      std::ranges::find_if(kFigures, [line](const auto& figure) { return line.starts_with(figure.first); });
  if (first == kFigures.end()) return std::nullopt;
  std::string text = replace_all(line, " / ", "  ");
  if (const std::string_view next = trim(line.substr(first->first.size())).substr(0, 1);
      !next.empty() && std::ispunct(static_cast<unsigned char>(next.front())) != 0) {
    columns.separator = next.front();
    columns.padded = true;
    text = replace_all(text, next, "  ");
  }
  std::string_view rest = text;
  for (bool found = true; found;) {
    found = std::ranges::any_of(kFigures, [&](const auto& figure) {
      return take_heading(rest, figure.first) && (columns.figures.push_back(figure.second), true);
    });
  }
  while (!rest.empty()) {
    const auto* const known =
        std::ranges::find_if(kLongKeys, [&](const auto& key) { return take_heading(rest, key.first); });
    if (known != kLongKeys.end()) {
      columns.keys.emplace_back(known->second);
      continue;
    }
    const size_t end = columns.padded ? cell_end(rest) : std::min(rest.find(' '), rest.size());
    columns.keys.emplace_back(rest.substr(0, end));
    rest = trim(rest.substr(end));
  }
  const auto is_share = [](Figure figure) { return figure == Figure::kSelf || figure == Figure::kOtherShare; };
  if (columns.keys.empty() || std::ranges::none_of(columns.figures, is_share)) return std::nullopt;
  return columns;
}

std::optional<Columns> guess_columns(std::string_view row) {
  const size_t mark = symbol_mark(row);
  if (mark == kNowhere) return std::nullopt;
  const std::vector<std::string_view> words = words_of(row.substr(0, mark));
  const auto shares = static_cast<size_t>(
      std::ranges::find_if_not(words, [](auto word) { return share_of(word).has_value(); }) - words.begin());
  if (shares == 0 || shares > 2) return std::nullopt;
  Columns columns{.padded = cell_end(row) < row.size()};
  if (shares == 2) columns.figures.push_back(Figure::kOtherShare);
  columns.figures.push_back(Figure::kSelf);
  if (words.size() > shares && parse_number<int64_t>(words[shares])) columns.figures.push_back(Figure::kSamples);
  if (words.size() > columns.figures.size() + 1) columns.keys.emplace_back("Command");
  if (words.size() > columns.figures.size()) columns.keys.emplace_back(kObjectKey);
  columns.keys.emplace_back(kSymbolKey);
  return columns;
}

std::optional<Row> parse_row(std::string_view line, const Columns& columns, size_t events) {
  if (line.empty() || !is_digit(line.front())) return std::nullopt;
  const std::string spaced = columns.separator == 0 ? "" : replace_all(line, {&columns.separator, 1}, "  ");
  if (columns.separator != 0) line = spaced;
  Row row{.figures = std::vector<Figures>(events), .cells = std::vector<std::string>(columns.keys.size())};
  for (const Figure figure : columns.figures) {
    for (Figures& figures : row.figures) {
      const std::string_view word = take_word(line);
      const bool is_share = figure == Figure::kSelf || figure == Figure::kOtherShare;
      const auto value = is_share ? share_of(word) : parse_cost(word);
      if (figure == Figure::kOtherNumber ? !parse_number<double>(word) : value.value_or(-1) < 0) return std::nullopt;
      if (figure == Figure::kSelf) figures.share = *value;
      if (figure == Figure::kSamples) figures.samples = value;
      if (figure == Figure::kPeriod) figures.period = value;
    }
  }
  const auto symbol = std::ranges::find(columns.keys, kSymbolKey);
  if (symbol != columns.keys.end()) {
    const auto key = static_cast<size_t>(symbol - columns.keys.begin());
    return read_cells_around_symbol(line, columns, key, row) ? std::optional(row) : std::nullopt;
  }
  // A line of the interactive call graph is one share, one space and a function.
  const bool like_graph = columns.figures.size() * events == 1 && !line.starts_with("  ") && !line.starts_with('\t');
  const bool has_trace = columns.keys.back() == kTraceKey;
  if (trim(line).empty() ||
      (like_graph && (columns.padded || (has_trace && !contains(line, "=") && !contains(line, ": "))))) {
    return std::nullopt;
  }
  std::span<std::string> cells(row.cells);
  for (; has_trace && !columns.padded && cells.size() > 1; cells = cells.subspan(1)) cells.front() = take_word(line);
  split_cells(line, cells);
  return row;
}

}  // namespace whyslow::formats::perf_report

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The lines of `perf report`, as --stdio prints them or as they are copied from the interactive view.
namespace whyslow::formats::perf_report {

// Without scroll bars, the borders of a table that it was pasted into, and the sign of a folded row.
std::string_view undecorated(std::string_view line);

// "Samples: 7K of event 'cycles'"
struct Title {
  std::vector<std::string> events;  // Several for a group, whose columns are side by side.
  int64_t samples = 0;              // Rounded down.
};
std::optional<Title> parse_title(std::string_view line);
// The whole number after `label`, anywhere in the line.
std::optional<int64_t> number_after(std::string_view line, std::string_view label);

enum class Figure { kSelf, kOtherShare, kSamples, kPeriod, kOtherNumber };

struct Columns {
  std::vector<Figure> figures;    // They come first, each once for each event of a group.
  std::vector<std::string> keys;  // What the rows are sorted by: Command, Symbol and so on.
  char separator = 0;             // Of --field-separator.
  bool padded = true;             // Runs of spaces have survived.
  bool hierarchy = false;         // Each key has rows of its own, and only the last one's are read.
};
std::optional<Columns> parse_columns(std::string_view line);
// For rows that were copied without their heading.
std::optional<Columns> guess_columns(std::string_view row);

inline constexpr std::string_view kSymbolKey = "Symbol";
inline constexpr std::string_view kObjectKey = "Shared Object";
inline constexpr std::string_view kTraceKey = "Trace output";
inline constexpr int64_t kWhole = 10'000;

struct Figures {
  int64_t share = 0;  // Of kWhole.
  std::optional<int64_t> samples;
  std::optional<int64_t> period;
};
struct Row {
  std::vector<Figures> figures;    // One an event.
  std::vector<std::string> cells;  // One a key; may be empty.
  bool kernel = false;
};
// Unset for any other line, such as one of a call graph.
std::optional<Row> parse_row(std::string_view line, const Columns& columns, size_t events);

}  // namespace whyslow::formats::perf_report

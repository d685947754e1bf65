#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// What the columns of a table mean: by their headings, or else by their numbers.
namespace whyslow::formats::csv {

// Lower case, with single underscores between the words.
std::string as_key(std::string_view heading);
bool is_one_of(std::string_view key, std::initializer_list<std::string_view> known);
bool heads_names(std::string_view heading);

struct Meaning {
  std::string event;
  std::string unit = "count";
  double scale = 1;
};
Meaning meaning_of(std::string_view heading);

// rustls's ci-bench writes two tables that have several numbers in a row, and no header.
using NumberRows = std::span<const std::vector<double>>;
// Total bytes, total blocks, peak bytes and peak blocks.
bool could_be_heap_figures(NumberRows rows);
std::vector<Meaning> heap_meanings();
// The nanoseconds of each iteration.
bool could_be_iteration_times(NumberRows rows);

}  // namespace whyslow::formats::csv

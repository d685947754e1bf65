#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/side.h"
#include "base/warning.h"
#include "formats/valgrind/listing_syntax.h"
#include "profile/profile.h"

namespace whyslow::formats::annotate {

// What one run of callgrind_annotate or cg_annotate printed.
struct Listing {
  enum class Side { kUnlabelled, kBase, kCandidate };
  struct Entry {
    std::string function;
    std::string file;
    std::string object;
    std::vector<int64_t> costs;
  };

  Side side = Side::kUnlabelled;
  size_t totals_line = 0;
  bool has_header = false;
  bool by_callgrind_annotate = false;
  bool deltas = false;
  std::string creator;
  std::string command;
  std::vector<std::string> events;
  std::string sort_event;
  std::optional<double> threshold;
  std::vector<int64_t> totals;
  std::vector<Entry> by_file;
  // From Valgrind 3.21 on, a second table lists the same costs again, and has each function's whole cost.
  std::vector<Entry> by_function;
  bool nested = false;
  bool ends_inside_row = false;  // The last row has no line end.
  Warnings warnings;
};

// `name` stands for the file in messages.
profile::Profile to_profile(const Listing& listing, std::string_view name);

}  // namespace whyslow::formats::annotate

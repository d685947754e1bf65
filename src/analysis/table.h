#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/costs.h"
#include "analysis/tree.h"
#include "analysis/view.h"
#include "base/warning.h"

namespace whyslow::analysis {

// Strings are empty, and the line is 0, where unknown. They live in the profile or in the table.
struct Row {
  std::string_view name;
  std::string_view symbol;
  std::string_view object;
  std::string_view file;
  uint32_t line = 0;
  int64_t self = 0;
  int64_t inclusive = 0;
  std::optional<int64_t> calls;
  std::vector<TreeLine> tree;  // Under a label's or an object's row.
};

struct EventTotal {
  std::string name;
  std::string unit;
  int64_t total = 0;
};

// What `show` prints. The rows' self costs add up to the event's total.
struct Table {
  std::vector<EventTotal> events;
  EventTotal event;
  View view;
  std::vector<Row> rows;
  std::vector<TreeLine> tree;  // Of the whole profile, unless the rows have their own.
  std::vector<std::string> notes;
  Warnings warnings;
  std::map<std::string, std::string, std::less<>> metadata;
  bool approximate = false;
  profile::StringTable made_up_names;  // Of stacks and labels.
};

// "Samples: stacks by DWARF, 0 lost, 0.20% broken stacks, 1.00% unknown symbols." Empty unless it was sampled.
std::string describe_sampling(const profile::Profile& profile);

// The profile must outlive the table.
Table tabulate(const profile::Profile& profile, profile::EventId event, const View& view);

}  // namespace whyslow::analysis

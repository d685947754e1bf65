#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/warning.h"
#include "formats/benchfiles/result_file.h"

namespace whyslow::results {

// What one result file says of one benchmark. It points into the file.
struct FileEntry {
  std::string name;  // Empty if the file does not name it.
  std::vector<const formats::Measurement*> values;
  const std::string* failure = nullptr;
  const formats::SteadyExit* steady_exit = nullptr;
  const std::string* passed_over = nullptr;
  bool left_over = false;

  bool ran() const { return !values.empty() || failure != nullptr; }
  const formats::Measurement* find(std::string_view event) const;
  // With their units, for a message.
  std::string events() const;
};

struct EntryPair {
  FileEntry base;
  FileEntry candidate;
};
using EntryPairs = std::map<std::string, EntryPair>;

// Every benchmark that ran on either side, by the candidate's name for it.
EntryPairs pair_entries(const formats::ResultFile& base, const formats::ResultFile& candidate, Warnings& warnings);

}  // namespace whyslow::results

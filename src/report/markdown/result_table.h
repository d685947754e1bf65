#pragma once

#include <string>
#include <vector>

#include "results/results.h"

namespace whyslow::report {

// Results as the rows of a Markdown table. It has a column of notes only if it needs one.
class ResultTable {
 public:
  void add(const results::Result& result, const std::string& note = {});
  // A change that the benchmark's verdict went against.
  void add_outweighed(const results::Result& result);
  std::string render() const;

 private:
  void add_row(const results::Result& result, const std::string& note, bool outweighed);

  std::vector<std::vector<std::string>> rows_;
  bool has_notes_ = false;
  bool has_base_ = false;
};

}  // namespace whyslow::report

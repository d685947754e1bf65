#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "profile/profile.h"

namespace whyslow::formats {

// A profile's self cost by function and source line, for writers. Each function's rows add up to its self cost:
// what has no line is in a row with no location.
class CostsByLine {
 public:
  struct Row {
    profile::LocationId location;
    std::vector<int64_t> costs;  // In the order of `events`.
  };

  CostsByLine(const profile::Profile& profile, std::span<const profile::EventId> events);
  // Rows of zeros are left out.
  std::vector<Row> rows_of(profile::FunctionId function) const;

 private:
  const profile::Profile& profile_;
  std::span<const profile::EventId> events_;
  IdVector<profile::FunctionId, std::vector<uint32_t>> line_rows_;
  IdVector<profile::FunctionId, std::vector<int64_t>> self_;
};

}  // namespace whyslow::formats

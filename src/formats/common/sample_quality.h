#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "profile/builder.h"

namespace whyslow::formats {

// Numbers of samples, by the sentences that give the likely cause and the remedy.
using SamplesByCause = std::map<std::string, int64_t>;

// What a sampled profile lacks. Whatever a format cannot tell stays unset.
struct SampleQuality {
  std::optional<int64_t> lost;
  std::optional<SamplesByCause> broken_stacks;
  std::optional<SamplesByCause> unknown_symbols;  // Of the code that was running, not of its callers.

  void add(const SampleQuality& other);
};

// Stores the numbers as metadata, and warns of those that matter. All samples must have been added.
void report_quality(const SampleQuality& quality, profile::Builder& builder);
void report_quality(const SampleQuality& quality, profile::Profile& profile);

}  // namespace whyslow::formats

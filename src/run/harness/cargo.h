#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sys/files.h"

// The JSON that Cargo and Criterion write.
namespace whyslow::run {

struct CargoTarget {
  std::string name;
  std::string kind;  // "bin", "bench", "example", "lib" and so on.
  sys::Path package;
  sys::Path executable;      // Only from a build.
  std::string package_name;  // This and the rest only from `cargo metadata`.
  bool uses_criterion = false;
  std::vector<std::string> required_features;
};

// From the output of --message-format=json. Other lines are passed over.
std::vector<CargoTarget> built_executables(std::string_view messages);
// From the output of `cargo metadata --no-deps`.
std::vector<CargoTarget> declared_targets(std::string_view metadata);

struct CriterionSample {
  double iterations = 0;
  double nanoseconds = 0;
};
// The sums of Criterion's sample.json.
CriterionSample criterion_sample(std::string_view sample);

}  // namespace whyslow::run

#pragma once

#include <string>
#include <vector>

#include "base/error.h"

// --filter: regular expressions over the names of benchmarks.
namespace whyslow::config {

// The filter that selects this benchmark alone.
std::string exact_pattern(std::string_view name);
bool is_selected(const std::string& benchmark, const std::vector<std::string>& filters);
Error nothing_selected(std::vector<std::string> names, const std::vector<std::string>& filters);

}  // namespace whyslow::config

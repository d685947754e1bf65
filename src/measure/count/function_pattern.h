#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "symbols/function_table.h"

namespace whyslow::measure {

// The names by which a user may mean one function: its symbols, and their short and full forms.
class FunctionNames {
 public:
  explicit FunctionNames(const symbols::CodeFunction& function);

  // `pattern` is a glob. `parse` also means `parse<int>`.
  bool match(std::string_view pattern) const;

 private:
  std::vector<std::string> names_;
  std::string generic_rust_name_;  // Its symbol lacks the arguments that reports show.
};

// Up to five of `names` that `pattern` may have been meant as, as "Did you mean a or b? ", or nothing.
std::string suggest_names(std::string_view pattern, std::vector<std::string> names);

}  // namespace whyslow::measure

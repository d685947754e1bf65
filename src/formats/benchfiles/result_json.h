#pragma once

#include <fmt/core.h>

#include <cmath>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "formats/benchfiles/result_readers.h"

// The readers behind read_result_json(), one a tool.
namespace whyslow::formats {

// `name` stands for the file in messages.
ResultFile read_google_benchmark(JsonValue root, const std::string& name);
ResultFile read_hyperfine(JsonValue root, const std::string& name);
ResultFile read_lone_criterion_file(JsonValue root, const std::string& name);
bool is_criterion_message(std::string_view line);
// One JSON object a line, among cargo's own.
ResultFile read_criterion_messages(TextInput& input);

inline Error bad_result(const std::string& file, std::string_view cause) {
  return input_error(fmt::format("{}: {}", file, printable(cause)),
                     "Get the file again from the tool that wrote it, whole and unchanged.");
}

inline std::vector<double> numbers_of(JsonValue array) {
  std::vector<double> numbers;
  array.for_each([&numbers](JsonValue element) { numbers.push_back(element.number().value_or(NAN)); });
  return numbers;
}

}  // namespace whyslow::formats

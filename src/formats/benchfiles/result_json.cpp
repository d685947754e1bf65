#include "formats/benchfiles/result_json.h"

#include <re2/re2.h>

#include <algorithm>

#include "base/text.h"

namespace whyslow::formats {
namespace {

bool opens_json(std::string_view line) { return line == "{" || line.starts_with("{\"") || line.starts_with("{ \""); }

}  // namespace

bool sniff_result_json(TextHead head) {
  const auto first = std::ranges::find_if(head, opens_json);
  const auto has = [&](std::string_view key) {
    return std::any_of(first, head.end(), [key](std::string_view line) { return contains(line, key); });
  };
  return has(R"("benchmark-complete")") || (has(R"("benchmarks")") && (has(R"("context")") || has(R"("real_time")"))) ||
         (has(R"("results")") && has(R"("command")")) || has(R"("point_estimate")") ||
         (has(R"("iters")") && has(R"("times")"));
}

ResultFile read_result_json(TextInput& input) {
  if (std::ranges::any_of(input.head(), is_criterion_message)) return read_criterion_messages(input);
  input.start_at(static_cast<size_t>(std::ranges::find_if(input.head(), opens_json) - input.head().begin()));
  std::string text;
  size_t end = 0;  // Of the last line that may close the document; a prompt or a log may follow it.
  bool open = false;
  for (std::string_view line; input.next(line);) {
    if (line.empty()) continue;
    if (text.size() + line.size() > sys::ByteStream::kMaxWholeSize)
      throw input.error("the JSON is larger than the limit of 1 GiB");
    text.append(line) += '\n';
    open = line.ends_with('}') ? false : open || line.starts_with('"');
    if (line.ends_with('}')) end = text.size();
  }
  if (end > 0 && !open) text.resize(end);
  // Google Benchmark writes these for a counter that was divided by zero.
  static const RE2 not_a_number(R"((?i)(": *)-?(?:nan|inf(?:inity)?)(,?\n))");
  RE2::GlobalReplace(&text, not_a_number, R"(\1null\2)");

  JsonDocument document;
  const JsonValue root = document.parse(text, input.name());
  if (root["benchmarks"]) return read_google_benchmark(root, input.name());
  if (root["results"]) return read_hyperfine(root, input.name());
  return read_lone_criterion_file(root, input.name());
}

}  // namespace whyslow::formats

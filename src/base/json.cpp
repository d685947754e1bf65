#include "base/json.h"

#include <fmt/core.h>

#include "base/encodings.h"
#include "base/error.h"
#include "base/text.h"

namespace whyslow {

JsonValue JsonValue::operator[](std::string_view key) const {
  simdjson::dom::element found;
  return element_ && element_->at_key(key).get(found) == simdjson::SUCCESS ? JsonValue(found) : JsonValue();
}

std::vector<JsonValue> JsonValue::elements() const {
  std::vector<JsonValue> all;
  for_each([&all](JsonValue element) { all.push_back(element); });
  return all;
}

std::vector<std::pair<std::string_view, JsonValue>> JsonValue::members() const {
  std::vector<std::pair<std::string_view, JsonValue>> all;
  const auto object = as<simdjson::dom::object>();
  if (!object) return all;
  for (const auto& [key, value] : *object) all.emplace_back(key, value);
  return all;
}

std::string JsonValue::spelling() const {
  if (!element_) return {};
  return element_->is_string() ? std::string(text()) : simdjson::minify(*element_);
}

JsonValue JsonDocument::try_parse(std::string_view text) {
  text = without_byte_order_mark(text);
  simdjson::dom::parser parser;
  simdjson::dom::element root;
  document_ = std::make_unique<simdjson::dom::document>();
  error_ = parser.parse_into_document(*document_, text.data(), text.size()).get(root);
  if (error_ == simdjson::MEMALLOC) throw std::bad_alloc();
  return root_ = error_ == simdjson::SUCCESS ? JsonValue(root) : JsonValue();
}

JsonValue JsonDocument::parse(std::string_view text, std::string_view name) {
  const JsonValue root = try_parse(text);
  if (error_ == simdjson::SUCCESS) return root;
  if (error_ == simdjson::DEPTH_ERROR) {
    throw input_error(fmt::format("{}: the JSON is nested more than {} deep", name, simdjson::DEFAULT_MAX_DEPTH),
                      "Check that this is the right file.");
  }
  text = trim(text);
  const bool cut = !text.ends_with('}') && !text.ends_with(']');
  throw input_error(fmt::format("{}: the JSON is damaged{}", name,
                                cut ? fmt::format(": it stops at byte {}, so it looks cut off", text.size()) : ""),
                    "Get the file again from the tool that wrote it, whole and unchanged.",
                    simdjson::error_message(error_));
}

}  // namespace whyslow

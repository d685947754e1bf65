#pragma once

#include <cstdint>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace whyslow::github {

// A part of a JSON document from GitHub. What is absent, or of another type, reads as empty or 0.
class Value {
 public:
  Value() = default;
  // Unset if the text is not JSON, or is nested deeper than anything that GitHub sends.
  static std::optional<Value> parse(std::string_view text);

  Value operator[](const char* key) const;
  bool is_object() const;
  bool is_list() const;
  std::string text() const;
  int64_t number() const;
  // Of "2024-01-02T03:04:05Z", in seconds since 1970.
  int64_t time() const;
  std::vector<Value> items() const;

 private:
  explicit Value(std::shared_ptr<const nlohmann::json> json) : json_(std::move(json)) {}

  std::shared_ptr<const nlohmann::json> json_;  // Keeps the whole document alive.
};

using Fields = std::vector<std::pair<std::string, std::string>>;
// A JSON object of strings. Empty ones are left out.
std::string json_object(const Fields& fields);

}  // namespace whyslow::github

#pragma once

#include <simdjson.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The one way to read JSON. JsonValue forgives, as suits other tools' files; CheckedJson insists, as suits our own.
namespace whyslow {

// A value that may be absent. Asking for what it does not hold gives nothing, never an error.
class JsonValue {
 public:
  JsonValue() = default;
  explicit JsonValue(simdjson::dom::element element) : element_(element) {}

  // Present and not null.
  explicit operator bool() const { return element_ && !element_->is_null(); }
  bool is_array() const { return element_ && element_->is_array(); }
  bool is_object() const { return element_ && element_->is_object(); }

  JsonValue operator[](std::string_view key) const;
  std::vector<JsonValue> elements() const;
  std::vector<std::pair<std::string_view, JsonValue>> members() const;
  template <class Visit>
  void for_each(const Visit& visit) const {
    if (!is_array()) return;
    const simdjson::dom::array array = element_->get_array().value_unsafe();
    for (const simdjson::dom::element element : array) visit(JsonValue(element));
  }

  std::string_view text() const { return as<std::string_view>().value_or(""); }
  std::string string() const { return std::string(text()); }
  bool is_text() const { return element_ && element_->is_string(); }
  bool is_flag() const { return element_ && element_->is_bool(); }
  bool is_true() const { return as<bool>().value_or(false); }
  std::optional<double> number() const { return as<double>(); }
  std::optional<int64_t> integer() const { return as<int64_t>(); }
  // A string as it is, and anything else as JSON.
  std::string spelling() const;

 private:
  template <class Type>
  std::optional<Type> as() const {
    Type value{};
    return element_ && element_->get(value) == simdjson::SUCCESS ? std::optional(value) : std::nullopt;
  }

  std::optional<simdjson::dom::element> element_;
};

// Owns the values of one document.
class JsonDocument {
 public:
  // Absent if the text is not JSON.
  JsonValue try_parse(std::string_view text);
  // Throws then. `name` stands for the file in the message.
  JsonValue parse(std::string_view text, std::string_view name);

  JsonValue root() const { return root_; }

 private:
  std::unique_ptr<simdjson::dom::document> document_;
  JsonValue root_;
  simdjson::error_code error_ = simdjson::SUCCESS;
};

}  // namespace whyslow

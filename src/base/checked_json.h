#pragma once

#include <functional>
#include "base/enum_names.h"
#include "base/json.h"

namespace whyslow {

// A value that knows the way to itself, so that a wrong one is an input error that names it. An absent one is null.
class CheckedJson {
 public:
  // `name` stands for the file. `remedy` must outlive this.
  CheckedJson(JsonValue root, const std::string& name, const char* remedy)
      : value_(root), path_(name + ": $"), remedy_(remedy) {}

  explicit operator bool() const { return static_cast<bool>(value_); }
  JsonValue unchecked() const { return value_; }
  CheckedJson operator[](std::string_view key) const;
  // Itself, unless it is null.
  const CheckedJson& required() const;

  template <class Read>
  auto list(Read read) const {
    require(!*this || value_.is_array(), "a list");
    std::vector<std::invoke_result_t<Read, const CheckedJson&>> items;
    value_.for_each([&](JsonValue item) {
      items.push_back(std::invoke(read, part(item, "[" + std::to_string(items.size()) + "]")));
    });
    return items;
  }
  template <class Read>
  auto maybe(Read read) const {
    return *this ? std::optional(std::invoke(read, *this)) : std::nullopt;
  }
  template <class Enum>
  Enum enumerator() const {
    const auto value = parse_enum<Enum>(text());
    require(value.has_value(), "one of the known names");
    return *value;
  }

  // These five take null for empty, false or 0.
  std::string text() const;
  std::vector<std::string> texts() const { return list(&CheckedJson::text); }
  bool flag() const;
  uint32_t up_to(uint32_t most) const;
  uint32_t line() const { return up_to(UINT32_MAX); }
  // Small enough that sums of a few cannot overflow.
  int64_t count() const;
  double real() const;
  std::map<std::string, std::string> texts_by_key() const;

  void require(bool holds, std::string_view expected) const;

 private:
  CheckedJson part(JsonValue value, const std::string& step) const;

  JsonValue value_;
  std::string path_;
  const char* remedy_;
};

}  // namespace whyslow

#include "base/checked_json.h"

#include <fmt/format.h>

#include <cmath>

#include "base/checked.h"
#include "base/error.h"

namespace whyslow {

CheckedJson CheckedJson::part(JsonValue value, const std::string& step) const {
  CheckedJson inner = *this;
  inner.value_ = value;
  inner.path_ += step;
  return inner;
}

CheckedJson CheckedJson::operator[](std::string_view key) const {
  require(value_.is_object(), "an object");
  return part(value_[key], "." + std::string(key));
}

const CheckedJson& CheckedJson::required() const {
  require(static_cast<bool>(*this), "given");
  return *this;
}

std::string CheckedJson::text() const {
  require(!*this || value_.is_text(), "a string");
  return value_.string();
}

bool CheckedJson::flag() const {
  require(!*this || value_.is_flag(), "true or false");
  return value_.is_true();
}

uint32_t CheckedJson::up_to(uint32_t most) const {
  require(!*this || (count() >= 0 && count() <= most), fmt::format("from 0 to {}", most));
  return *this ? static_cast<uint32_t>(count()) : 0;
}

int64_t CheckedJson::count() const {
  constexpr uint64_t kLargest = 1'000'000'000'000'000'000;
  require(magnitude(value_.integer().value_or(INT64_MAX)) <= kLargest, "a whole number");
  return *value_.integer();
}

double CheckedJson::real() const {
  require(std::abs(value_.number().value_or(HUGE_VAL)) <= 1e30, "a number");
  return *value_.number();
}

std::map<std::string, std::string> CheckedJson::texts_by_key() const {
  require(value_.is_object(), "an object");
  std::map<std::string, std::string> texts;
  for (const auto& [key, value] : value_.members()) texts.emplace(key, part(value, "." + std::string(key)).text());
  return texts;
}

void CheckedJson::require(bool holds, std::string_view expected) const {
  if (!holds) throw input_error(fmt::format("{} should be {}", path_, expected), remedy_);
}

}  // namespace whyslow

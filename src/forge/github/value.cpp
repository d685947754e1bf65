#include "forge/github/value.h"

#include <nlohmann/json.hpp>

#include <ctime>
#include "base/json_depth.h"

namespace whyslow::github {

std::optional<Value> Value::parse(std::string_view text) {
  if (is_too_deep_json(text)) return std::nullopt;
  auto json = std::make_shared<const nlohmann::json>(nlohmann::json::parse(text, nullptr, false));
  if (json->is_discarded()) return std::nullopt;
  return Value(std::move(json));
}

Value Value::operator[](const char* key) const {
  if (!is_object() || !json_->contains(key)) return {};
  return Value({json_, &json_->at(key)});
}

bool Value::is_object() const { return json_ && json_->is_object(); }

bool Value::is_list() const { return json_ && json_->is_array(); }

std::string Value::text() const { return json_ && json_->is_string() ? json_->get<std::string>() : ""; }

int64_t Value::number() const { return json_ && json_->is_number_integer() ? json_->get<int64_t>() : 0; }

int64_t Value::time() const {
  constexpr int64_t kYear2200 = 7'258'118'400;  // Later times overflow a clock of nanoseconds.
  const std::string written = text();
  std::tm parts{};
  const char* rest = ::strptime(written.c_str(), "%Y-%m-%dT%H:%M:%S%z", &parts);
  if (rest == nullptr || *rest != '\0') return 0;
  const int64_t offset = parts.tm_gmtoff;
  const int64_t seconds = ::timegm(&parts) - offset;
  return seconds > 0 && seconds < kYear2200 ? seconds : 0;
}

std::vector<Value> Value::items() const {
  std::vector<Value> items;
  if (!is_list()) return items;
  for (const nlohmann::json& item : *json_) items.push_back(Value({json_, &item}));
  return items;
}

std::string json_object(const Fields& fields) {
  nlohmann::json object = nlohmann::json::object();
  for (const auto& [key, value] : fields) {
    if (!value.empty()) object[key] = value;
  }
  return object.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace whyslow::github

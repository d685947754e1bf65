#include "run/harness/cargo.h"

#include "base/json.h"
#include "base/text.h"

namespace whyslow::run {
namespace {

CargoTarget cargo_target(JsonValue target, JsonValue owner) {
  const std::vector<JsonValue> kinds = target["kind"].elements();
  std::vector<std::string> features;
  target["required-features"].for_each([&](JsonValue feature) { features.push_back(feature.string()); });
  return {.name = target["name"].string(),
          .kind = kinds.empty() ? "" : kinds.front().string(),
          .package = sys::Path(owner["manifest_path"].text()).parent_path(),
          .executable = owner["executable"].text(),
          .package_name = owner["name"].string(),
          .required_features = std::move(features)};
}

}  // namespace

std::vector<CargoTarget> built_executables(std::string_view messages) {
  std::vector<CargoTarget> targets;
  JsonDocument document;
  for (const std::string_view line : split_lines(messages)) {
    const JsonValue message = document.try_parse(line);
    CargoTarget target = cargo_target(message["target"], message);
    if (!target.executable.empty()) targets.push_back(std::move(target));
  }
  return targets;
}

std::vector<CargoTarget> declared_targets(std::string_view metadata) {
  std::vector<CargoTarget> targets;
  JsonDocument document;
  for (const JsonValue package : document.try_parse(metadata)["packages"].elements()) {
    bool uses_criterion = false;
    package["dependencies"].for_each([&](JsonValue crate) {
      uses_criterion |= contains(crate["name"].text(), "criterion") || crate["rename"].text() == "criterion";
    });
    package["targets"].for_each(
        [&](JsonValue target) { targets.emplace_back(cargo_target(target, package)).uses_criterion = uses_criterion; });
  }
  return targets;
}

CriterionSample criterion_sample(std::string_view sample) {
  JsonDocument document;
  const JsonValue json = document.try_parse(sample);
  const auto sum = [&](const char* key) {
    double total = 0;
    json[key].for_each([&](JsonValue value) { total += value.number().value_or(0); });
    return total;
  };
  return {sum("iters"), sum("times")};
}

}  // namespace whyslow::run

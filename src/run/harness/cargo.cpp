#include "run/harness/cargo.h"

#include "base/json.h"
#include "base/text.h"

namespace whyslow::run {
namespace {

CargoTarget cargo_target(JsonValue target, JsonValue owner) {
  const std::vector<JsonValue> kinds = target["kind"].elements();
  return {.name = target["name"].string(),
          .kind = kinds.empty() ? "" : kinds.front().string(),
          .package = sys::Path(owner["manifest_path"].text()).parent_path(),
          .executable = owner["executable"].text(),
          .package_name = owner["name"].string(),
          .needs_features = !target["required-features"].elements().empty()};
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
    package["dependencies"].for_each([&](JsonValue crate) { uses_criterion |= crate["name"].text() == "criterion"; });
    package["targets"].for_each(
        [&](JsonValue target) { targets.emplace_back(cargo_target(target, package)).uses_criterion = uses_criterion; });
  }
  return targets;
}

std::optional<double> criterion_mean(std::string_view sample) {
  JsonDocument document;
  const JsonValue json = document.try_parse(sample);
  const auto sum = [&](const char* key) {
    double total = 0;
    json[key].for_each([&](JsonValue value) { total += value.number().value_or(0); });
    return total;
  };
  return sum("iters") > 0 ? std::optional(sum("times") / sum("iters")) : std::nullopt;
}

}  // namespace whyslow::run

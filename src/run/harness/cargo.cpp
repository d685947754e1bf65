#include "run/harness/cargo.h"

#include <nlohmann/json.hpp>

#include "base/text.h"

namespace whyslow::run {
namespace {

using CargoJson = nlohmann::json;

// Null where there is no such member.
const CargoJson& member_of(const CargoJson& object, const char* key) {
  static const CargoJson kNothing;
  return object.contains(key) ? object.at(key) : kNothing;
}

std::string text_of(const CargoJson& value) { return value.is_string() ? value.get<std::string>() : ""; }

CargoTarget cargo_target(const CargoJson& target, const CargoJson& owner) {
  const CargoJson& kinds = member_of(target, "kind");
  return {.name = text_of(member_of(target, "name")),
          .kind = kinds.empty() ? "" : text_of(kinds.front()),
          .package = sys::Path(text_of(member_of(owner, "manifest_path"))).parent_path(),
          .executable = text_of(member_of(owner, "executable")),
          .package_name = text_of(member_of(owner, "name")),
          .needs_features = !member_of(target, "required-features").empty()};
}

}  // namespace

std::vector<CargoTarget> built_executables(std::string_view messages) {
  std::vector<CargoTarget> targets;
  for (const std::string_view line : split_lines(messages)) {
    const CargoJson message = CargoJson::parse(line, nullptr, false);
    CargoTarget target = cargo_target(member_of(message, "target"), message);
    if (!target.executable.empty()) targets.push_back(std::move(target));
  }
  return targets;
}

std::vector<CargoTarget> declared_targets(std::string_view metadata) {
  std::vector<CargoTarget> targets;
  const CargoJson workspace = CargoJson::parse(metadata, nullptr, false);
  for (const CargoJson& package : member_of(workspace, "packages")) {
    bool uses_criterion = false;
    for (const CargoJson& crate : member_of(package, "dependencies"))
      uses_criterion |= text_of(member_of(crate, "name")) == "criterion";
    for (const CargoJson& target : member_of(package, "targets"))
      targets.emplace_back(cargo_target(target, package)).uses_criterion = uses_criterion;
  }
  return targets;
}

std::optional<double> criterion_mean(std::string_view sample) {
  const CargoJson json = CargoJson::parse(sample, nullptr, false);
  const auto sum = [&](const char* key) {
    double total = 0;
    for (const CargoJson& value : member_of(json, key)) total += value.is_number() ? value.get<double>() : 0;
    return total;
  };
  return sum("iters") > 0 ? std::optional(sum("times") / sum("iters")) : std::nullopt;
}

}  // namespace whyslow::run

#include "config/settings.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/enum_names.h"
#include "base/error.h"
#include "base/text.h"
#include "config/setting_table.h"

namespace whyslow::config {
namespace {

template <class Value>
void take_over(std::optional<Value>& ours, const std::optional<Value>& theirs) {
  if (theirs) ours = theirs;
}

void take_over(sys::Environment& ours, const sys::Environment& theirs) {
  for (const auto& [name, value] : theirs) ours[name] = value;
}

void take_over(std::vector<std::string>& ours, const std::vector<std::string>& theirs) {
  for (const std::string& item : theirs) {
    if (std::ranges::find(ours, item) == ours.end()) ours.push_back(item);
  }
}

}  // namespace

Measure parse_measure(std::string_view name) {
  if (const auto measure = parse_enum<Measure>(name)) return *measure;
  throw input_error(fmt::format("unknown measure `{}`", name), "Choose from: " + join(measure_names(), ", ") + ".");
}

std::vector<std::string> measure_names() { return all_enum_names<Measure>(); }

void check_variable_name(std::string_view name) {
  if (!name.empty() && !contains(name, "=")) return;
  throw input_error(fmt::format("`{}` cannot name an environment variable", name), "Give a name without `=`.");
}

void Settings::override_with(const Settings& closer) {
  if (closer.seed) real_random.reset();
  for (const Setting& setting : setting_table())
    std::visit([&](auto member) { take_over(this->*member, closer.*member); }, setting.member);
}

measure::CountOptions Settings::count_options() const {
  measure::CountOptions options;
  options.region = region.value_or("");
  options.markers = markers.value_or(false);
  take_over(options.seed, seed);
  if (real_random.value_or(false)) options.seed.reset();
  if (timeout) options.timeout = sys::Seconds(*timeout);
  options.max_stacks = std::clamp<uint64_t>(max_stacks.value_or(options.max_stacks), 1, measure::kMostStacks);
  options.allocations = has(Measure::kAllocations);
  options.environment = {.set = env, .pass = pass_env};
  for (const std::string& probe : probes) options.probes.push_back(measure::parse_probe(probe));
  for (const std::string& allocator : allocators) options.allocators.push_back(measure::parse_allocator(allocator));
  return options;
}

std::vector<std::string> Settings::as_flags(std::optional<Effect> effect) const {
  std::vector<std::string> flags;
  for (const Setting& setting : setting_table()) {
    if (!effect || setting.effect == effect) std::ranges::move(setting.flags_for(*this), std::back_inserter(flags));
  }
  return flags;
}

}  // namespace whyslow::config

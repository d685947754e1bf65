#include "run/harness/harness.h"

#include <algorithm>

#include "base/text.h"
#include "config/placeholders.h"

namespace whyslow::run {

const Harness* harness_for(config::Harness harness) {
  if (harness == config::Harness::kNone) return nullptr;
  return harness == config::Harness::kCriterion ? &criterion() : &google_benchmark();
}

std::string function_with_loop(const Harness& harness, const profile::Profile& profile) {
  const auto caller_of = [&](std::string_view callee) {
    const auto edge = std::ranges::find(profile.edges.keys, callee,
                                        [&](const profile::Edge& one) { return profile.name(one.callee); });
    return edge == profile.edges.keys.end() ? std::string_view() : profile.name(edge->caller);
  };
  const std::string_view caller = caller_of(harness.timer().begins);
  // Callgrind names a stub by its address.
  return std::string(caller.starts_with("0x") ? caller_of(caller) : caller);
}

void add_arguments(config::Role& role, const std::vector<std::string>& arguments) {
  role.run = trim(role.run);
  for (const std::string& argument : arguments) role.run += " " + config::quoted_word(argument);
  role.settings.env.try_emplace("LD_BIND_NOW", "1");
}

}  // namespace whyslow::run

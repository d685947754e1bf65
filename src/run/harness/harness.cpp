#include "run/harness/harness.h"

#include "base/text.h"
#include "config/placeholders.h"

namespace whyslow::run {

const Harness* harness_for(config::Harness harness) {
  if (harness == config::Harness::kNone) return nullptr;
  return harness == config::Harness::kCriterion ? &criterion() : &google_benchmark();
}

void add_arguments(config::Role& role, const std::vector<std::string>& arguments) {
  role.run = trim(role.run);
  for (const std::string& argument : arguments) role.run += " " + config::quoted_word(argument);
  role.settings.env.try_emplace("LD_BIND_NOW", "1");
}

}  // namespace whyslow::run

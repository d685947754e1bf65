#include "cli/measure_flags.h"

#include <fmt/core.h>

#include <cstdlib>

#include "base/error.h"
#include "base/text.h"

namespace whyslow::cli {

void MeasureFlags::declare(Flags& flags, config::Level level) {
  for (const config::Setting& setting : config::setting_table()) {
    if (setting.level != config::Level::kRole && level == config::Level::kRole) continue;
    const std::string names = setting.letter.empty() ? setting.flag : setting.letter + "," + setting.flag;
    const bool has_short_default = !setting.usual.empty() && !contains(setting.usual, " ");
    const std::string help =
        has_short_default ? fmt::format("{} (default {})", setting.help, setting.usual) : setting.help;
    flags.value(names, setting.placeholder, [&](const std::string& text) { setting.take_flag(text, settings_); }, help);
    flags.suggest(setting.suggestions);
  }
  std::vector<std::string> engines;
  for (const measure::Engine* engine : measure::engines()) engines.emplace_back(engine->name());
  const std::string choices = join(engines, " or ");
  const auto set_engine = [this, choices](const std::string& name) {
    engine_ = measure::engine_named(name);
    if (engine_ == nullptr) throw input_error(fmt::format("unknown engine `{}`", name), "Use " + choices + ".");
  };
  flags.value("--engine", "ENGINE", set_engine, "What counts: " + choices);
  flags.suggest(engines);
  flags.toggle("--debuginfod", debuginfod_, "Fetch missing debug information from DEBUGINFOD_URLS");
}

config::Settings MeasureFlags::settings() const {
  if (settings_.real_random && settings_.seed)
    throw input_error("--seed and --real-random contradict each other", "Give one.");
  if (debuginfod_) ::setenv("WHYSLOW_DEBUGINFOD", "1", 1);
  return settings_;
}

}  // namespace whyslow::cli

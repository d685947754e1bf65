#include "cli/measure_flags.h"

#include <fmt/core.h>

#include <cstdlib>

#include "base/error.h"
#include "base/text.h"
#include "measure/sample/perf_record.h"

namespace whyslow::cli {

void MeasureFlags::declare(Flags& flags) {
  const auto add_measures = [this](const std::string& list) {
    if (!settings_.measures) settings_.measures.emplace();
    for (const std::string_view name : split(list, ',')) settings_.measures->insert(config::parse_measure(trim(name)));
    if (list.empty()) config::parse_measure(list);
  };
  const auto set_region = [this](const std::string& glob) {
    if (glob.empty()) throw input_error("--region is empty", "Name a function, or leave the flag out.");
    settings_.region = glob;
  };
  const auto set_variable = [this](const std::string& pair) {
    const size_t equals = pair.find('=');
    if (equals == 0 || equals == std::string::npos) {
      throw input_error(fmt::format("--env cannot be `{}`", pair), "Write NAME=VALUE, or use --pass-env NAME.");
    }
    settings_.env[pair.substr(0, equals)] = pair.substr(equals + 1);
  };
  const auto set_engine = [this](const std::string& name) {
    if (name != "whyslow" && name != "callgrind") {
      throw input_error(fmt::format("unknown engine `{}`", name), "Use whyslow or callgrind.");
    }
    engine_ = name == "whyslow" ? measure::Engine::kWhyslow : measure::Engine::kCallgrind;
  };
  flags.value("--measure", "M,...", add_measures, "instructions, allocations, cache, time, samples");
  flags.suggest({"instructions", "allocations", "cache", "time", "samples"});
  flags.value("--region", "GLOB", set_region, "Count only inside such a function");
  flags.toggle("--markers", markers_, "Count only between start and stop markers");
  flags.list("--probe", "'F size=arg1'", settings_.probes, "Count the calls of F, grouped by arguments");
  flags.list("--allocator", "'F size=arg1'", settings_.allocators, "Declare an allocator that is not found by itself");
  flags.number("--seed", settings_.seed, "The seed of the program's randomness (default 1)");
  flags.toggle("--real-random", real_random_, "Leave the program's randomness alone");
  flags.value("--env", "NAME=VALUE", set_variable, "Set a variable for the program");
  flags.list("--pass-env", "NAME", settings_.pass_env, "Hand one of your variables on to the program");
  flags.seconds("--timeout", settings_.timeout, "Fail a run that takes longer");
  flags.number("--max-stacks", settings_.max_stacks, "The most distinct stacks to keep for a process");
  flags.number("-F,--frequency", settings_.frequency, "Samples a second of CPU time (default 999)");
  flags.value(
      "--call-graph", "HOW", [this](const std::string& how) { settings_.call_graph = how; },
      "Where samples get their stacks: auto, fp, dwarf or dwarf,BYTES");
  flags.suggest({"auto", "fp", "dwarf"});
  flags.value("--engine", "ENGINE", set_engine, "whyslow, or callgrind");
  flags.suggest({"whyslow", "callgrind"});
  flags.toggle("--debuginfod", debuginfod_, "Fetch missing debug information from DEBUGINFOD_URLS");
}

config::Settings MeasureFlags::settings() const {
  if (real_random_ && settings_.seed) throw input_error("--seed and --real-random contradict each other", "Give one.");
  if (debuginfod_) ::setenv("WHYSLOW_DEBUGINFOD", "1", 1);
  config::Settings settings = settings_;
  if (markers_) settings.markers = true;
  if (real_random_) settings.real_random = true;
  settings.count_options();  // Refuses a malformed probe before anything is built.
  if (settings.frequency) measure::check_frequency(*settings.frequency);
  if (settings.call_graph) measure::parse_call_graph(*settings.call_graph);
  return settings;
}

}  // namespace whyslow::cli

#include "config/read_keys.h"

#include <fmt/core.h>

#include "base/numbers.h"
#include "base/text.h"
#include "measure/sample/perf_record.h"
#include "profile/events.h"

namespace whyslow::config {
namespace {

void check_seconds(const std::string& text) {
  if (!parse_seconds(text))
    throw input_error(fmt::format("`{}` is not a time", text), R"(Write seconds, or "90s", "5m".)");
}

// A bare 0.2 might be a fraction or a percentage, so the sign is required.
double read_percent(Section& section, std::string_view key) {
  const auto check = [](const std::string& text) {
    if (parse_percent(text) && (trim(text).ends_with('%') || *parse_percent(text) == 0)) return;
    throw input_error(fmt::format("`{}` is not a percentage", text),
                      R"(Write it as a string with a point and the sign: "0.2%".)");
  };
  const auto text = section.scalar(key, check);
  return text ? *parse_percent(*text) : 0;
}

}  // namespace

void check_not_blank(const std::string& text) {
  if (trim(text).empty()) throw input_error("the value is empty", "Give one, or leave the key out.");
}

void check_inside_project(const std::string& text) {
  check_not_blank(text);
  if (sys::Path(text).is_relative()) return;
  throw input_error("the path is absolute", "Give it relative to whyslow.toml, so that each side has its own.");
}

std::optional<double> read_seconds(Section& section, std::string_view key) {
  const auto text = section.scalar(key, check_seconds);
  return text ? parse_seconds(*text) : std::nullopt;
}

sys::Environment read_environment(Section& section) {
  sys::Environment env;
  if (auto variables = section.table("env")) {
    for (const std::string& name : variables->keys())
      env[name] = *variables->scalar(name, [&](const std::string&) { check_variable_name(name); });
  }
  return env;
}

Settings read_settings(Section& section, bool is_role) {
  Settings settings;
  if (is_role && section.holds_flag("measure")) {
    if (!*section.flag("measure")) settings.measures.emplace();
  } else if (const auto names = section.texts("measure", parse_measure)) {
    if (names->empty() && !is_role) throw section.error("measure", "`measure` is empty", "Name at least one measure.");
    settings.measures.emplace();
    for (const std::string& name : *names) settings.measures->insert(parse_measure(name));
  }
  settings.region = section.text("region");
  settings.markers = section.flag("markers");
  settings.seed = section.number("seed");
  settings.real_random = section.flag("real_random");
  settings.timeout = read_seconds(section, "timeout");
  if (!is_role) {
    settings.time_budget = read_seconds(section, "time_budget");
    settings.warmup = section.number("warmup");
  }
  settings.cpu = section.number("cpu");
  settings.frequency = section.number("frequency");
  if (settings.frequency)
    section.scalar("frequency", [&](const std::string&) { measure::check_frequency(*settings.frequency); });
  settings.call_graph = section.text("call_graph", measure::parse_call_graph);
  settings.max_stacks = section.number("max_stacks");
  settings.env = read_environment(section);
  const std::vector<std::string> none;
  settings.pass_env = section.texts("pass_env", check_variable_name).value_or(none);
  settings.probes = section.texts("probes", measure::parse_probe).value_or(none);
  settings.allocators = section.texts("allocators", measure::parse_allocator).value_or(none);
  return settings;
}

void read_limits(Section& section, const std::vector<std::string>& probes, const std::string& file, Limits& limits) {
  constexpr auto kWritten = results::LimitOrigin::kWritten;
  if (!section.holds_table("limit")) {
    if (section.scalar("limit"))
      limits[std::string(profile::events::kInstructions)] = {read_percent(section, "limit"), 0, file, kWritten};
    return;
  }
  Section table = *section.table("limit");
  for (const std::string& event : limitable_events(probes)) {
    if (table.holds_table(event)) {
      Section parts = *table.table(event);
      limits[event] = {read_percent(parts, "relative"), static_cast<int64_t>(parts.number("absolute").value_or(0)),
                       file, kWritten};
      parts.refuse_unknown_keys();
    } else if (table.scalar(event)) {
      limits[event] = {read_percent(table, event), 0, file, kWritten};
    }
  }
  table.refuse_unknown_keys();
}

}  // namespace whyslow::config

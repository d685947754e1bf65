#include "config/read_keys.h"

#include <fmt/core.h>

#include "base/numbers.h"
#include "base/text.h"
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

// Puts the value of one key, if it is there, into a member of the settings.
struct KeyReader {
  Section& section;
  const Setting& setting;
  Level level;

  void operator()(std::optional<Measures>& measures) const {
    if (level == Level::kRole && section.holds_flag(setting.key)) {
      if (!*section.flag(setting.key)) measures.emplace();
    } else if (const auto names = section.texts(setting.key, parse_measure)) {
      if (names->empty() && level != Level::kRole)
        throw section.error(setting.key, "`measure` is empty", "Name at least one measure.");
      measures.emplace();
      for (const std::string& name : *names) measures->insert(parse_measure(name));
    }
  }
  void operator()(std::optional<std::string>& text) const { text = section.text(setting.key, setting.check); }
  void operator()(std::optional<bool>& is_on) const { is_on = section.flag(setting.key); }
  void operator()(std::optional<uint64_t>& number) const {
    number = section.number(setting.key);
    if (number) section.scalar(setting.key, setting.check);
  }
  void operator()(std::optional<double>& seconds) const { seconds = read_seconds(section, setting.key); }
  void operator()(Processor& processor) const {
    section.scalars(setting.key, [&processor](const std::string& text) { processor.take(text); });
  }
  void operator()(sys::Environment& env) const { env = read_environment(section); }
  void operator()(std::vector<std::string>& list) const {
    list = section.texts(setting.key, setting.check).value_or(list);
  }
};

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

Settings read_settings(Section& section, Level level) {
  Settings settings;
  for (const Setting& setting : setting_table()) {
    if (setting.level == Level::kRole || level == Level::kBenchmark)
      std::visit([&](auto member) { KeyReader{section, setting, level}(settings.*member); }, setting.member);
  }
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

#include "config/config.h"

#include <algorithm>

#include "config/setting_table.h"
#include "profile/events.h"

namespace whyslow::config {

std::vector<std::string> limitable_events(const std::vector<std::string>& probes) {
  std::vector<std::string> events;
  for (const auto& facts : profile::events::all()) events.emplace_back(facts.name);
  for (const std::string& probe : probes) events.push_back(measure::parse_probe(probe).function);
  return events;
}

const Role* Benchmark::find_role(std::string_view role) const {
  const auto found = std::ranges::find(roles, role, &Role::name);
  return found == roles.end() ? nullptr : &*found;
}

Measures Benchmark::measures() const {
  Measures all;
  for (const Role& role : roles) all.merge(role.settings.measures.value_or(Measures()));
  return all;
}

std::vector<std::string> differences(const Benchmark& a, const Benchmark& b) {
  std::vector<std::string> keys;
  std::string prefix;
  const auto check = [&](const std::string& key, const auto& ours, const auto& theirs) {
    if (ours != theirs) keys.push_back(prefix + key);
  };
  check("roles", a.roles.size(), b.roles.size());
  for (const Role& ours : a.roles) {
    const Role* theirs = b.find_role(ours.name);
    if (theirs == nullptr) continue;
    prefix = ours.name.empty() ? "" : ours.name + ".";

    check("run", ours.run, theirs->run);
    check("cwd", ours.cwd, theirs->cwd);
    check("stdin", ours.input, theirs->input);
    check("ready", ours.ready, theirs->ready);
    check("stop", ours.stop, theirs->stop);
    for (const Setting& setting : setting_table()) {
      if (setting.effect != Effect::kNone)
        check(setting.key, setting.flags_for(ours.settings), setting.flags_for(theirs->settings));
    }
  }
  prefix.clear();
  check("link", a.linked, b.linked);
  check("build", a.build, b.build);
  check("setup", a.setup, b.setup);
  check("check", a.check, b.check);
  check("teardown", a.teardown, b.teardown);
  check("discover", a.discover, b.discover);
  check("harness", a.harness, b.harness);
  return keys;
}

const Benchmark* Config::find(std::string_view benchmark) const {
  const auto found = std::ranges::find(benchmarks, benchmark, &Benchmark::name);
  return found == benchmarks.end() ? nullptr : &*found;
}

}  // namespace whyslow::config

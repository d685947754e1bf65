#include "commands/history/fingerprint.h"

#include <fmt/core.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <set>

#include "base/text.h"
#include "config/load.h"
#include "profile/metadata.h"
#include "run/record.h"
#include "sys/process.h"
#include "sys/processor.h"

namespace whyslow::commands {
namespace {

using Facts = std::map<std::string, std::string>;

utsname this_host() {
  utsname host{};
  ::uname(&host);
  return host;
}

// Without the patch level, and without the kernel: hosted runners change both every week.
std::string system_name() {
  const std::string text = sys::read_file_if_present("/etc/os-release").value_or("");
  std::map<std::string_view, std::string> fields;
  for (const std::string_view line : split_lines(text)) {
    const size_t equals = line.find('=');
    fields[line.substr(0, equals)] = replace_all(line.substr(equals + 1), "\"", "");
  }
  return std::string(trim(fmt::format("{} {} {}", fields["ID"], fields["VERSION_ID"], this_host().machine)));
}

Facts hardware(const std::string& name, std::optional<measure::CpuLevel> level = {}) {
  if (!name.empty()) return {{"name", name}};
  std::array<char, 64> libc{};
  ::confstr(_CS_GNU_LIBC_VERSION, libc.data(), libc.size());
  Facts facts{{"system", system_name()}, {"libc", libc.data()}};
  if (!level)
    facts.insert({{"cpu", sys::cpu_model()}, {"processors", std::to_string(::sysconf(_SC_NPROCESSORS_ONLN))}});
  return facts;
}

// Asked in /, because a compiler that the project pins is part of the commit.
std::string compiler_version(const std::string& command) {
  std::vector<std::string> words = sys::command_words(command);
  if (words.empty() || !sys::find_program(words[0])) return {};
  words.emplace_back("--version");
  sys::Environment env = sys::own_environment();
  env["LC_ALL"] = "C";
  const sys::Captured answer = sys::capture({.argv = words, .cwd = "/", .env = env});
  return answer.status.succeeded() ? answer.output.substr(0, answer.output.find('\n')) : "";
}

void add_toolchain(Facts& facts) {
  for (const auto& [program, variable] :
       {std::pair("cc", "CC"), std::pair("c++", "CXX"), std::pair("clang", ""), std::pair("rustc", "RUSTC")}) {
    const std::string chosen = sys::environment_variable(variable);
    facts[program] = compiler_version(trim(chosen).empty() ? program : chosen);
  }
  for (const char* variable : {"CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "RUSTFLAGS"})
    facts[variable] = sys::environment_variable(variable);
}

void add_engine(Facts& facts, const measure::Engine* wanted) {
  try {
    const measure::Engine& engine = measure::choose_engine(wanted);
    facts["engine"] = engine.identity();
    facts[profile::metadata::kCounting] = engine.counting_rules();
  } catch (const Error&) {
    facts["engine"] = results::kNoEngine;  // Time can be measured without one.
  }
}

results::Machine machine_from(Facts facts) {
  std::erase_if(facts, [](const auto& fact) { return fact.second.empty(); });
  for (auto& [name, value] : facts) value = printable(value);
  return {std::move(facts)};
}

}  // namespace

suite::Request with_shared_cpu_level(suite::Request request) {
  if (request.settings.cpu.level) return request;
  std::set<std::optional<measure::CpuLevel>> levels;
  try {
    const auto file = request.config_file.empty() ? config::find_config_file(".") : sys::Path(request.config_file);
    for (const config::Benchmark& benchmark :
         file ? config::load_config(*file).benchmarks : std::vector<config::Benchmark>()) {
      for (const config::Role& role : benchmark.roles) levels.insert(role.settings.cpu.level);
    }
  } catch (const Error&) {
    return request;  // Whatever goes on to use the file says what is wrong with it.
  }
  if (levels.size() == 1) request.settings.cpu.level = *levels.begin();
  return request;
}

results::Machine this_machine(const suite::Request& request, const std::string& name) {
  const config::Settings settings = with_shared_cpu_level(request).settings;
  Facts facts = hardware(name, settings.cpu.level);
  add_toolchain(facts);
  add_engine(facts, request.engine);
  // Even machines that have been given one name run other code if these differ.
  if (!settings.cpu.level) facts["features"] = sys::cpu_features();
  facts["options"] = shell_join(settings.as_flags(config::Effect::kMovesCounts));
  return machine_from(std::move(facts));
}

results::Machine machine_behind(const formats::ResultFile& file, const std::string& name) {
  const auto stated = [&](const char* key) { return file.machine.contains(key) ? file.machine.at(key) : ""; };
  const std::string host = stated("host_name");
  const bool is_elsewhere = name.empty() && !host.empty() && host != this_host().nodename;
  Facts facts = is_elsewhere ? Facts{{"name", host}, {"processors", stated("num_cpus")}} : hardware(name);
  if (name.empty() && !is_elsewhere) add_toolchain(facts);
  facts["engine"] = file.format;
  return machine_from(std::move(facts));
}

bool is_called(const results::Machine& machine, const std::string& name) {
  return machine.id().starts_with(name) || (machine.facts.contains("name") && machine.facts.at("name") == name);
}

}  // namespace whyslow::commands

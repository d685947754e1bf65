#include "run/harness/criterion_cases.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/json.h"
#include "base/text.h"
#include "config/filters.h"
#include "config/placeholders.h"
#include "run/harness/cargo_tree.h"
#include "run/process_runner.h"

namespace whyslow::run {
namespace {

// A list shows only the start of a long name, and numbers those that then look alike. Only a timed run tells the rest.
void complete_names(std::vector<Case>& cases, const ProcessRunner& processes, checkout::ShellStep step) {
  std::set<std::string> alike;
  for (const Case& one : cases) {
    std::string first;
    if (RE2::FullMatch(one.id, R"((.+) #\d+)", &first) &&
        (first.ends_with("...") || std::ranges::find(cases, first, &Case::id) != cases.end()))
      alike.insert(first);
  }
  std::map<std::string, std::string> full_names;
  for (const std::string& first : alike) {
    const sys::TemporaryFolder home;
    step.env[kCriterionHome] = home.path();
    step.command = fmt::format("{} {} {}", trim(cases.front().run), shell_join(criterion_timing_flags("1", "1")),
                               shell_quote(criterion_filter(first)));
    processes.run_step(step);
    std::set<std::string> seen;
    for (const std::string& text : saved_by_criterion(home.path(), "benchmark.json")) {
      JsonDocument document;
      const JsonValue saved = document.try_parse(text);
      const std::string& name = full_names[saved["title"].string()] = saved["full_id"].string();
      if (seen.insert(name).second) continue;
      throw measurement_error(fmt::format("two cases of one Criterion program are named `{}`", name),
                              "Rename one: Criterion cannot run them apart.");
    }
  }
  for (Case& one : cases) {
    if (const auto full = full_names.find(one.id); full != full_names.end()) one.name = one.id = full->second;
  }
}

// `program` has all that the cases share.
std::vector<Case> cases_of_program(const ProcessRunner& processes, checkout::ShellStep step, Case program,
                                   const std::string& filter) {
  step.command = std::string(trim(program.run)) + " --bench --list" + filter;
  step.env.insert(program.env.begin(), program.env.end());
  step.env.try_emplace(kCriterionHome, "target/criterion");
  if (!program.cwd.empty()) step.cwd = step.env["CARGO_MANIFEST_DIR"] = program.cwd;
  const std::string listing = processes.output_of_step(step);
  std::vector<Case> found;
  for (const std::string_view line : split_lines(listing)) {
    if (!RE2::FullMatch(std::string(line), "(.+): bench(?:mark)?", &program.id)) continue;
    program.name = program.id;
    found.push_back(program);
  }
  complete_names(found, processes, step);
  return found;
}

// Another harness might take --list for a filter, and run.
void keep_criterion_programs(std::vector<CargoTarget>& programs) {
  std::erase_if(programs, [](const CargoTarget& program) {
    return program.kind != "bench" || !contains(sys::read_file(program.executable), kCriterionHome);
  });
  std::ranges::sort(programs, {}, [](const CargoTarget& target) { return std::tie(target.package, target.name); });
}

std::vector<CargoTarget> build_programs(const ProcessRunner& processes, checkout::ShellStep build) {
  build.what = "build";
  build.key = "run";
  build.failure = ErrorCode::kBuildFailed;
  build.command = replace_all(build.command, " --no-run", "") + " --no-run --message-format=json-render-diagnostics";
  // Symbols find the timer, and debug information gives lines.
  build.env.insert({{"CARGO_PROFILE_BENCH_DEBUG", "true"}, {"CARGO_PROFILE_BENCH_STRIP", "false"}});
  // A folder from Cargo's configuration might be the other side's too, and both would then run one program.
  build.env["CARGO_TARGET_DIR"] = build.cwd / "target";
  build.timeout.reset();
  std::vector<CargoTarget> programs = built_executables(processes.output_of_step(build));
  keep_criterion_programs(programs);
  return programs;
}

std::vector<CargoTarget> programs_built_before(const checkout::ShellStep& step) {
  std::vector<std::string> wanted;
  re2::StringPiece rest(step.command);
  for (std::string name; RE2::FindAndConsume(&rest, R"(--bench[= ]+['"]?([^\s'"]+))", &name);)
    wanted.push_back(replace_all(name, "-", "_"));
  std::vector<CargoTarget> programs = executables_in_tree(step.cwd);
  std::erase_if(programs, [&](const CargoTarget& program) {
    return !wanted.empty() &&
           std::ranges::none_of(wanted, [&](const std::string& name) { return glob_matches(name, program.name); });
  });
  keep_criterion_programs(programs);
  if (programs.empty()) {
    throw measurement_error(
        fmt::format("Cargo is not on the PATH, and {} holds no built Criterion program", step.cwd.string()),
        "Install Cargo, or build the tree with `cargo bench --no-run` and keep its target/release/deps.");
  }
  const auto twin = std::ranges::adjacent_find(
      programs, {}, [](const CargoTarget& target) { return std::tie(target.package, target.name); });
  if (twin == programs.end()) return programs;
  throw measurement_error(
      fmt::format("{} and {} are two builds of one benchmark, and without Cargo nothing tells which is current",
                  twin->executable.string(), std::next(twin)->executable.filename().string()),
      "Remove the stale one, or build in an empty target folder.");
}

bool has_cargo(const std::string& cargo, const checkout::ShellStep& step, const ProcessRunner& processes) {
  // The command may find it in a way of its own.
  if (cargo != "cargo" || contains(step.command, "PATH=") || RE2::PartialMatch(step.command, "[;&\n]")) return true;
  checkout::ShellStep ask = step;
  ask.command = "command -v cargo || true";
  return !processes.output_of_step(ask).empty();
}

}  // namespace

std::string criterion_filter(const std::string& id) {
  constexpr size_t kLongestTitle = 100;
  if (id.size() < kLongestTitle || !id.ends_with("...")) return config::exact_pattern(id);
  const std::string pattern = config::exact_pattern(id.substr(0, id.size() - 3));
  return pattern.substr(0, pattern.size() - 1);
}

std::vector<std::string> criterion_timing_flags(const std::string& warm_up, const std::string& seconds) {
  return {"--bench",       "--noplot", "--warm-up-time", warm_up, "--measurement-time", seconds,
          "--sample-size", "10",       "--nresamples",   "1001"};
}

std::vector<std::string> saved_by_criterion(const sys::Path& home, const std::string& name) {
  std::vector<std::string> texts;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(home)) {
    if (entry.path().string().ends_with("/new/" + name)) texts.push_back(sys::read_file(entry.path()));
  }
  return texts;
}

std::vector<Case> criterion_cases(const checkout::ShellStep& step, const ProcessRunner& processes) {
  std::string cargo;
  if (!RE2::PartialMatch(step.command, R"((\S*\bcargo)\s(?:.*\s)?bench\b)", &cargo))
    return cases_of_program(processes, step, {.run = step.command}, "");
  // What follows `--` is for the programs, as with Cargo itself.
  const std::string command(trim(step.command));
  const size_t dashes = command.find(" -- ");
  const std::string filter = dashes == std::string::npos ? "" : command.substr(dashes + 3);
  checkout::ShellStep build = step;
  build.command = command.substr(0, dashes);
  const std::vector<CargoTarget> programs =
      has_cargo(cargo, build, processes) ? build_programs(processes, build) : programs_built_before(build);

  std::vector<Case> found;
  std::vector<std::string> owners;
  std::map<std::string, int> uses;
  const sys::Environment env = cargo_environment(step.cwd);
  for (const CargoTarget& program : programs) {
    const bool is_unique = std::ranges::count(programs, program.name, &CargoTarget::name) == 1;
    const Case shared{.run = config::quoted_word(program.executable.string()), .cwd = program.package, .env = env};
    for (Case& one : cases_of_program(processes, step, shared, filter)) {
      ++uses[one.id];
      found.push_back(std::move(one));
      const sys::Path package = program.package.lexically_relative(step.cwd);
      owners.push_back(is_unique ? program.name : (package / program.name).lexically_normal().string());
    }
  }
  for (size_t i = 0; i < found.size(); ++i) {
    if (uses[found[i].id] > 1) found[i].name = owners[i] + "/" + found[i].id;
  }
  return found;
}

}  // namespace whyslow::run

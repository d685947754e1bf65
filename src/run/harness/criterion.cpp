#include <re2/re2.h>

#include <algorithm>

#include "base/text.h"
#include "config/filters.h"
#include "config/placeholders.h"
#include "run/harness/cargo.h"
#include "run/harness/harness.h"
#include "run/process_runner.h"

namespace whyslow::run {
namespace {

// Without it, Criterion runs Cargo to find a folder for its reports.
constexpr const char* kCriterionHome = "CRITERION_HOME";

// A list shows only the start of a long name.
std::string criterion_filter(const std::string& id) {
  constexpr size_t kLongestTitle = 100;
  if (id.size() < kLongestTitle || !id.ends_with("...")) return config::exact_pattern(id);
  const std::string pattern = config::exact_pattern(id.substr(0, id.size() - 3));
  return pattern.substr(0, pattern.size() - 1);
}

std::vector<Case> cases_of_program(const ProcessRunner& processes, checkout::ShellStep step, const std::string& run,
                                   const std::string& cwd, const std::string& filter) {
  step.command = std::string(trim(run)) + " --bench --list" + filter;
  step.env.try_emplace(kCriterionHome, "target/criterion");
  if (!cwd.empty()) step.cwd = step.env["CARGO_MANIFEST_DIR"] = cwd;
  const std::string listing = processes.output_of_step(step);
  std::vector<Case> found;
  for (const std::string_view line : split_lines(listing)) {
    std::string id;
    if (RE2::FullMatch(std::string(line), "(.+): bench(?:mark)?", &id)) found.push_back({id, id, run, cwd});
  }
  return found;
}

// Cargo would set the second, and benchmarks use it to find their data.
void set_criterion_variables(config::Role& role, const std::string& home) {
  role.settings.env[kCriterionHome] = home;
  if (sys::Path(role.cwd).is_absolute()) role.settings.env.try_emplace("CARGO_MANIFEST_DIR", role.cwd);
}

class Criterion : public Harness {
 public:
  std::vector<Case> cases(checkout::ShellStep step, const ProcessRunner& processes) const override {
    if (!RE2::PartialMatch(step.command, R"(\bcargo\s(.*\s)?bench\b)"))
      return cases_of_program(processes, step, step.command, "", "");
    checkout::ShellStep build = step;
    build.what = "build";
    build.key = "run";
    build.failure = ErrorCode::kBuildFailed;
    // What follows `--` is for the programs, as with Cargo itself.
    const std::string command(trim(step.command));
    const size_t dashes = command.find(" -- ");
    const std::string filter = dashes == std::string::npos ? "" : command.substr(dashes + 3);
    build.command =
        replace_all(command.substr(0, dashes), " --no-run", "") + " --no-run --message-format=json-render-diagnostics";
    // Symbols find the timer, and debug information gives lines.
    build.env.insert({{"CARGO_PROFILE_BENCH_DEBUG", "true"}, {"CARGO_PROFILE_BENCH_STRIP", "false"}});
    // A folder from Cargo's configuration might be the other side's too, and both would then run one program.
    build.env["CARGO_TARGET_DIR"] = step.cwd / "target";
    build.timeout.reset();
    std::vector<CargoTarget> programs = built_executables(processes.output_of_step(build));
    std::ranges::sort(programs, {}, [](const CargoTarget& target) { return std::tie(target.package, target.name); });

    std::vector<Case> found;
    std::vector<std::string> owners;
    std::map<std::string, int> uses;
    for (const CargoTarget& program : programs) {
      // Another harness might take --list for a filter, and run.
      if (program.kind != "bench" || !contains(sys::read_file(program.executable), kCriterionHome)) continue;
      const bool is_unique = std::ranges::count(programs, program.name, &CargoTarget::name) == 1;
      for (Case& one : cases_of_program(processes, step, config::quoted_word(program.executable.string()),
                                        program.package, filter)) {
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

  // Its test mode runs one iteration.
  void prepare_count(config::Role& role, const std::string& id) const override {
    add_arguments(role, {"--test", criterion_filter(id)});
    set_criterion_variables(role, "target/criterion");
  }

  measure::HarnessTimer timer() const override {
    return {.resumes = "<criterion::measurement::WallTime as criterion::measurement::Measurement>::start",
            .pauses = "<criterion::measurement::WallTime as criterion::measurement::Measurement>::end"};
  }

  // As the two schemes of mangling spell it.
  std::vector<std::string> regions(const std::string& /*id*/) const override {
    return {"criterion::bencher::*Bencher*::iter*", "<criterion::bencher::*Bencher*>::iter*"};
  }

  // Older releases take whole seconds only.
  void prepare_timing(config::Role& role, const std::string& id, const sys::Path& scratch,
                      Effort effort) const override {
    const char* seconds = effort == Effort::kBrief ? "0.05" : "1";
    add_arguments(role, {"--bench", "--noplot", "--warm-up-time", seconds, "--measurement-time", seconds,
                         "--sample-size", "10", "--nresamples", "1001", criterion_filter(id)});
    set_criterion_variables(role, scratch);
  }

  std::map<std::string_view, double> times(const sys::Path& log, const sys::Path& scratch) const override {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(scratch)) {
      if (!entry.path().string().ends_with("/new/sample.json")) continue;
      if (const auto mean = criterion_mean(sys::read_file(entry.path()))) return {{profile::events::kTime, *mean}};
    }
    throw measurement_error("Criterion saved no sample", "Do not set its output directory in the code.",
                            sys::tail_of_file(log));
  }

  void check_log(const sys::Path& /*log*/) const override {}
};

}  // namespace

const Harness& criterion() {
  static const Criterion kHarness;
  return kHarness;
}

}  // namespace whyslow::run

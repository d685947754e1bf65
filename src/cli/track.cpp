#include "commands/history/track.h"

#include <fmt/core.h>

#include "base/commit_id.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/suite_flags.h"
#include "commands/history/bisect.h"

namespace whyslow::cli {
namespace {

// What `track` and `bisect` share.
class StoringCommand : public Command {
 public:
  void declare(Flags& flags) override {
    declare_location_and_machine(flags, location_);
    flags.number("--keep-profiles", kept_profiles_, "How many commits keep their profiles (default 200)");
    suite_flags_.declare(flags);
    output_.declare(flags);
  }

  Status run() override {
    suite_flags_.apply_to(request_);
    location_.config_file = request_.config_file;
    output_.check();
    sys::catch_interrupts();
    return run_in(commands::locate_history(location_),
                  std::min<uint64_t>(kept_profiles_.value_or(store::kKeptProfiles), INT32_MAX));
  }

 protected:
  virtual Status run_in(const commands::HistoryLocation& location, size_t kept_profiles) = 0;

  std::vector<std::string> operands_;
  suite::Request request_;
  Output output_;

 private:
  commands::LocationOptions location_;
  std::optional<uint64_t> kept_profiles_;
  SuiteFlags suite_flags_;
};

class Track : public StoringCommand {
 public:
  void declare(Flags& flags) override {
    flags.operands("[REV | A..B]", operands_, 0, 1,
                   "REV defaults to HEAD. A..B is the first-parent commits after A, up to B.");
    flags.list("--from", "FILE", options_.files, "Take results from Google Benchmark, hyperfine, Criterion or CSV");
    flags.toggle("--force", options_.force, "Measure commits that are stored, too");
    declare_selection(flags, request_);
    StoringCommand::declare(flags);
  }

 private:
  Status run_in(const commands::HistoryLocation& location, size_t kept_profiles) override {
    if (!operands_.empty()) options_.revisions = operands_[0];
    options_.kept_profiles = kept_profiles;
    const results::Tracking tracked = commands::track(location, options_, request_);
    print_warnings(tracked.warnings);
    bool failed = !tracked.skipped.empty();
    for (const results::Tracking::Entry& entry : tracked.commits) {
      if (entry.already_stored || entry.run.failures.empty()) continue;
      // In a range, the first failure is mostly that of the next ones too.
      if (std::exchange(failed, true)) continue;
      const auto& [benchmark, failure, in_build] = entry.run.failures[0];
      print_error(measurement_error(fmt::format("at {}, {}{}", shortest_id(entry.run.commit->hash),
                                                in_build ? "" : benchmark + ": ", failure.cause),
                                    failure.remedy, failure.detail));
    }
    output_.write(tracked);
    return failed ? Status::kNotMeasured : Status::kOk;
  }

  commands::TrackOptions options_;
};

class Bisect : public StoringCommand {
 public:
  void declare(Flags& flags) override {
    flags.operands("BENCHMARK GOOD BAD", operands_, 3, 3,
                   "GOOD is an ancestor of BAD. BENCHMARK may name a role: handshake/server.");
    flags.text("--event", "EVENT", event_, "What to follow (default: the first that regressed)");
    flags.toggle("--annotate", request_.annotate, "Also show the source, with the costs beside each line");
    StoringCommand::declare(flags);
  }

 private:
  Status run_in(const commands::HistoryLocation& location, size_t kept_profiles) override {
    const results::Bisection found =
        commands::bisect(location, {operands_[0], operands_[1], operands_[2], event_, kept_profiles}, request_);
    print_warnings(found.warnings);
    output_.write(found);
    return Status::kOk;
  }

  std::string event_;
};

}  // namespace

std::unique_ptr<Command> track_command() { return std::make_unique<Track>(); }
std::unique_ptr<Command> bisect_command() { return std::make_unique<Bisect>(); }

}  // namespace whyslow::cli

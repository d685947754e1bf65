#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "profile/builder.h"

namespace whyslow::formats {

// By perf's name for it. Such an event is in nanoseconds.
inline bool is_clock_event(std::string_view name) {
  return name.starts_with("cpu-clock") || name.starts_with("task-clock");
}

struct TakenSample {
  std::optional<int64_t> time;  // In nanoseconds. Without one, the sample is not in the timeline.
  profile::ThreadId thread;     // May be unset, likewise.
  profile::EventId event;       // Unset if the file does not say what was sampled.
  int64_t samples = 1;
  std::optional<int64_t> period;  // Of all `samples` together. Without it each counts as 1.
  profile::StackId stack;         // Never unset.
  profile::LocationId location;   // In the stack's last function, where known.
  profile::LabelSetId labels;     // From SampleSink::labels_of(); unset for just the thread's.
};

// The bookkeeping that all readers of sampled profiles share: the event `samples`, periods, lines, the labels
// process, thread, pid and tid, and the timeline. The builder must have no events yet, and outlive this.
class SampleSink {
 public:
  explicit SampleSink(profile::Builder& builder);

  // By perf's name for it. On a hybrid CPU, the kinds of core also add up in an event that is named without them.
  profile::EventId event(std::string_view name);
  // A new one at each call. Names may be empty.
  profile::ThreadId add_thread(int64_t pid, int64_t tid, std::string_view name, std::string_view process_name);
  // For later samples' labels; the timeline keeps the last names.
  void rename(profile::ThreadId thread, std::string_view name, std::string_view process_name);
  // The thread's labels and `more`, whose keys win.
  profile::LabelSetId labels_of(profile::ThreadId thread, std::vector<profile::Label> more);

  void add(const TakenSample& sample);
  int64_t count() const { return builder_.peek().totals[samples_]; }
  // Sets the periods, and makes the first event that has samples the default.
  void finish();

 private:
  struct Tally {
    profile::EventId sum_of_cores;
    double squares = 0;
    bool exact = true;  // Every occurrence was recorded.
  };

  profile::EventId add_event(std::string_view name);
  void tally(profile::EventId event, const TakenSample& sample, int64_t cost);

  profile::Builder& builder_;
  profile::EventId samples_;
  IdVector<profile::EventId, Tally> tallies_;
  IdVector<profile::ThreadId, profile::LabelSetId> thread_labels_;
  std::vector<int64_t> costs_;
  bool exact_ = true;
};

}  // namespace whyslow::formats

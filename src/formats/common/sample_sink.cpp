#include "formats/common/sample_sink.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "formats/common/limits.h"
#include "profile/events.h"

namespace whyslow::formats {
namespace {

// "cycles:u" for "cpu_atom/cycles/u" and "cpu_atom/cycles:u/". Empty for an event of no particular kind of core.
std::string without_kind_of_core(std::string_view name) {
  for (const std::string_view kind : {"cpu_core/", "cpu_atom/", "cpu_lowpower/"}) {
    const size_t end = name.rfind('/');
    if (!name.starts_with(kind) || end <= kind.size()) continue;
    std::string_view modifiers = name.substr(end + 1);
    if (modifiers.starts_with(':')) modifiers.remove_prefix(1);
    return fmt::format("{}{}{}", name.substr(kind.size(), end - kind.size()), modifiers.empty() ? "" : ":", modifiers);
  }
  return {};
}

}  // namespace

SampleSink::SampleSink(profile::Builder& builder) : builder_(builder) {
  samples_ = add_event(profile::events::kSamples);
}

profile::EventId SampleSink::add_event(std::string_view name) {
  const profile::EventId id = builder_.event(name, is_clock_event(name) ? "nanoseconds" : "count");
  if (id.index() >= kMaxEvents) {
    throw input_error(fmt::format("the recording has samples of more than {} events", kMaxEvents - 1),
                      "Record fewer events at a time.");
  }
  tallies_.resize(builder_.peek().events.size());
  costs_.resize(tallies_.size());
  return id;
}

profile::EventId SampleSink::event(std::string_view name) {
  const std::string shared = without_kind_of_core(name);
  const profile::EventId sum = shared.empty() ? profile::EventId() : add_event(shared);
  const profile::EventId id = add_event(name);
  tallies_[id].sum_of_cores = sum;
  return id;
}

profile::ThreadId SampleSink::add_thread(int64_t pid, int64_t tid, std::string_view name,
                                         std::string_view process_name) {
  const profile::ThreadId id = builder_.add_thread({.pid = pid, .tid = tid});
  thread_labels_.resize(id.index() + 1);
  rename(id, name, process_name);
  return id;
}

void SampleSink::rename(profile::ThreadId thread, std::string_view name, std::string_view process_name) {
  builder_.thread(thread).name = builder_.string(name);
  builder_.thread(thread).process_name = builder_.string(process_name);
  thread_labels_[thread] = {};
}

profile::LabelSetId SampleSink::labels_of(profile::ThreadId thread, std::vector<profile::Label> more) {
  const auto add_label = [&](std::string_view key, profile::StringId text, int64_t number) {
    const profile::StringId id = builder_.string(key);
    if (std::ranges::find(more, id, &profile::Label::key) == more.end()) more.push_back({id, text, number});
  };
  if (thread) {
    const profile::Thread known = builder_.thread(thread);
    if (known.process_name) add_label("process", known.process_name, 0);
    if (known.name) add_label("thread", known.name, 0);
    add_label("pid", {}, known.pid);
    add_label("tid", {}, known.tid);
  }
  return builder_.labels(std::move(more));
}

void SampleSink::tally(profile::EventId event, const TakenSample& sample, int64_t cost) {
  costs_[event.index()] = cost;
  Tally& sums = tallies_[event];
  const auto size = static_cast<double>(cost);
  sums.squares += size * size / static_cast<double>(std::max<int64_t>(sample.samples, 1));
  sums.exact &= sample.period == sample.samples;
}

void SampleSink::add(const TakenSample& sample) {
  profile::LabelSetId labels = sample.labels;
  if (!labels && sample.thread) {
    if (!thread_labels_[sample.thread]) thread_labels_[sample.thread] = labels_of(sample.thread, {});
    labels = thread_labels_[sample.thread];
  }
  std::ranges::fill(costs_, 0);
  costs_[samples_.index()] = sample.samples;
  profile::EventId shown = samples_;
  if (sample.event && sample.event != samples_) {
    const int64_t cost = sample.period.value_or(sample.samples);
    const profile::EventId sum = tallies_[sample.event].sum_of_cores;
    tally(sample.event, sample, cost);
    if (sum) tally(sum, sample, cost);
    shown = sum ? sum : sample.event;
  }
  exact_ &= shown != samples_ && tallies_[shown].exact;

  builder_.add_sample({sample.stack, labels}, costs_);
  if (sample.location) builder_.add_line(sample.location, costs_);
  if (!sample.time || !sample.thread) return;
  builder_.add_moment(
      {*sample.time, sample.thread, sample.stack, sample.location, shown, sample.samples, costs_[shown.index()]});
}

void SampleSink::finish() {
  profile::EventId first;
  for (const profile::EventId event : tallies_.ids()) {
    const int64_t total = builder_.peek().totals[event];
    if (event == samples_ || total <= 0) continue;
    if (!first) first = event;
    const double period =
        std::min({tallies_[event].squares / static_cast<double>(total), static_cast<double>(total), 0x1p62});
    builder_.set_period(event, tallies_[event].exact ? 0 : std::max<int64_t>(1, std::llround(period)));
  }
  builder_.set_period(samples_, exact_ && first ? 0 : 1);
  builder_.set_default_event(first ? first : samples_);
}

}  // namespace whyslow::formats

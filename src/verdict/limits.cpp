#include "verdict/limits.h"

#include <algorithm>
#include <cmath>

#include "profile/events.h"
#include "results/timing.h"

namespace whyslow::verdict {

namespace events = profile::events;

std::optional<Limit> default_limit(std::string_view event, std::string_view unit) {
  if (event == events::kInstructions) return Limit{0.002, 0, "default"};
  if (event == events::kAllocations || unit == "calls") return Limit{0.001, 2, "default"};
  // One more buffer is no news.
  if (event == events::kAllocatedBytes) return Limit{0.001, int64_t{64} << 10, "default"};
  if (event == events::kPeakBytes || event == results::kMaxRss) return Limit{0.05, int64_t{1} << 20, "default"};
  // Where code and data land moves cache misses, whatever the change was.
  if (event == events::kEstimatedCycles) return Limit{0.01, 0, "default"};
  if (event == results::kTime || event == results::kCpuTime) return Limit{0.01, 0, "default"};
  // Sampled runs are few, and perf disturbs them.
  if (event == events::kSamples) return Limit{0.05, 0, "default"};
  return std::nullopt;
}

std::optional<Limit> choose_limit(std::string_view event, std::string_view unit, const WrittenLimits& written,
                                  const Limit* learnt) {
  if (const auto found = written.find(event); found != written.end()) return found->second;
  return learnt != nullptr ? *learnt : default_limit(event, unit);
}

Limit supporting_time_limit(const WrittenLimits& written, Span span) {
  // Two files take that much longer or shorter to start, steadily, by how the kernel has cached them.
  constexpr int64_t kStartUpNanoseconds = 500'000;
  Limit limit{kLargeChange, span == Span::kProcess ? kStartUpNanoseconds : 0, "default"};
  // Whoever allows half as many instructions again has allowed the time that they take.
  const auto allowed = written.find(events::kInstructions);
  if (allowed == written.end() || allowed->second.relative <= limit.relative) return limit;
  return {allowed->second.relative, limit.absolute, "as for instructions"};
}

Limit supporting_syscall_limit(int64_t instructions) {
  constexpr int64_t kFewest = 20;
  const double worth_a_percent = 0.01 * static_cast<double>(instructions) / price_of(events::kSyscalls);
  return {0.1, std::max(kFewest, static_cast<int64_t>(worth_a_percent)), "default"};
}

Limit on_scale_of_wall_time(Limit cpu_limit, double relative, double wall_nanoseconds) {
  cpu_limit.absolute = std::max<int64_t>(cpu_limit.absolute, std::llround(std::min(relative * wall_nanoseconds, 1e18)));
  return cpu_limit;
}

Limit for_runs_taken_apart(Limit limit) {
  if (limit.origin != results::LimitOrigin::kDefault) return limit;
  return {0.05, limit.absolute, "default for separate runs"};
}

double price_of(std::string_view event) {
  if (event == events::kSyscalls) return 1000;
  if (event == events::kAllocations) return 100;
  return event == events::kAllocatedBytes ? 1.0 / 16 : 0;
}

}  // namespace whyslow::verdict

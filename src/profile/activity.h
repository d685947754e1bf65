#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace whyslow::profile {

// What a thread was doing when a wall-clock sample was taken.
enum class Activity : uint8_t {
  kRunning,     // Its own code, or the kernel on a page fault.
  kSystemCall,  // At work in the kernel.
  kWaiting,     // For a timer, a disk or a lock.
  kBlocked,     // Until another thread or program does something: sends, signals or ends.
};
inline constexpr std::array kActivities{Activity::kRunning, Activity::kSystemCall, Activity::kWaiting,
                                        Activity::kBlocked};

// The values of the label `activity`.
constexpr std::string_view name_of(Activity activity) {
  switch (activity) {
    case Activity::kRunning:
      return "running";
    case Activity::kSystemCall:
      return "system call";
    case Activity::kWaiting:
      return "waiting";
    default:
      return "blocked";
  }
}

// Nanoseconds by activity.
class ActivityTimes {
 public:
  double& operator[](Activity activity) { return times_.at(static_cast<size_t>(activity)); }
  double operator[](Activity activity) const { return times_.at(static_cast<size_t>(activity)); }

 private:
  std::array<double, kActivities.size()> times_{};
};

}  // namespace whyslow::profile

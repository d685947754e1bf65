#pragma once

#include <array>
#include <string_view>

// The names of the events that whyslow measures. Scripts and stored files depend on these spellings.
namespace whyslow::profile::events {

inline constexpr std::string_view kInstructions = "instructions";
inline constexpr std::string_view kSyscalls = "syscalls";
inline constexpr std::string_view kAllocations = "allocations";
inline constexpr std::string_view kAllocatedBytes = "allocated_bytes";
inline constexpr std::string_view kPeakBytes = "peak_bytes";
inline constexpr std::string_view kLeakedBytes = "leaked_bytes";
inline constexpr std::string_view kTemporaryAllocations = "temporary_allocations";
inline constexpr std::string_view kReallocations = "reallocations";
inline constexpr std::string_view kEstimatedCycles = "estimated_cycles";
inline constexpr std::string_view kL1Misses = "l1_misses";
inline constexpr std::string_view kLastLevelMisses = "ll_misses";
// The number of samples, of whatever was sampled.
inline constexpr std::string_view kSamples = "samples";

// Wall time, both as a timed result and in a profile of wall-clock samples.
inline constexpr std::string_view kTime = "time";

inline constexpr std::array kAll{kInstructions,    kSyscalls,    kAllocations,          kAllocatedBytes,
                                 kPeakBytes,       kLeakedBytes, kTemporaryAllocations, kReallocations,
                                 kEstimatedCycles, kL1Misses,    kLastLevelMisses};

// These are recorded at the allocator, and are the fault of whoever called it.
constexpr bool is_allocation(std::string_view event) {
  return event == kAllocations || event == kAllocatedBytes || event == kPeakBytes || event == kLeakedBytes ||
         event == kTemporaryAllocations || event == kReallocations;
}

}  // namespace whyslow::profile::events

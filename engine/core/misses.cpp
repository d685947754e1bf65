#include "core/misses.h"

#include <utility>

#include "core/channel.h"
#include "core/containers.h"
#include "core/flow.h"

namespace engine {
namespace {

// Eight ways of 64-byte lines, the most recently used first.
template <size_t kBytes>
class Cache {
 public:
  bool hits(Addr address) {
    const Addr line = address / 64;
    Addr displaced = line;
    for (Addr& way : sets_[line % sets_.size()]) {
      displaced = std::exchange(way, displaced);
      if (displaced == line) return true;
    }
    return false;
  }

 private:
  std::array<std::array<Addr, 8>, kBytes / 64 / 8> sets_{};
};

// The second is small, so that a working set which outgrows a real second level shows too.
constinit Cache<size_t{32} << 10U> first_level;
constinit Cache<size_t{1} << 20U> last_level;

// Both are indexed by the branch and the way that led to it. They are large, so that branches seldom share an entry.
constinit std::array<uint8_t, size_t{1} << 20U> tendencies{};  // two-bit counters
constinit std::array<Addr, size_t{1} << 16U> last_targets{};
uint16_t recent_branches = 0;

constinit protocol::Misses misses{};

size_t slot_for(Addr site, size_t slots) { return (hash_of(site, recent_branches) >> 32U) % slots; }

}  // namespace

void on_access(Addr address) {
  if (first_level.hits(address)) return;
  misses.first_level += running.counting;
  if (!last_level.hits(address)) misses.last_level += running.counting;
}

void on_branch(Addr site, uint64_t taken) {
  uint8_t& tendency = tendencies[slot_for(site, tendencies.size())];
  if ((tendency >= 2) != (taken != 0)) misses.branches += running.counting;
  if (taken != 0 && tendency < 3) ++tendency;
  if (taken == 0 && tendency > 0) --tendency;
  recent_branches = static_cast<uint16_t>(recent_branches << 1U | taken);
}

void on_indirect_branch(Addr site, Addr target) {
  if (std::exchange(last_targets[slot_for(site, last_targets.size())], target) != target)
    misses.branches += running.counting;
}

void report_misses() {
  if (options.simulates_misses) channel::send(protocol::Message::kMisses, &misses, sizeof misses);
}

void reset_misses() { misses = {}; }

}  // namespace engine

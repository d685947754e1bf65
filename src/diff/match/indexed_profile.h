#pragma once

#include <array>
#include <span>
#include <string_view>

#include "analysis/costs.h"
#include "analysis/tree.h"
#include "base/side.h"
#include "diff/diff.h"
#include "diff/rules.h"

namespace whyslow::diff {

using UnitId = Id<struct UnitTag>;

// A function together with the clones that the compiler made of it.
struct MergedFunction {
  profile::FunctionId function;  // The costliest of them.
  bool out_of_line = false;      // Otherwise it is only ever inlined.
  int64_t self = 0;
  int64_t work = 0;  // The cost that serves as evidence: instructions, where the profile counts them.
  int64_t calls = 0;
  GroupId group;
};

struct Neighbour {
  UnitId unit;
  int64_t inclusive = 0;
};

// One event of one of the two profiles.
class IndexedProfile {
 public:
  IndexedProfile(const profile::Profile& profile, profile::EventId event, Mode mode);

  const profile::Profile& profile() const { return costs.profile(); }
  const profile::Function& function(UnitId unit) const { return profile().functions[units[unit].function]; }
  std::string_view name(UnitId unit) const { return profile().text(function(unit).name); }
  // The name where there is no symbol.
  std::string_view symbol(UnitId unit) const;
  std::string_view file(UnitId unit) const { return profile().text(function(unit).file); }
  std::string_view object(UnitId unit) const { return profile().object_path(units[unit].function); }
  GroupId group_of(profile::FunctionId function) const { return units[unit_of[function]].group; }
  int64_t period() const { return profile().events[costs.event()].period; }
  bool is_sampled() const { return period() > 0; }
  bool counts_calls() const { return !costs.calls().empty(); }

  std::span<const Neighbour> callers(UnitId unit) const { return callers_.of(unit); }
  std::span<const Neighbour> callees(UnitId unit) const { return callees_.of(unit); }

  analysis::Costs costs;
  std::vector<analysis::LineCost> lines;
  IdVector<UnitId, MergedFunction> units;
  IdVector<profile::FunctionId, UnitId> unit_of;

 private:
  enum class Towards { kCallers, kCallees };
  struct Adjacency {
    std::vector<uint32_t> starts;
    std::vector<Neighbour> neighbours;
    std::span<const Neighbour> of(UnitId unit) const {
      return std::span(neighbours).subspan(starts[unit.index()], starts[unit.index() + 1] - starts[unit.index()]);
    }
  };

  void make_units(Mode mode);
  Adjacency link(const std::vector<analysis::Call>& calls, Towards towards) const;

  Adjacency callers_;
  Adjacency callees_;
};

// Everything here treats the two sides alike, so that swapping them only changes signs.
using Sides = BySide<IndexedProfile>;

inline int64_t& on(Side side, analysis::CostPair& cost) { return side == kBase ? cost.base : cost.candidate; }
inline int64_t on(Side side, const analysis::CostPair& cost) { return side == kBase ? cost.base : cost.candidate; }
inline analysis::CostPair only_on(Side side, int64_t cost) {
  return side == kBase ? analysis::CostPair{cost, 0} : analysis::CostPair{0, cost};
}

// Keys are 64-bit hashes of their parts. Among a million functions, two collide once in 30 million diffs.
inline uint64_t key_part(std::string_view text) { return std::hash<std::string_view>()(text); }
inline uint64_t key_part(uint64_t number) { return number; }
template <class... Parts>
uint64_t key_of(const Parts&... parts) {
  return hash_all(key_part(parts)...);
}

}  // namespace whyslow::diff

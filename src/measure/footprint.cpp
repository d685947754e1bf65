#include "measure/footprint.h"

#include <algorithm>
#include <cmath>

#include "base/hash.h"

namespace whyslow::measure {
namespace {

// One new instruction in 10,000 cannot cost a tenth of a function's time, even if it misses every cache.
constexpr double kMostChangeInUntouchedCode = 1e-4;

struct Tally {
  explicit Tally(const Footprint& footprint) : total(static_cast<double>(footprint.generated)) {
    for (const Footprint::Object& object : footprint.objects) {
      for (const Footprint::Piece& piece : object.pieces) {
        for (const auto& [hash, address, count] : piece.instructions) {
          counts[hash] += static_cast<double>(count);
          places.emplace(hash, address);
          total += static_cast<double>(count);
        }
      }
    }
  }

  double count_of(uint64_t hash) const {
    const auto found = counts.find(hash);
    return found == counts.end() ? 0 : found->second;
  }

  HashMap<uint64_t, double> counts;
  HashSet<std::pair<uint64_t, uint64_t>> places;
  double total;
};

struct PieceChange {
  double all = 0;
  double changed = 0;
  double moved = 0;
};

PieceChange change_in(const Footprint::Piece& piece, const Tally& ours, const Tally& theirs) {
  PieceChange change;
  for (const Footprint::Instruction& instruction : piece.instructions) {
    const auto count = static_cast<double>(instruction.count);
    const double here = ours.count_of(instruction.hash);
    const double there = theirs.count_of(instruction.hash);
    change.all += count;
    change.changed += count * std::abs(here - there) / std::max(here, there);
    change.moved += theirs.places.contains({instruction.hash, instruction.address}) ? 0 : count;
  }
  return change;
}

std::vector<uint64_t> sorted_hashes(const Footprint& footprint, uint64_t Footprint::Object::* hash) {
  std::vector<uint64_t> hashes;
  hashes.reserve(footprint.objects.size());
  for (const Footprint::Object& object : footprint.objects) hashes.push_back(object.*hash);
  std::ranges::sort(hashes);
  return hashes;
}

// How often each instruction ran in the files that the two sides do not share. The loader and the C library do a
// little more or less as strings happen to lie, but only what they are told to.
HashMap<uint64_t, int64_t> own_work(const Footprint& ours, const Footprint& theirs) {
  HashMap<uint64_t, int64_t> counts;
  for (const Footprint::Object& object : ours.objects) {
    if (std::ranges::count(theirs.objects, object.image, &Footprint::Object::image) != 0) continue;
    for (const Footprint::Piece& piece : object.pieces) {
      for (const Footprint::Instruction& instruction : piece.instructions)
        counts[instruction.hash] += instruction.count;
    }
  }
  return counts;
}

}  // namespace

void CodeRanges::add(const std::string& file, symbols::Extent range) {
  std::vector<symbols::Extent>& ranges = ranges_[file];
  if (ranges.empty() || ranges.back().end < range.start) ranges.push_back(range);
  ranges.back().end = std::max(ranges.back().end, range.end);
}

bool CodeRanges::contains(const std::string& file, uint64_t address) const {
  const auto found = ranges_.find(file);
  if (found == ranges_.end()) return false;
  const auto after = std::ranges::upper_bound(found->second, address, {}, &symbols::Extent::start);
  return after != found->second.begin() && address < std::prev(after)->end;
}

FootprintDiff compare_footprints(const Footprint& base, const Footprint& candidate) {
  const auto same = [&](uint64_t Footprint::Object::* hash) {
    return base.inputs && base.inputs == candidate.inputs &&
           sorted_hashes(base, hash) == sorted_hashes(candidate, hash);
  };
  FootprintDiff diff;
  diff.identical = same(&Footprint::Object::image) && base.program == candidate.program;
  // What runs outside a scope prepares its data, and is not in the footprint.
  diff.same_work = same(&Footprint::Object::data) && !base.scope && !candidate.scope &&
                   own_work(base, candidate) == own_work(candidate, base);

  const BySide sides{&base, &candidate};
  const BySide tallies{Tally(base), Tally(candidate)};
  double changed = 2 * std::abs(static_cast<double>(candidate.generated - base.generated));
  double moved = 0;
  for (const Side side : kBothSides) {
    for (const Footprint::Object& object : sides[side]->objects) {
      for (const Footprint::Piece& piece : object.pieces) {
        const PieceChange change = change_in(piece, tallies[side], tallies[other(side)]);
        changed += change.changed;
        if (change.changed > kMostChangeInUntouchedCode * change.all || change.moved < change.all / 10) continue;
        moved += change.all;
        diff.moved[side].add(object.path, piece.extent);
      }
    }
  }
  const double total = std::max(tallies[kBase].total + tallies[kCandidate].total, 1.0);
  diff.changed_share = changed / total;
  diff.moved_share = moved / total;
  return diff;
}

}  // namespace whyslow::measure

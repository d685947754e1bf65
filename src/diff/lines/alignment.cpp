#include "diff/lines/alignment.h"

#include <algorithm>

#include "base/hash.h"

namespace whyslow::diff {
namespace {

using Position = BySide<uint32_t>;  // A line's index in each version.
using Versions = BySide<const LineHashes*>;

// The longest run, in the order of both versions, of lines that occur exactly once in each.
std::vector<Position> anchors_between(const Versions& versions, Position start, Position end) {
  struct Occurrences {
    Position count{};
    Position last{};
  };
  HashMap<uint32_t, Occurrences> lines;
  for (const Side side : kBothSides) {
    for (uint32_t at = start[side]; at < end[side]; ++at) {
      Occurrences& line = lines[(*versions[side])[at]];
      ++line.count[side];
      line.last[side] = at;
    }
  }
  constexpr size_t kNoLink = SIZE_MAX;
  std::vector<std::pair<Position, size_t>> links;  // Each with the one before it in its run.
  std::vector<size_t> best_ends;                   // Of the runs of each length.
  for (uint32_t at = start[kBase]; at < end[kBase]; ++at) {
    const Occurrences& line = lines[(*versions[kBase])[at]];
    if (line.count != Position{1, 1}) continue;
    const size_t length = std::ranges::lower_bound(best_ends, line.last[kCandidate], {},
                                                   [&](size_t link) { return links[link].first[kCandidate]; }) -
                          best_ends.begin();
    links.emplace_back(line.last, length == 0 ? kNoLink : best_ends[length - 1]);
    best_ends.resize(std::max(best_ends.size(), length + 1));
    best_ends[length] = links.size() - 1;
  }
  std::vector<Position> anchors;
  for (size_t link = best_ends.empty() ? kNoLink : best_ends.back(); link != kNoLink; link = links[link].second) {
    anchors.push_back(links[link].first);
  }
  std::ranges::reverse(anchors);
  return anchors;
}

// A patience diff, which never pairs one function's braces with another's.
std::vector<Position> common_lines(const Versions& versions, Position sizes) {
  const auto equal = [&](uint32_t base, uint32_t candidate) {
    return (*versions[kBase])[base] == (*versions[kCandidate])[candidate];
  };
  std::vector<Position> common;
  std::vector<std::pair<Position, Position>> gaps{{{0, 0}, sizes}};
  while (!gaps.empty()) {
    auto [start, end] = gaps.back();
    gaps.pop_back();
    while (start[kBase] < end[kBase] && start[kCandidate] < end[kCandidate] && equal(start[kBase], start[kCandidate]))
      common.push_back({start[kBase]++, start[kCandidate]++});
    while (start[kBase] < end[kBase] && start[kCandidate] < end[kCandidate] &&
           equal(end[kBase] - 1, end[kCandidate] - 1))
      common.push_back({--end[kBase], --end[kCandidate]});
    const std::vector<Position> anchors = anchors_between(versions, start, end);
    for (const Position& anchor : anchors) {
      gaps.emplace_back(start, anchor);
      common.push_back(anchor);
      start = {anchor[kBase] + 1, anchor[kCandidate] + 1};
    }
    if (!anchors.empty()) gaps.emplace_back(start, end);
  }
  std::ranges::sort(common);
  return common;
}

}  // namespace

Alignment::Alignment(const LineHashes& base, const LineHashes& candidate, const IsCode& is_code)
    : lines_{std::vector<Line>(base.size(), {.edited = true}), std::vector<Line>(candidate.size(), {.edited = true})} {
  const auto link = [&](Position at, bool edited) {
    lines_[kBase][at[kBase]] = {at[kCandidate] + 1, edited};
    lines_[kCandidate][at[kCandidate]] = {at[kBase] + 1, edited};
  };
  const auto pair_hunk = [&](Position at, Position end) {
    for (;; link({at[kBase]++, at[kCandidate]++}, true)) {
      for (const Side side : kBothSides) {
        while (at[side] < end[side] && !is_code(side, at[side] + 1)) ++at[side];
      }
      if (at[kBase] == end[kBase] || at[kCandidate] == end[kCandidate]) return;
    }
  };
  const Position sizes{static_cast<uint32_t>(base.size()), static_cast<uint32_t>(candidate.size())};
  Position next{};
  for (const Position& same : common_lines({&base, &candidate}, sizes)) {
    pair_hunk(next, same);
    link(same, false);
    next = {same[kBase] + 1, same[kCandidate] + 1};
  }
  pair_hunk(next, sizes);
}

}  // namespace whyslow::diff

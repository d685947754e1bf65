#include "formats/firefox/lanes.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <ranges>
#include <tuple>

#include "base/checked.h"
#include "base/hash.h"
#include "profile/events.h"
#include "profile/timeline.h"

namespace whyslow::formats::firefox {
namespace {

using namespace profile;

// Whether the timeline holds all that was asked for.
bool has_timeline_of(const Profile& profile, const LaneRequest& request) {
  const EventId samples = profile.find_event(events::kSamples);
  if (!samples || profile.timeline.moments.empty()) return false;
  const EventId wanted = request.only_that_event ? request.event : samples;
  int64_t sum = 0;
  for (const Moment& moment : profile.timeline.moments) {
    add_to(sum, wanted == samples ? moment.samples : moment.event == wanted ? moment.cost : 0);
  }
  return sum == profile.totals[wanted];
}

Lanes timed_lanes(const Profile& profile, const LaneRequest& request) {
  const EventId samples = profile.find_event(events::kSamples);
  Lanes result{.weight = request.only_that_event ? request.event : samples, .timed = true};
  const auto is_wanted = [&](const Moment& moment) {
    return result.weight == samples || moment.event == result.weight;
  };

  IdVector<StackId, double> sizes(profile.stacks.size());
  for (const Moment& moment : profile.timeline.moments) sizes[moment.stack] += is_wanted(moment) ? 1 : 0;
  result.pruning = PrunedStacks(profile, sizes, request.most_stacks);

  Timeline thinned;
  const bool too_long = profile.timeline.moments.size() > request.most_samples;
  if (too_long) {
    thinned.moments.reserve(profile.timeline.moments.size());
    for (Moment moment : profile.timeline.moments | std::views::filter(is_wanted)) {
      moment.stack = result.pruning.twin(moment.stack);
      thinned.moments.push_back(moment);
    }
    thin(thinned, request.most_samples);
  }
  result.joined_samples = thinned.thinned || profile.timeline.thinned;

  // Samples of different events do not add up, so each event has lanes of its own.
  HashMap<std::pair<ThreadId, EventId>, size_t> index;
  for (const Moment& moment : too_long ? thinned.moments : profile.timeline.moments) {
    if (!is_wanted(moment)) continue;
    const auto [entry, added] = index.try_emplace({moment.thread, moment.event}, result.lanes.size());
    if (added) {
      const Thread& thread = profile.timeline.threads[moment.thread];
      result.lanes.push_back({.name = std::string(profile.text(thread.name)),
                              .process_name = std::string(profile.text(thread.process_name)),
                              .pid = thread.pid,
                              .tid = thread.tid,
                              .columns = {{samples}}});
      if (moment.event != samples) result.lanes.back().columns.push_back({moment.event});
    }
    Lane& lane = result.lanes[entry->second];
    lane.rows.push_back(
        {moment.time, result.weight == samples ? moment.samples : moment.cost, moment.stack, moment.location});
    lane.columns.front().costs.push_back(moment.samples);
    if (moment.event != samples) lane.columns.back().costs.push_back(moment.cost);
  }
  const auto event_of = [](const Lane& lane) { return lane.columns.back().event; };
  if (std::ranges::adjacent_find(result.lanes, std::not_equal_to(), event_of) != result.lanes.end()) {
    for (Lane& lane : result.lanes) lane.name += fmt::format(" ({})", profile.events[event_of(lane)].name);
  }
  return result;
}

// For each stack, a number that orders it after its parent and before its parent's later children.
IdVector<StackId, uint32_t> tree_order(const Profile& profile) {
  IdVector<StackId, uint32_t> sizes(profile.stacks.size(), 1);
  for (const StackId stack : profile.stacks.ids() | std::views::reverse) {
    if (const StackId parent = profile.stacks[stack].parent) sizes[parent] += sizes[stack];
  }
  IdVector<StackId, uint32_t> order(profile.stacks.size());
  IdVector<StackId, uint32_t> next_child(profile.stacks.size());
  uint32_t next_root = 0;
  for (const StackId stack : profile.stacks.ids()) {
    const StackId parent = profile.stacks[stack].parent;
    uint32_t& next = parent ? next_child[parent] : next_root;
    order[stack] = next;
    next_child[stack] = next + 1;
    next += sizes[stack];
  }
  return order;
}

// The model has a function's cost by stack and by line, but a sample of the viewer has both. So the lines are shared
// out among the stacks, in such a way that each stack and each line keeps its cost exactly.
class CountedLanes {
 public:
  CountedLanes(const Profile& profile, const LaneRequest& request)
      : profile_(profile), request_(request), result_{.weight = request.event} {
    events_.push_back(request.event);
    for (const EventId event : profile.events.ids()) {
      if (!request.only_that_event && event != request.event) events_.push_back(event);
    }
  }

  Lanes make() && {
    prune();
    for (const SampleKey& key : profile_.samples.keys) lane_of_sample_.push_back(lane_for(key.labels));
    for (size_t column = 0; column < events_.size(); ++column) add_event(column);
    const IdVector<StackId, uint32_t> order = tree_order(profile_);
    for (Lane& lane : result_.lanes) sort_rows(lane, order);
    std::erase_if(result_.lanes, [](const Lane& lane) { return lane.rows.empty(); });
    if (result_.lanes.empty()) {
      // Without any cost, the events must still be named.
      Lane& lane = result_.lanes.emplace_back();
      for (const EventId event : events_) lane.columns.push_back({event});
    }
    return std::move(result_);
  }

 private:
  struct StackCost {
    size_t lane;
    StackId stack;
    int64_t cost;
  };
  struct LineCost {
    LocationId location;
    int64_t cost;
  };

  void prune() {
    IdVector<StackId, double> sizes(profile_.stacks.size());
    for (size_t row = 0; row < profile_.samples.size(); ++row) {
      // The least that keeps a stack with cost in the other events alone from being left out.
      constexpr double kTrace = 1e-3;
      double& size = sizes[profile_.samples.keys[row].stack];
      size += static_cast<double>(magnitude(profile_.samples[request_.event][row]));
      if (std::ranges::any_of(events_, [&](EventId event) { return profile_.samples[event][row] != 0; }))
        size += kTrace;
    }
    result_.pruning = PrunedStacks(profile_, sizes, request_.most_stacks);
  }

  size_t lane_for(LabelSetId labels) {
    if (const auto known = lane_of_labels_.find(labels); known != lane_of_labels_.end()) return known->second;
    const auto value = [&](std::string_view key) {
      const Label* label = profile_.find_label(labels, key);
      return label == nullptr ? std::string()
                              : (label->text ? "" : std::string(key) + ' ') + profile_.label_value(*label);
    };
    const std::string process = value("process").empty() ? value("pid") : value("process");
    const int64_t pid = pids_.try_emplace(process, pids_.size() + 1).first->second;
    const auto [entry, added] = lane_of_names_.try_emplace({pid, value("thread")}, result_.lanes.size());
    if (added) {
      const bool first = std::ranges::find(result_.lanes, pid, &Lane::pid) == result_.lanes.end();
      constexpr int64_t kFirstOtherTid = 1'000'000;
      Lane& lane = result_.lanes.emplace_back(
          Lane{value("thread"), process, pid, first ? pid : kFirstOtherTid + static_cast<int64_t>(entry->second)});
      for (const EventId event : events_) lane.columns.push_back({event});
    }
    return lane_of_labels_[labels] = entry->second;
  }

  void add(size_t column, const StackCost& at, LocationId location, int64_t cost) {
    if (cost == 0) return;
    Lane& lane = result_.lanes[at.lane];
    const auto [entry, added] = rows_.try_emplace({at.lane, at.stack, location}, lane.rows.size());
    if (added) {
      lane.rows.push_back({.stack = at.stack, .location = location});
      for (EventColumn& each : lane.columns) each.costs.push_back(0);
    }
    add_to(lane.columns[column].costs[entry->second], cost);
  }

  void add_event(size_t column) {
    const EventId event = events_[column];
    IdVector<FunctionId, std::vector<StackCost>> stacks(profile_.functions.size());
    HashMap<std::pair<size_t, StackId>, size_t> index;
    double total = 0;
    for (size_t row = 0; row < profile_.samples.size(); ++row) {
      const int64_t cost = profile_.samples[event][row];
      if (cost == 0) continue;
      const StackId stack = result_.pruning.twin(profile_.samples.keys[row].stack);
      std::vector<StackCost>& own = stacks[profile_.stacks[stack].function];
      const auto [entry, added] = index.try_emplace({lane_of_sample_[row], stack}, own.size());
      if (added) own.push_back({lane_of_sample_[row], stack, 0});
      add_to(own[entry->second].cost, cost);
      total += static_cast<double>(magnitude(cost));
    }
    IdVector<FunctionId, std::vector<LineCost>> lines(profile_.functions.size());
    for (size_t row = 0; row < profile_.lines.size(); ++row) {
      const LocationId location = profile_.lines.keys[row];
      const int64_t cost = profile_.lines[event][row];
      if (cost != 0) lines[profile_.locations[profile_.outermost(location)].function].push_back({location, cost});
    }
    // Half of the rows may go to sharing in proportion, and only for the event that is seen.
    const double grain = column == 0 ? 2 * total / static_cast<double>(request_.most_samples + 1) : total;
    for (const FunctionId function : stacks.ids()) add_function(column, stacks[function], lines[function], grain);
    if (profile_.unattributed[event] != 0) add(column, {lane_for({}), {}, 0}, {}, profile_.unattributed[event]);
  }

  void add_function(size_t column, std::vector<StackCost>& stacks, std::vector<LineCost>& lines, double grain) {
    int64_t left = 0;
    for (const StackCost& stack : stacks) add_to(left, stack.cost);
    int64_t without_line = left;
    for (const LineCost& line : lines) without_line = checked_sub(without_line, line.cost);
    if (without_line != 0) lines.push_back({{}, without_line});
    if (stacks.size() == 1) {
      for (const LineCost& line : lines) add(column, stacks.front(), line.location, line.cost);
      return;
    }
    const auto is_negative = [](const auto& part) { return part.cost < 0; };
    if (std::ranges::any_of(stacks, is_negative) || std::ranges::any_of(lines, is_negative)) {
      for (const StackCost& stack : stacks) add(column, stack, {}, stack.cost);
      return;
    }
    result_.estimated_lines |= column == 0 && !stacks.empty() && lines.size() > 1;
    std::ranges::stable_sort(stacks, std::greater(), &StackCost::cost);
    std::ranges::stable_sort(lines, {}, &LineCost::cost);
    const double worth_sharing = grain * static_cast<double>(lines.size());
    for (const StackCost& stack : stacks) {
      if (static_cast<double>(stack.cost) >= worth_sharing) {
        share_in_proportion(column, stack, lines, left);
      } else {
        take_from_largest(column, stack, lines);
      }
      left -= stack.cost;
    }
  }

  // `left` is the sum of the lines.
  void share_in_proportion(size_t column, const StackCost& stack, std::vector<LineCost>& lines, int64_t left) {
    __extension__ using Wide = __int128;
    Wide passed = 0;
    int64_t given = 0;
    for (LineCost& line : lines) {
      passed += line.cost;
      const int64_t share = static_cast<int64_t>(passed * stack.cost / left) - given;
      add(column, stack, line.location, share);
      line.cost -= share;
      given += share;
    }
  }

  void take_from_largest(size_t column, const StackCost& stack, std::vector<LineCost>& lines) {
    for (int64_t wanted = stack.cost; wanted > 0;) {
      const int64_t share = std::min(wanted, lines.back().cost);
      add(column, stack, lines.back().location, share);
      wanted -= share;
      lines.back().cost -= share;
      if (lines.back().cost == 0) lines.pop_back();
    }
  }

  static void sort_rows(Lane& lane, const IdVector<StackId, uint32_t>& order) {
    std::vector<std::pair<uint32_t, size_t>> places;
    for (size_t row = 0; row < lane.rows.size(); ++row) {
      lane.rows[row].weight = lane.columns.front().costs[row];
      places.emplace_back(lane.rows[row].stack ? order[lane.rows[row].stack] : UINT32_MAX, row);
    }
    std::ranges::sort(places);
    const auto rearrange = [&places](auto& values) {
      const auto before = values;
      for (size_t row = 0; row < values.size(); ++row) values[row] = before[places[row].second];
    };
    rearrange(lane.rows);
    for (EventColumn& column : lane.columns) rearrange(column.costs);
  }

  const Profile& profile_;
  const LaneRequest& request_;
  Lanes result_;
  std::vector<EventId> events_;  // The weight first.
  std::vector<size_t> lane_of_sample_;
  HashMap<LabelSetId, size_t> lane_of_labels_;
  std::map<std::string, int64_t> pids_;
  std::map<std::pair<int64_t, std::string>, size_t> lane_of_names_;
  HashMap<std::tuple<size_t, StackId, LocationId>, size_t> rows_;
};

}  // namespace

Lanes lanes_of(const Profile& profile, const LaneRequest& request) {
  return has_timeline_of(profile, request) ? timed_lanes(profile, request) : CountedLanes(profile, request).make();
}

}  // namespace whyslow::formats::firefox

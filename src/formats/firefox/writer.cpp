#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/checked.h"
#include "base/error.h"
#include "base/numbers.h"
#include "base/text.h"
#include "formats/common/json_text.h"
#include "formats/firefox/firefox.h"
#include "formats/firefox/lanes.h"
#include "formats/firefox/schema.h"
#include "formats/firefox/tables.h"
#include "profile/events.h"
#include "profile/metadata.h"
#include "sys/compression.h"
#include "sys/parallel.h"

namespace whyslow::formats {
namespace firefox {
namespace {

using namespace profile;
using json_text::add_column;
using json_text::add_number;
using json_text::quote;

constexpr int64_t kMillisecond = 1'000'000;

struct PlacedTrack {
  const Track* track;
  Lanes lanes;
  size_t first_lib = 0;
  int64_t origin = 0;               // The time that is shown as 0.
  int64_t interval = kMillisecond;  // Between two samples of a busy thread.

  const Profile& profile() const { return *track->profile; }
  const Event& weight() const { return profile().events[lanes.weight]; }
};

struct PlacedLane {
  const PlacedTrack* track;
  const Lane* lane;
  std::string name;
  std::string process_name;
  std::string pid;
  std::string tid;
  bool is_main = false;
};

// Base and candidate must show the same event, if they can.
EventId event_to_show(const Profile& profile, std::span<const Track> tracks, const std::string& wanted) {
  const Profile& first = *tracks.front().profile;
  const EventId event = profile.find_event(wanted.empty() ? first.events[first.default_event].name : wanted);
  if (event || wanted.empty()) return event ? event : profile.default_event;
  throw input_error(fmt::format("a profile has no event named {}", wanted), "Name an event that all of them have.");
}

int64_t interval_of(const PlacedTrack& track) {
  const Event& sampled = track.profile().events[track.profile().default_event];
  if (sampled.unit == "nanoseconds" && sampled.period > 0) return sampled.period;
  const Lane& longest = *std::ranges::max_element(track.lanes.lanes, {}, [](const Lane& l) { return l.rows.size(); });
  std::vector<int64_t> gaps;
  for (size_t row = 1; row < longest.rows.size(); ++row) {
    gaps.push_back(checked_sub(longest.rows[row].time, longest.rows[row - 1].time));
  }
  if (gaps.empty()) return kMillisecond;
  const auto median = gaps.begin() + std::ssize(gaps) / 2;
  std::ranges::nth_element(gaps, median);
  return std::clamp(*median, kMillisecond / 1000, 1000 * kMillisecond);
}

// Tracks that ran at the same time, as a client and its server do, stay aligned. Any other starts at 0.
void align_timelines(std::vector<PlacedTrack>& tracks) {
  std::multimap<int64_t, std::pair<int64_t, PlacedTrack*>> spans;
  for (PlacedTrack& track : tracks) {
    if (!track.lanes.timed || track.lanes.lanes.empty()) continue;
    const std::vector<Moment>& moments = track.profile().timeline.moments;
    spans.emplace(moments.front().time, std::pair(moments.back().time, &track));
    track.interval = interval_of(track);
  }
  int64_t origin = 0;
  std::optional<int64_t> end;
  for (const auto& [start, rest] : spans) {
    if (!end || start > *end) origin = start;
    end = std::max(end.value_or(rest.first), rest.first);
    rest.second->origin = origin;
  }
}

// Without a timeline, the heaviest lane of an event lasts a second, and the others are to its scale.
void spread_by_weight(std::vector<PlacedTrack>& tracks) {
  std::map<std::string, double> heaviest;
  for (const bool measuring : {true, false}) {
    for (PlacedTrack& track : tracks) {
      if (track.lanes.timed) continue;
      double& most = heaviest.try_emplace(track.weight().name, 1).first->second;
      for (Lane& lane : track.lanes.lanes) {
        double sum = 0;
        for (Row& row : lane.rows) {
          if (!measuring) row.time = std::llround(sum / most * 1000 * kMillisecond);
          sum += static_cast<double>(magnitude(row.weight));
        }
        most = std::max(most, sum);
      }
    }
  }
}

// The viewer joins threads by pid and tells them apart by tid, but numbers repeat between recordings and after exec.
std::string unused_id(std::map<int64_t, int>& uses, int64_t id) {
  const int earlier = uses[id]++;
  return earlier == 0 ? std::to_string(id) : fmt::format("{}.{}", id, earlier);
}

std::vector<PlacedLane> place_lanes(const std::vector<PlacedTrack>& tracks) {
  std::vector<PlacedLane> placed;
  std::map<int64_t, int> pid_uses;
  std::map<int64_t, int> tid_uses;
  for (const PlacedTrack& track : tracks) {
    const std::string& title = track.track->title;
    const auto titled = [&](const std::string& name) {
      if (name.empty()) return title.empty() ? std::string("program") : title;
      return tracks.size() == 1 || title.empty() || title == name ? name : fmt::format("{}: {}", title, name);
    };
    std::map<std::pair<int64_t, std::string>, std::string> pids;
    std::set<std::string> with_main_thread;
    for (const Lane& lane : track.lanes.lanes) {
      std::string& pid = pids[{lane.pid, lane.process_name}];
      if (pid.empty()) pid = unused_id(pid_uses, lane.pid);
      const bool is_main = lane.pid == lane.tid && with_main_thread.insert(pid).second;
      // The viewer names a process after its main thread.
      std::string name =
          is_main || lane.name.empty() ? titled(lane.name.empty() ? lane.process_name : lane.name) : lane.name;
      if (track.weight().name != events::kSamples) name += fmt::format(" ({})", track.weight().name);
      placed.push_back({&track, &lane, name, titled(lane.process_name), pid, unused_id(tid_uses, lane.tid), is_main});
    }
  }
  return placed;
}

// To the microsecond.
void add_milliseconds(std::string& out, int64_t nanoseconds) {
  add_number(out, nanoseconds / kMillisecond);
  const int64_t micro = nanoseconds / 1000 % 1000;
  const std::array fraction{'.', static_cast<char>('0' + micro / 100), static_cast<char>('0' + micro / 10 % 10),
                            static_cast<char>('0' + micro % 10)};
  out.append(fraction.data(), fraction.size());
}

std::optional<int64_t> factor_of_weight(const Lane& lane, const EventColumn& column) {
  const int64_t factor =
      lane.rows.empty() || lane.rows.front().weight <= 0 ? 1 : column.costs.front() / lane.rows.front().weight;
  for (size_t row = 0; row < lane.rows.size(); ++row) {
    int64_t product = 0;
    if (__builtin_mul_overflow(lane.rows[row].weight, factor, &product) || product != column.costs[row]) return {};
  }
  return factor;
}

void add_own_costs(std::string& out, const PlacedLane& placed) {
  out += fmt::format(R"("whyslow":{{"timed":{},"costs":{{)", placed.track->lanes.timed);
  for (const EventColumn& column : placed.lane->columns) {
    const std::string& name = placed.track->profile().events[column.event].name;
    if (const auto factor = factor_of_weight(*placed.lane, column)) {
      out += fmt::format("{}:{},", quote(name), *factor);
    } else {
      add_column(out, name, column.costs, add_number);
    }
  }
  if (out.back() == ',') out.pop_back();
  out += "}}";
}

bool follows_cpu_time(const Event& event) { return contains(event.name, "-clock") || contains(event.name, "cycles"); }

std::string thread_json(const PlacedLane& placed) {
  const PlacedTrack& track = *placed.track;
  const std::vector<Row>& rows = placed.lane->rows;
  std::string out = fmt::format(
      R"({{"name":{},"processName":{},"pid":"{}","tid":"{}","isMainThread":{},"processType":"default",)"
      R"("processStartupTime":0,"processShutdownTime":null,"registerTime":0,"unregisterTime":null,"pausedRanges":[],)"
      R"("markers":{{"data":[],"name":[],"startTime":[],"endTime":[],"phase":[],"category":[],"length":0}},)"
      R"("samples":{{"weightType":"{}",)",
      quote(placed.name), quote(placed.process_name), placed.pid, placed.tid, placed.is_main,
      track.weight().unit == "bytes" ? "bytes" : "samples");
  constexpr size_t kUsualRowSize = 32;
  out.reserve(rows.size() * kUsualRowSize);

  ThreadTables tables(track.profile(), track.lanes.pruning, track.first_lib);
  add_column(out, "stack", rows,
             [&](std::string& to, const Row& row) { add_number(to, tables.node(row.stack, row.location)); });
  add_column(out, "time", rows,
             [&](std::string& to, const Row& row) { add_milliseconds(to, checked_sub(row.time, track.origin)); });
  add_column(out, "weight", rows, [](std::string& to, const Row& row) { add_number(to, row.weight); });
  if (track.lanes.timed && follows_cpu_time(track.profile().events[placed.lane->columns.back().event])) {
    // Without it, the viewer draws a thread as busy all the way from one sample to the next.
    add_column(out, "threadCPUDelta", placed.lane->columns.front().costs,
               [&](std::string& to, int64_t samples) { add_number(to, checked_mul(samples, track.interval / 1000)); });
  }
  out += fmt::format(R"("length":{}}},)", rows.size());
  tables.write(out);
  add_own_costs(out, placed);
  out += '}';
  return out;
}

// The first 16 bytes of the build id as a little-endian GUID, and an age of 0.
std::string breakpad_id_of(std::string_view build_id) {
  std::string digits(build_id.substr(0, 32));
  digits.resize(33, '0');
  return in_upper_case(swap_guid_bytes(digits));
}

void add_libs(std::string& out, std::vector<PlacedTrack>& tracks) {
  std::vector<std::string> libs;
  for (PlacedTrack& track : tracks) {
    track.first_lib = libs.size();
    for (const Object& object : track.profile().objects) {
      const std::string_view path = track.profile().text(object.path);
      const std::string_view id = track.profile().text(object.build_id);
      libs.push_back(fmt::format(
          R"({{"name":{0},"debugName":{0},"path":{1},"debugPath":{1},"breakpadId":{2},"codeId":{3},"arch":null}})",
          quote(base_name(path)), quote(path), quote(breakpad_id_of(id)), id.empty() ? "null" : quote(id)));
    }
  }
  out += fmt::format(R"("libs":[{}],)", join(libs, ","));
}

std::vector<std::string> thinning_notes(const std::vector<PlacedTrack>& tracks) {
  std::vector<std::string> notes;
  for (const PlacedTrack& track : tracks) {
    const std::string name = track.track->title.empty() ? "The profile" : track.track->title;
    if (track.lanes.joined_samples) {
      notes.push_back(name +
                      " was thinned so that a browser can open it: samples of one stack were joined. Every stack "
                      "keeps its cost, but times are rough.");
    }
    if (track.lanes.pruning.cuts_any()) {
      notes.push_back(fmt::format(
          "{} was thinned so that a browser can open it: in the cheapest stacks, {} stands for the nearest callers. "
          "Every function keeps its self cost.",
          name, kThinnedFunction));
    }
  }
  return notes;
}

// For the viewer's panel "Profile info".
std::string info_sections(const std::vector<PlacedTrack>& tracks, std::span<const std::string> notes) {
  const auto entry = [](std::string_view label, std::string_view text) {
    return fmt::format(R"({{"label":"{}","format":"string","value":{}}})", label, quote(text));
  };
  std::vector<std::string> sections;
  const auto add_section = [&sections](std::string_view label, std::span<const std::string> entries) {
    sections.push_back(fmt::format(R"({{"label":{},"entries":[{}]}})", quote(label), join(entries, ",")));
  };
  std::vector<std::string> entries;
  entries.reserve(notes.size());
  for (const std::string& note : notes) entries.push_back(entry("Note", note));
  if (!entries.empty()) add_section("Thinned", entries);
  for (const PlacedTrack& track : tracks) {
    entries = {entry("Weight", track.weight().name)};
    const std::string_view command = track.profile().fact(metadata::kCommand);
    if (!command.empty()) entries.push_back(entry("Command", command));
    if (!track.lanes.timed) entries.push_back(entry("Time", "Not measured: the axis is in proportion to the weight."));
    if (track.lanes.estimated_lines) {
      entries.push_back(entry("Lines", "Exact for a function as a whole, and estimated for each of its stacks."));
    }
    for (const std::string& warning : track.profile().warnings.texts()) entries.push_back(entry("Warning", warning));
    add_section(track.track->title.empty() ? "whyslow" : track.track->title, entries);
  }
  return join(sections, ",");
}

std::string own_meta(const std::vector<PlacedTrack>& tracks, const std::string& only_event) {
  std::vector<std::string> listed;
  std::set<std::string> names;
  for (const PlacedTrack& track : tracks) {
    std::set<EventId> present{track.lanes.weight};
    for (const Lane& lane : track.lanes.lanes) {
      for (const EventColumn& column : lane.columns) present.insert(column.event);
    }
    for (const EventId id : present) {
      const Event& event = track.profile().events[id];
      if (!names.insert(event.name).second) continue;
      listed.push_back(
          fmt::format(R"({{"name":{},"unit":{},"period":{}}})", quote(event.name), quote(event.unit), event.period));
    }
  }
  const Profile& first = tracks.front().profile();
  const std::string& usual = first.events[first.default_event].name;
  const auto any = [&tracks](bool Traits::* trait) {
    return std::ranges::any_of(tracks, [trait](const PlacedTrack& track) { return track.profile().traits.*trait; });
  };
  const auto is_flat = [](const PlacedTrack& track) { return track.profile().traits.shape != Shape::kStacks; };
  std::vector<std::string> facts;
  for (const auto& [key, value] : first.metadata) {
    if (tracks.size() == 1) facts.push_back(quote(key) + ':' + quote(value));
  }
  return fmt::format(
      R"({{"facts":{{{}}},"events":[{}],"default":{},"flat":{},"truncated":{},"deltas_only":{},"approximate":{}}})",
      join(facts, ","), join(listed, ","),
      quote(only_event.empty() && names.contains(usual) ? usual : tracks.front().weight().name),
      std::ranges::all_of(tracks, is_flat), any(&Traits::truncated), any(&Traits::deltas_only),
      any(&Traits::approximate));
}

std::string meta_json(const std::vector<PlacedTrack>& tracks, const std::vector<PlacedLane>& lanes,
                      std::span<const std::string> notes, const FirefoxOptions& options) {
  std::vector<std::string> titles;
  int64_t interval = tracks.front().interval;
  for (const PlacedTrack& track : tracks) {
    if (!track.track->title.empty()) titles.push_back(track.track->title);
    interval = std::min(interval, track.interval);
  }
  const std::string product = (titles.empty() ? "whyslow" : join(titles, ", ")) + (notes.empty() ? "" : " (thinned)");
  // Left to itself, the viewer hides the lighter threads, which may be all of one track.
  std::vector<std::string> visible;
  visible.reserve(lanes.size());
  constexpr size_t kMostShownAtOnce = 16;
  for (size_t lane = 0; lane < lanes.size(); ++lane) visible.push_back(std::to_string(lane));
  return fmt::format(
      R"("meta":{{"version":24,"preprocessedProfileVersion":{},"product":{},"importedFrom":"whyslow","interval":{},)"
      R"("startTime":0,"processType":0,"stackwalk":1,"debug":false,"symbolicated":true,)"
      R"("symbolicationNotSupported":true,"usesOnlyOneStackType":true,"sourceCodeIsNotOnSearchfox":true,)"
      R"("keepProfileThreadOrder":true,{}"sampleUnits":{{"time":"ms","eventDelay":"ms","threadCPUDelta":"\u00b5s"}},)"
      R"("categories":{},"markerSchema":[],"extra":[{}],"whyslow":{}}},)",
      kWrittenVersion, quote(product), static_cast<double>(interval) / kMillisecond,
      lanes.size() > kMostShownAtOnce ? "" : fmt::format(R"("initialVisibleThreads":[{}],)", join(visible, ",")),
      kCategories, info_sections(tracks, notes), own_meta(tracks, options.event));
}

}  // namespace
}  // namespace firefox

FirefoxExport write_firefox(std::span<const Track> tracks, const FirefoxOptions& options) {
  if (tracks.empty()) throw input_error("there is no profile to export", "Name at least one file.");
  std::vector<firefox::PlacedTrack> placed;
  placed.reserve(tracks.size());
  for (const Track& track : tracks) {
    placed.push_back(
        {&track, firefox::lanes_of(*track.profile, {firefox::event_to_show(*track.profile, tracks, options.event),
                                                    !options.event.empty(), options.most_samples / tracks.size(),
                                                    options.most_stacks / tracks.size()})});
  }
  firefox::align_timelines(placed);
  firefox::spread_by_weight(placed);
  const std::vector<firefox::PlacedLane> lanes = firefox::place_lanes(placed);

  FirefoxExport result{.notes = firefox::thinning_notes(placed)};
  std::string& out = result.bytes;
  out = '{' + firefox::meta_json(placed, lanes, result.notes, options);
  firefox::add_libs(out, placed);
  std::vector<std::string> threads(lanes.size());
  sys::parallel_for(lanes.size(), sys::usable_processors(),
                    [&](size_t lane) { threads[lane] = firefox::thread_json(lanes[lane]); });
  json_text::add_column(out, "threads", threads, [](std::string& to, const std::string& thread) { to += thread; });
  out += "\"pages\":[],\"counters\":[]}\n";
  if (options.gzip) out = sys::compress_gzip(out, sys::Effort::kFast);
  return result;
}

}  // namespace whyslow::formats

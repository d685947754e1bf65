#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/hash.h"
#include "base/version.h"
#include "formats/common/costs_by_line.h"
#include "formats/common/foreign_function.h"
#include "formats/valgrind/callgrind.h"
#include "names/demangle.h"
#include "profile/call_graph.h"
#include "profile/metadata.h"

namespace whyslow::formats {
namespace {

using namespace profile;

// The format has no escapes.
std::string without(std::string_view text, char highest_forbidden, char replacement) {
  std::string safe(text);
  std::ranges::replace_if(safe, [&](char letter) { return letter >= 0 && letter <= highest_forbidden; }, replacement);
  return safe;
}
std::string on_one_line(std::string_view text) { return without(text, ' ', ' '); }
std::string as_one_word(std::string_view text) { return without(text.empty() ? "_" : text, ' ', '_'); }

class CallgrindWriter {
 public:
  CallgrindWriter(const Profile& profile, std::span<const EventId> events)
      : profile_(profile),
        events_(events),
        lines_(profile, events),
        graph_(profile::call_graph_of(profile)),
        named_(profile.functions.size()) {}

  std::string write() && {
    write_header();
    IdVector<FunctionId, std::vector<size_t>> calls_from(profile_.functions.size());
    for (size_t row = 0; row < graph_.edges.size(); ++row) calls_from[graph_.edges.keys[row].caller].push_back(row);
    for (const FunctionId function : profile_.functions.ids()) write_function(function, calls_from[function]);
    if (const auto rest = pick(profile_.unattributed); std::ranges::count(rest, 0) != std::ssize(rest)) {
      print("\nob=???\nfl=???\nfn={}\n0 {}\n", kUnlistedFunction, fmt::join(rest, " "));
    }
    print("\ntotals: {}\n", fmt::join(pick(profile_.totals), " "));
    return std::move(text_);
  }

 private:
  using Names = HashMap<std::string_view, size_t>;

  template <class... Values>
  void print(fmt::format_string<Values...> format, Values&&... values) {
    fmt::format_to(std::back_inserter(text_), format, std::forward<Values>(values)...);
  }

  std::vector<int64_t> pick(const IdVector<EventId, int64_t>& by_event) const {
    std::vector<int64_t> costs;
    for (const EventId event : events_) costs.push_back(by_event[event]);
    return costs;
  }

  // callgrind_annotate takes `events:` for the end of the header.
  void write_header() {
    print("# callgrind format\nversion: 1\ncreator: whyslow-{}\n", version());
    if (const auto command = profile_.fact(metadata::kCommand); !command.empty())
      print("cmd: {}\n", on_one_line(command));
    if (profile_.traits.deltas_only) print("desc: Files compared: base; candidate\n");
    std::vector<std::string> names;
    for (const EventId id : events_) {
      const Event& event = profile_.events[id];
      std::string name = as_one_word(event.name);
      while (std::ranges::find(names, name) != names.end()) name += '_';
      if (event.unit != "count") print("event: {0} : {0} ({1})\n", name, as_one_word(event.unit));
      names.push_back(std::move(name));
    }
    print("positions: line\nevents: {}\nsummary: {}\n", fmt::join(names, " "), fmt::join(pick(profile_.totals), " "));
  }

  void write_name(std::string_view key, size_t id, bool first_use, std::string_view name) {
    print("{}=({})", key, id + 1);
    if (first_use) print(" {}", name.find_first_not_of(' ') == std::string_view::npos ? "???" : on_one_line(name));
    text_ += '\n';
  }
  void write_path(std::string_view key, Names& known, std::string_view path) {
    const auto [entry, added] = known.try_emplace(path, known.size());
    write_name(key, entry->second, added, path);
  }

  // With its parameters, since viewers would add up overloads that had the same name.
  std::string full_name(FunctionId id) const {
    const std::string_view symbol = profile_.text(profile_.functions[id].symbol);
    const std::string_view name = profile_.name(id);
    if (symbol.empty() && name == kUnknownFunction) return "";
    return !symbol.empty() && names::short_name(symbol) == name ? names::demangle(symbol) : std::string(name);
  }
  void write_function_name(std::string_view key, FunctionId id) {
    const bool first_use = std::exchange(named_[id], 1) == 0;
    write_name(key, id.index(), first_use, first_use ? full_name(id) : "");
  }

  // Returns the line, having switched to its file.
  uint32_t move_to(LocationId location, StringId home) {
    const StringId file = location ? profile_.locations[location].file : home;
    if (std::exchange(file_, file) != file) write_path(file == home ? "fe" : "fi", files_, profile_.text(file));
    return location ? profile_.locations[location].line : 0;
  }

  void write_function(FunctionId id, std::span<const size_t> calls) {
    const auto rows = lines_.rows_of(id);
    if (rows.empty() && calls.empty()) return;
    const StringId home = file_ = profile_.functions[id].file;
    text_ += '\n';
    write_path("ob", objects_, profile_.object_path(id));
    write_path("fl", files_, profile_.text(home));
    write_function_name("fn", id);
    for (const auto& row : rows) {
      const uint32_t line = move_to(row.location, home);
      print("{} {}\n", line, fmt::join(row.costs, " "));
    }
    for (const size_t row : calls) {
      // callgrind_annotate would give a call from inlined code to a function of that other file.
      const uint32_t line = move_to(graph_.sites[row] ? profile_.outermost(graph_.sites[row]) : LocationId(), home);
      const FunctionId callee = graph_.edges.keys[row].callee;
      write_path("cob", objects_, profile_.object_path(callee));
      write_path("cfi", files_, profile_.text(profile_.functions[callee].file));
      write_function_name("cfn", callee);
      // After calls=0, callgrind_annotate counts the next line as self cost.
      print("calls={} {}\n{}", std::max<int64_t>(1, graph_.calls[row]), profile_.functions[callee].line, line);
      for (const EventId event : events_) print(" {}", graph_.edges[event][row]);
      text_ += '\n';
    }
    move_to({}, home);
  }

  const Profile& profile_;
  std::span<const EventId> events_;
  CostsByLine lines_;
  profile::CallGraph graph_;
  std::string text_;
  Names files_;
  Names objects_;
  IdVector<FunctionId, char> named_;
  StringId file_;
};

}  // namespace

std::string write_callgrind(const Profile& profile, std::span<const EventId> events) {
  return CallgrindWriter(profile, events).write();
}

}  // namespace whyslow::formats

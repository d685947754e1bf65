#include "analysis/table.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/checked.h"
#include "base/numbers.h"
#include "base/text.h"
#include "profile/events.h"
#include "profile/metadata.h"

namespace whyslow::analysis {
namespace {

using profile::FunctionId;
using profile::Profile;

Row row_of_function(const Profile& profile, FunctionId id) {
  const profile::Function& function = profile.functions[id];
  return {.name = profile.name(id),
          .symbol = profile.text(function.symbol),
          .object = profile.object_path(id),
          .file = runtimes::relative_path(profile, profile.text(function.file)),
          .line = function.line};
}

std::vector<Row> rows_by_function(const Costs& costs) {
  const FunctionCosts inclusive = costs.inclusive();
  std::vector<Row> rows;
  rows.reserve(inclusive.size());
  for (const FunctionId id : inclusive.ids()) {
    if (costs.self()[id] == 0 && inclusive[id] == 0) continue;
    Row& row = rows.emplace_back(row_of_function(costs.profile(), id));
    row.self = costs.self()[id];
    row.inclusive = inclusive[id];
    // A function with cost was entered somehow, so none means that its calls went uncounted.
    if (!costs.calls().empty() && costs.calls()[id] != 0) row.calls = costs.calls()[id];
  }
  return rows;
}

// A line's cost is shown at its innermost frame that the author can change, or else at its outermost.
profile::LocationId shown_frame(const Costs& costs, profile::LocationId location) {
  const profile::LocationId own = costs.library().first_own_frame(location);
  return own ? own : costs.profile().outermost(location);
}

std::vector<Row> rows_by_line(const Costs& costs) {
  const Profile& profile = costs.profile();
  std::vector<Row> rows;
  HashMap<std::tuple<profile::StringId, profile::StringId, uint32_t>, size_t> index;
  for (const LineCost& line : costs.lines()) {
    const profile::Location place = line.location ? profile.locations[shown_frame(costs, line.location)]
                                                  : profile::Location{line.owner, profile.functions[line.owner].file};
    const auto [entry, added] =
        index.try_emplace({profile.functions[place.function].name, place.file, place.line}, rows.size());
    if (added) {
      rows.push_back(row_of_function(profile, place.function));
      rows.back().file = runtimes::relative_path(profile, profile.text(place.file));
      rows.back().line = place.line;
    }
    add_to(rows[entry->second].self, line.cost);
  }
  for (Row& row : rows) row.inclusive = row.self;
  return rows;
}

// The rows and trees that go sample by sample.
class SampleRows {
 public:
  SampleRows(const Costs& costs, const View& view) : costs_(costs), profile_(costs.profile()), view_(view) {
    if (view.tree == View::Tree::kNone && view.by != View::By::kStack) return;
    nodes_ = tree_.add(profile_, [&](FunctionId id) { return profile_.functions[id].name.index(); });
  }

  std::vector<Row> by_stack(profile::StringTable& names) const {
    std::vector<Row> rows;
    for (const auto& [node, cost] : everything()) {
      rows.push_back(
          {.name = names[names.add(tree_.path(node, names_))], .self = cost.candidate, .inclusive = cost.candidate});
    }
    return rows;
  }

  std::vector<Row> by_label_or_object(profile::StringTable& names) const {
    std::map<std::pair<int64_t, std::string>, std::pair<int64_t, CallTree::Selection>> groups;
    for (size_t row = 0; row < profile_.samples.size(); ++row) {
      const int64_t cost = profile_.samples[costs_.event()][row];
      if (cost == 0) continue;
      const auto [stack, labels] = profile_.samples.keys[row];
      LabelRow key = view_.by == View::By::kLabel
                         ? label_row(profile_, labels, view_)
                         : LabelRow{std::string(profile_.object_path(costs_.blame(stack).function))};
      auto& [sum, selection] = groups[{key.order, std::move(key.name)}];
      add_to(sum, cost);
      if (!nodes_.empty()) selection.emplace_back(nodes_[stack], CostPair{0, cost});
    }
    std::vector<Row> rows;
    for (auto& [key, group] : groups) {
      const bool is_object = view_.by == View::By::kObject;
      const std::string_view name = names[names.add(key.second)];
      rows.push_back({.name = is_object && name.empty() ? kUnknownObjectName : name,
                      .object = is_object ? name : "",
                      .self = group.first,
                      .inclusive = group.first,
                      .tree = lines_of(merged(std::move(group.second)))});
    }
    return rows;
  }

  std::vector<TreeLine> whole_tree() const { return nodes_.empty() ? std::vector<TreeLine>() : lines_of(everything()); }

 private:
  CallTree::Selection everything() const {
    CallTree::Selection selection;
    for (size_t row = 0; row < profile_.samples.size(); ++row) {
      const int64_t cost = profile_.samples[costs_.event()][row];
      if (cost != 0) selection.emplace_back(nodes_[profile_.samples.keys[row].stack], CostPair{0, cost});
    }
    return merged(std::move(selection));
  }

  std::vector<TreeLine> lines_of(const CallTree::Selection& selection) const {
    return tree_.lines(selection, view_, names_);
  }

  const Costs& costs_;
  const Profile& profile_;
  const View& view_;
  CallTree tree_;
  IdVector<profile::StackId, CallTree::Node> nodes_;
  CallTree::KeyNames names_ = [this](CallTree::Key key) { return std::string(profile_.text(profile::StringId(key))); };
};

// Points out the allocations that are usually avoidable.
std::vector<std::string> allocation_notes(const Profile& profile, profile::EventId event) {
  std::vector<std::string> notes;
  if (profile.events[event].name != profile::events::kAllocations || profile.totals[event] == 0) return notes;
  for (const auto& [name, meaning] :
       {std::pair(profile::events::kTemporaryAllocations, "Temporaries, freed before anything else is allocated"),
        std::pair(profile::events::kReallocations, "Resizings of an earlier block")}) {
    const profile::EventId part = profile.find_event(name);
    if (!part || profile.totals[part] == 0) continue;
    const Costs costs(profile, part);
    const FunctionId most(std::ranges::max_element(costs.self()) - costs.self().begin());
    const double share = static_cast<double>(costs.total()) / static_cast<double>(profile.totals[event]);
    notes.push_back(fmt::format("{}: {} ({}), most of all in {} ({}). See --event {}.", meaning,
                                format_count(costs.total()), format_percent(share), profile.name(most),
                                format_count(costs.self()[most]), name));
  }
  return notes;
}

// Sorts small keys, and moves each row once.
void sort_by_cost(std::vector<Row>& rows) {
  // Rows are large, so the keys that settle most comparisons stand beside the pointer.
  struct Entry {
    uint64_t self;
    int64_t inclusive;
    Row* row;
  };
  std::vector<Entry> order;
  order.reserve(rows.size());
  for (Row& row : rows) order.push_back({magnitude(row.self), row.inclusive, &row});
  std::ranges::sort(order, [](const Entry& first, const Entry& second) {
    if (first.self != second.self) return first.self > second.self;
    if (first.inclusive != second.inclusive) return first.inclusive > second.inclusive;
    const Row& a = *first.row;
    const Row& b = *second.row;
    return std::tie(a.name, a.file, a.line, a.symbol) < std::tie(b.name, b.file, b.line, b.symbol);
  });
  std::vector<Row> sorted;
  sorted.reserve(rows.size() + 1);
  for (const Entry& entry : order) sorted.push_back(std::move(*entry.row));
  rows = std::move(sorted);
}

}  // namespace

std::string describe_sampling(const Profile& profile) {
  namespace key = profile::metadata;
  const profile::EventId event = profile.find_event(profile::events::kSamples);
  if (!event || profile.totals[event] <= 0) return {};
  std::vector<std::string> parts;
  const std::string_view method = profile.fact(key::kCallGraph);
  if (method == "none") parts.emplace_back("no call stacks");
  if (!method.empty() && method != "none")
    parts.push_back(fmt::format("stacks by {}", method == "fp"      ? "frame pointers"
                                                : method == "dwarf" ? "DWARF"
                                                                    : "LBR"));
  if (const auto lost = parse_number<int64_t>(profile.fact(key::kLostSamples)))
    parts.push_back(format_count(*lost) + " lost");
  for (const auto& [name, what] :
       {std::pair(key::kBrokenStacks, "broken stacks"), std::pair(key::kUnknownSymbols, "unknown symbols")}) {
    const auto count = parse_number<double>(profile.fact(name));
    if (count)
      parts.push_back(fmt::format("{} {}", format_percent(*count / static_cast<double>(profile.totals[event])), what));
  }
  return parts.empty() ? "" : fmt::format("Samples: {}.", join(parts, ", "));
}

Table tabulate(const Profile& profile, profile::EventId event, const View& view) {
  Table table{.view = view,
              .notes = allocation_notes(profile, event),
              .warnings = profile.warnings,
              .metadata = profile.metadata,
              .approximate = profile.traits.approximate};
  if (std::string note = describe_sampling(profile); !note.empty()) table.notes.push_back(std::move(note));
  for (const auto id : profile.events.ids()) {
    table.events.push_back({profile.events[id].name, profile.events[id].unit, profile.totals[id]});
  }
  table.event = table.events[event.index()];

  const Costs costs(profile, event);
  const SampleRows samples(costs, view);
  if (view.by == View::By::kLabel || view.by == View::By::kObject) {
    table.rows = samples.by_label_or_object(table.made_up_names);
  } else {
    table.rows = view.by == View::By::kFunction ? rows_by_function(costs)
                 : view.by == View::By::kLine   ? rows_by_line(costs)
                                                : samples.by_stack(table.made_up_names);
    table.tree = samples.whole_tree();
  }
  if (const int64_t rest = profile.unattributed[event]; rest != 0) {
    table.rows.push_back({.name = kRemainderName, .self = rest, .inclusive = rest});
  }
  if (!view.histogram) sort_by_cost(table.rows);
  return table;
}

}  // namespace whyslow::analysis

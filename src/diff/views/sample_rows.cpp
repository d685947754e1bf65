#include "diff/views/sample_rows.h"

#include <map>

#include "base/text.h"
#include "names/normalize.h"

namespace whyslow::diff {
namespace {

using analysis::CallTree;
using By = analysis::View::By;

Row plain_row(std::string name, CostPair cost) {
  const Match match = cost.base == 0 ? Match::kAdded : cost.candidate == 0 ? Match::kRemoved : Match::kSame;
  std::string base_name = match == Match::kAdded ? "" : name;
  return {.name = std::move(name), .base_name = std::move(base_name), .cost = cost, .match = match};
}

// The name that each object's cost is shown under. One that only the base has takes the name of the
// one that its functions went to, since two builds of a program may be called anything.
class ObjectNames {
 public:
  explicit ObjectNames(const Matching& matching) : sides_(matching.sides) {
    for (const Side side : kBothSides) {
      for (const profile::Object& object : sides_[side].profile().objects) {
        const std::string_view path = sides_[side].profile().text(object.path);
        shown_[side].try_emplace(names::normalize_object(path), runtimes::display_path(sides_[side].profile(), path));
      }
    }
    std::map<std::pair<std::string, std::string>, size_t> votes;
    for (const MatchedFunction& group : matching.groups) {
      if (!group.units[kBase] || !group.units[kCandidate]) continue;
      const std::string_view before = sides_[kBase].object(group.units[kBase]);
      const std::string_view after = sides_[kCandidate].object(group.units[kCandidate]);
      if (base_name(before) != base_name(after))
        ++votes[{names::normalize_object(before), names::normalize_object(after)}];
    }
    std::map<std::string, size_t> most_votes;
    for (const auto& [objects, count] : votes) {
      const auto& [before, after] = objects;
      if (shown_[kCandidate].contains(before) || shown_[kBase].contains(after) || count <= most_votes[before]) continue;
      most_votes[before] = count;
      renamed_[before] = after;
    }
  }

  const std::string& of(Side side, profile::FunctionId function) {
    const auto [entry, added] = known_[side].try_emplace(sides_[side].profile().functions[function].object);
    if (!added) return entry->second;
    std::string key = names::normalize_object(sides_[side].profile().object_path(function));
    if (side == kBase && renamed_.contains(key)) key = renamed_[key];
    entry->second =
        key.empty() ? analysis::kUnknownObjectName : shown_[shown_[kCandidate].contains(key) ? kCandidate : kBase][key];
    return entry->second;
  }

 private:
  const Sides& sides_;
  BySide<std::map<std::string, std::string>> shown_;
  std::map<std::string, std::string> renamed_;
  BySide<std::map<profile::ObjectId, std::string>> known_;
};

class SampleViews {
 public:
  SampleViews(const Ledger& ledger, const analysis::View& view) : matching_(ledger.matching), view_(view) {
    if (view.tree == analysis::View::Tree::kNone && view.by != By::kStack) return;
    nodes_ = add_matched_stacks(ledger, tree_);
  }

  std::vector<Row> by_stack() const {
    std::vector<Row> rows;
    for (const auto& [node, cost] : everything()) {
      if (cost.delta() != 0) rows.push_back(plain_row(tree_.path(node, names_), cost));
    }
    return rows;
  }

  std::vector<Row> by_label_or_object() const {
    std::optional<ObjectNames> objects;
    if (view_.by == By::kObject) objects.emplace(matching_);
    std::map<std::pair<int64_t, std::string>, std::pair<CostPair, CallTree::Selection>> groups;
    for_each_sample([&](Side which, profile::SampleKey sample, CostPair cost) {
      const IndexedProfile& side = matching_.sides[which];
      analysis::LabelRow key = objects ? analysis::LabelRow{objects->of(which, side.costs.blame(sample.stack).function)}
                                       : analysis::label_row(side.profile(), sample.labels, view_);
      auto& [sum, selection] = groups[{key.order, std::move(key.name)}];
      sum += cost;
      if (!nodes_[which].empty()) selection.emplace_back(nodes_[which][sample.stack], cost);
    });
    std::vector<Row> rows;
    for (auto& [key, group] : groups) {
      if (group.first.delta() == 0) continue;
      rows.push_back(plain_row(key.second, group.first));
      rows.back().tree = tree_.lines(analysis::merged(std::move(group.second)), view_, names_);
    }
    return rows;
  }

  std::vector<analysis::TreeLine> whole_tree() const {
    return view_.tree == analysis::View::Tree::kNone ? std::vector<analysis::TreeLine>()
                                                     : tree_.lines(everything(), view_, names_);
  }

 private:
  template <class Visit>
  void for_each_sample(Visit visit) const {
    for (const Side which : kBothSides) {
      const auto& samples = matching_.sides[which].profile().samples;
      for (size_t row = 0; row < samples.size(); ++row) {
        const int64_t cost = samples[matching_.sides[which].costs.event()][row];
        if (cost != 0) visit(which, samples.keys[row], only_on(which, cost));
      }
    }
  }

  CallTree::Selection everything() const {
    CallTree::Selection selection;
    for_each_sample([&](Side side, profile::SampleKey sample, CostPair cost) {
      selection.emplace_back(nodes_[side][sample.stack], cost);
    });
    return analysis::merged(std::move(selection));
  }

  const Matching& matching_;
  const analysis::View& view_;
  CallTree tree_;
  StackNodes nodes_;
  CallTree::KeyNames names_ = [this](CallTree::Key key) { return std::string(matching_.name(GroupId(key))); };
};

}  // namespace

StackNodes add_matched_stacks(const Ledger& ledger, CallTree& tree) {
  // A frame that only one side has because of inlining would make the same work look like two stacks.
  HashSet<GroupId> inlined;
  for (const Transfer& transfer : ledger.transfers) {
    if (!ledger.matching.runs_on(kBase, transfer.function) || !ledger.matching.runs_on(kCandidate, transfer.function)) {
      inlined.insert(transfer.function);
    }
  }
  StackNodes nodes;
  for (const Side which : kBothSides) {
    const IndexedProfile& side = ledger.matching.sides[which];
    nodes[which] = tree.add(
        side.profile(), [&](profile::FunctionId function) { return side.group_of(function).index(); },
        [&](CallTree::Key key) { return inlined.contains(GroupId(key)); });
  }
  return nodes;
}

void add_sample_views(const Ledger& ledger, Diff& diff) {
  const SampleViews views(ledger, diff.view);
  if (diff.view.by == By::kLabel || diff.view.by == By::kObject) {
    diff.rows = views.by_label_or_object();
    return;
  }
  if (diff.view.by == By::kStack) diff.rows = views.by_stack();
  diff.tree = views.whole_tree();
}

}  // namespace whyslow::diff

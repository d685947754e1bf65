#include "profile/builder.h"

#include <algorithm>
#include <tuple>

#include "base/checked.h"
#include "base/hash.h"
#include "profile/timeline.h"

namespace whyslow::profile {
namespace {

using FunctionKey = std::tuple<StringId, StringId, ObjectId, StringId>;

// With its hash, so that a growing table need not read every string again.
struct StringEntry {
  std::string_view text;
  uint32_t hash;
  StringId id;
  bool operator==(const StringEntry& other) const { return hash == other.hash && text == other.text; }
};

struct KeyHash {
  size_t operator()(const StringEntry& key) const { return key.hash; }
  size_t operator()(const Object& key) const { return hash_all(key.path, key.build_id); }
  size_t operator()(const Location& key) const { return hash_all(key.function, key.file, key.line, key.inlined_into); }
  size_t operator()(const Stack& key) const { return hash_all(key.parent, key.function, key.call_site); }
  size_t operator()(const SampleKey& key) const { return hash_all(key.stack, key.labels); }
  size_t operator()(const Edge& key) const { return hash_all(key.caller, key.callee); }
  size_t operator()(LocationId key) const { return key.index(); }
  size_t operator()(const std::vector<Label>& labels) const {
    size_t seed = 0;
    for (const Label& label : labels) seed = hash_all(seed, label.key, label.text, label.number);
    return seed;
  }
};

template <class Key>
using RowIndex = HashMap<Key, uint32_t, KeyHash>;

template <class IdType, class Value>
IdType intern(IdVector<IdType, Value>& table, HashMap<Value, IdType, KeyHash>& index, const Value& value) {
  const auto [entry, added] = index.try_emplace(value, table.size());
  if (added) table.add(value);
  return entry->second;
}

template <class Value>
Value& element_of(std::vector<Value>& values, size_t index) {
  if (index >= values.size()) values.resize(index + 1);
  return values[index];
}

template <class Key>
size_t add_row(CostTable<Key>& table, const Key& key) {
  table.keys.push_back(key);
  for (auto& column : table.columns) column.push_back(0);
  return table.size() - 1;
}

template <class Key>
size_t row_for(CostTable<Key>& table, RowIndex<Key>& index, const Key& key) {
  const auto [entry, added] = index.try_emplace(key, static_cast<uint32_t>(table.size()));
  if (added) add_row(table, key);
  return entry->second;
}

template <class Key>
void add_costs(CostTable<Key>& table, size_t row, std::span<const int64_t> costs) {
  for (size_t event = 0; event < costs.size(); ++event) add_to(table.columns[EventId(event)][row], costs[event]);
}

}  // namespace

struct Builder::Indexes {
  HashSet<StringEntry, KeyHash> strings;
  HashMap<Object, ObjectId, KeyHash> objects;
  HashMap<FunctionKey, FunctionId> functions;
  HashMap<Location, LocationId, KeyHash> locations;
  HashMap<Stack, StackId, KeyHash> stacks;
  HashMap<std::vector<Label>, LabelSetId, KeyHash> label_sets;
  // Most stacks have one child at most, and samples no labels. Those need no hashing, which is most of a large tree's
  // time.
  std::vector<StackId> first_children;
  std::vector<uint32_t> unlabelled_rows;  // By stack; the row and 1.
  RowIndex<SampleKey> samples;
  RowIndex<LocationId> lines;
  RowIndex<Edge> edges;
  size_t moments_before_thinning = kMostMoments;
};

Builder::Builder() : indexes_(std::make_unique<Indexes>()) {}
Builder::Builder(Builder&&) noexcept = default;
Builder& Builder::operator=(Builder&&) noexcept = default;
Builder::~Builder() = default;

EventId Builder::event(std::string_view name, std::string_view unit) {
  for (const EventId id : profile_.events.ids()) {
    if (profile_.events[id].name == name) return id;
  }
  profile_.totals.add(0);
  profile_.unattributed.add(0);
  profile_.samples.columns.add(std::vector<int64_t>(profile_.samples.size()));
  profile_.lines.columns.add(std::vector<int64_t>(profile_.lines.size()));
  profile_.edges.columns.add(std::vector<int64_t>(profile_.edges.size()));
  return profile_.events.add({std::string(name), std::string(unit)});
}

StringId Builder::string(std::string_view text) {
  if (text.empty()) return {};
  StringEntry entry{text, static_cast<uint32_t>(std::hash<std::string_view>()(text))};
  if (const auto found = indexes_->strings.find(entry); found != indexes_->strings.end()) return found->id;
  entry.id = profile_.strings.add(text);
  entry.text = profile_.strings[entry.id];
  indexes_->strings.insert(entry);
  return entry.id;
}

ObjectId Builder::object(std::string_view path, std::string_view build_id, bool kernel) {
  if (path.empty() && build_id.empty()) return {};
  return intern(profile_.objects, indexes_->objects, Object{string(path), string(build_id), kernel});
}

FunctionId Builder::function(const Function& function) {
  const FunctionKey key{function.name, function.symbol, function.object, function.file};
  const auto [entry, added] = indexes_->functions.try_emplace(key, profile_.functions.size());
  if (added) return profile_.functions.add(function);
  Function& known = profile_.functions[entry->second];
  if (known.line == 0) known.line = function.line;
  if (known.code_size == 0) known.code_size = function.code_size;
  if (known.fingerprint == 0) known.fingerprint = function.fingerprint;
  if (!known.sketch) known.sketch = function.sketch;
  if (!known.aliases) known.aliases = function.aliases;
  return entry->second;
}

void Builder::reserve_functions(size_t count) {
  profile_.functions.reserve(count);
  indexes_->functions.reserve(count);
  indexes_->stacks.reserve(count);
}

void Builder::reserve_stacks(size_t count) {
  // Less would undo the doubling by which the tables grow.
  if (count <= profile_.stacks.size()) return;
  const size_t total = profile_.stacks.size() + count;
  profile_.stacks.reserve(total);
  profile_.stack_calls.reserve(total);
  profile_.samples.keys.reserve(total);
  profile_.samples.columns[EventId(0)].reserve(total);
  indexes_->stacks.reserve(total * 2 / 3);
  indexes_->first_children.reserve(total);
  indexes_->unlabelled_rows.reserve(total);
}

LocationId Builder::location(const Location& location) {
  return intern(profile_.locations, indexes_->locations, location);
}

StackId Builder::stack(StackId parent, FunctionId function, LocationId call_site) {
  const Stack stack{parent, function, call_site};
  if (parent) {
    StackId& first = element_of(indexes_->first_children, parent.index());
    if (!first) first = profile_.stacks.add(stack);
    if (profile_.stacks[first] == stack) return first;
  }
  return intern(profile_.stacks, indexes_->stacks, stack);
}

LabelSetId Builder::labels(std::vector<Label> labels) {
  if (labels.empty()) return {};
  std::ranges::sort(labels);
  return intern(profile_.label_sets, indexes_->label_sets, labels);
}

size_t Builder::sample_row(SampleKey key) {
  if (key.labels || !key.stack) return row_for(profile_.samples, indexes_->samples, key);
  uint32_t& row = element_of(indexes_->unlabelled_rows, key.stack.index());
  if (row == 0) row = static_cast<uint32_t>(add_row(profile_.samples, key)) + 1;
  return row - 1;
}

void Builder::add_sample(SampleKey key, EventId event, int64_t cost) {
  const size_t row = sample_row(key);
  add_to(profile_.samples.columns[event][row], cost);
  add_to(profile_.totals[event], cost);
}

void Builder::add_sample(SampleKey key, std::span<const int64_t> costs) {
  add_costs(profile_.samples, sample_row(key), costs);
  for (size_t event = 0; event < costs.size(); ++event) add_to(profile_.totals[EventId(event)], costs[event]);
}

void Builder::add_line(LocationId location, EventId event, int64_t cost) {
  const size_t row = row_for(profile_.lines, indexes_->lines, location);
  add_to(profile_.lines.columns[event][row], cost);
}

void Builder::add_line(LocationId location, std::span<const int64_t> costs) {
  add_costs(profile_.lines, row_for(profile_.lines, indexes_->lines, location), costs);
}

void Builder::add_calls(StackId stack, int64_t calls) {
  profile_.stack_calls.resize(profile_.stacks.size());
  add_to(profile_.stack_calls[stack], calls);
}

void Builder::add_edge(Edge edge, int64_t calls, std::span<const int64_t> inclusive_costs) {
  const size_t row = row_for(profile_.edges, indexes_->edges, edge);
  add_costs(profile_.edges, row, inclusive_costs);
  profile_.edge_calls.resize(profile_.edges.size());
  add_to(profile_.edge_calls[row], calls);
}

void Builder::add_unattributed(EventId event, int64_t cost) {
  add_to(profile_.unattributed[event], cost);
  add_to(profile_.totals[event], cost);
}

void Builder::add_moment(const Moment& moment) {
  Timeline& timeline = profile_.timeline;
  timeline.moments.push_back(moment);
  if (timeline.moments.size() < indexes_->moments_before_thinning) return;
  thin(timeline, kMostMoments / 2);
  indexes_->moments_before_thinning = std::max(kMostMoments, 2 * timeline.moments.size());
}

Profile Builder::finish() && {
  indexes_.reset();
  sort_by_time(profile_.timeline);
  if (!profile_.stack_calls.empty()) profile_.stack_calls.resize(profile_.stacks.size());
  return std::move(profile_);
}

}  // namespace whyslow::profile

#include "formats/valgrind/callgrind_costs.h"

#include <algorithm>

#include "base/checked.h"

namespace whyslow::formats {

using namespace profile;

EventId CallgrindCosts::event(std::string_view name, std::string_view unit) {
  const EventId id = builder_.event(name, unit);
  const size_t count = builder_.peek().events.size();
  self_.set_column_count(count);
  lines_.set_column_count(count);
  calls_.set_column_count(count);
  return id;
}

PieceId CallgrindCosts::piece(StringId symbol, ObjectId object, StringId file) {
  if (symbol) {
    if (symbol.index() >= first_pieces_.size()) first_pieces_.resize(symbol.index() + 1);
    FirstPiece& first = first_pieces_[symbol];
    if (!first.piece) {
      first = {pieces_.add({.symbol = symbol, .object = object, .file = file}), object, file};
      shown_.prepare(symbol);
    }
    if (first.object == object && first.file == file) return first.piece;
  }
  const auto [entry, added] = later_pieces_.try_emplace({symbol, object, file}, pieces_.size());
  if (added) pieces_.add({.symbol = symbol, .object = object, .file = file});
  return entry->second;
}

void CallgrindCosts::set_origin(const Origin& origin) {
  origin_ = origins_.try_emplace(origin, static_cast<uint32_t>(origins_.size())).first->second;
}

void CallgrindCosts::add_call(PieceId caller, PieceId callee, uint32_t entry_line, int64_t calls,
                              std::span<const int64_t> costs) {
  const size_t row = calls_.add(caller, {stand_in(caller), stand_in(callee)}, costs);
  if (row == call_counts_.size()) {
    call_counts_.push_back(0);
    entry_lines_.push_back(entry_line);
  }
  add_to(call_counts_[row], calls);
}

void CallgrindCosts::expect_growth(double factor) {
  pieces_.reserve(static_cast<size_t>(factor * static_cast<double>(pieces_.size())));
  lines_.expect_growth(factor);
  calls_.expect_growth(factor);
}

void CallgrindCosts::count_shared_lines() {
  HashMap<uint64_t, bool> shared;
  for (const Location& location : lines_.table().keys) {
    const auto [entry, added] = shared.try_emplace(Detail{}(location), false);
    entry->second = !added;
  }
  for (const Location& location : lines_.table().keys) {
    Piece& piece = pieces_[piece_behind(location.function)];
    if (location.line != 0) ++(shared[Detail{}(location)] ? piece.shared_lines : piece.own_lines);
  }
}

void CallgrindCosts::assign_roles(Dialect dialect) {
  using Role = Piece::Role;
  if (dialect == Dialect::kOther) {
    for (Piece& piece : pieces_) piece.role = Role::kFragment;
  }
  for (size_t row = 0; row < self_.table().size(); ++row) {
    Piece& piece = pieces_[self_.table().keys[row].piece];
    piece.weight += magnitude(self_.table()[EventId(0)][row]);
    if (dialect == Dialect::kOther) piece.role = Role::kDefinition;
  }
  switch (dialect) {
    case Dialect::kCachegrind:
      count_shared_lines();
      break;
    case Dialect::kCallgrind:
      // A piece that nothing calls was entered in the middle: by a long jump, or as counting began.
      for (const Edge& edge : calls_.table().keys) pieces_[piece_behind(edge.callee)].role = Role::kDefinition;
      break;
    case Dialect::kOther:
      // The object of a callee that has no block was only assumed.
      for (Piece& piece : pieces_) {
        if (piece.role == Role::kFragment) piece.object = {};
      }
      break;
  }
}

// Only what tells the parts apart becomes a label.
std::vector<LabelSetId> CallgrindCosts::origin_labels() {
  std::vector<std::vector<Label>> labels(origins_.size());
  for (const auto& [key, field] : {std::pair("pid", &Origin::pid), std::pair("thread", &Origin::thread)}) {
    const auto differs = [this, member = field](const auto& entry) {
      return entry.first.*member != origins_.begin()->first.*member;
    };
    if (std::ranges::none_of(origins_, differs)) continue;
    for (const auto& [origin, index] : origins_) {
      if (origin.*field) labels[index].push_back({.key = builder_.string(key), .number = *(origin.*field)});
    }
  }
  std::vector<LabelSetId> sets;
  sets.reserve(labels.size());
  for (auto& set : labels) sets.push_back(builder_.labels(std::move(set)));
  return sets;
}

void CallgrindCosts::move_lines_and_calls(Profile& profile, const IdVector<PieceId, FunctionId>& functions) {
  // Only the rows of a function with several pieces can become equal.
  IdVector<FunctionId, uint32_t> piece_counts(profile.functions.size());
  for (const FunctionId function : functions) ++piece_counts[function];
  const auto resolve = [&](FunctionId& id) {
    id = functions[piece_behind(id)];
    return piece_counts[id] > 1;
  };

  CostTable<Location> lines = std::move(lines_).take();
  rename_rows(lines, [&resolve](Location& at) {
    return resolve(at.function) ? std::optional(std::pair(at.function, Detail{}(at))) : std::nullopt;
  });
  profile.lines.keys.reserve(lines.size());
  for (size_t row = 0; row < lines.size(); ++row) profile.lines.keys.emplace_back(row);
  profile.locations = IdVector<LocationId, Location>(std::move(lines.keys));
  profile.lines.columns = std::move(lines.columns);

  // The counts ride along as one more column.
  profile.edges = std::move(calls_).take();
  const EventId counts = profile.edges.columns.add(std::move(call_counts_));
  rename_rows(profile.edges, [&resolve](Edge& edge) {
    const bool caller_joined = resolve(edge.caller);
    return resolve(edge.callee) || caller_joined ? std::optional(std::pair(edge.caller, edge.callee)) : std::nullopt;
  });
  profile.edge_calls = std::move(profile.edges.columns[counts]);
  profile.edges.columns.resize(counts.index());
}

Profile CallgrindCosts::finish(Dialect dialect) && {
  for (size_t row = 0; row < entry_lines_.size(); ++row) {
    uint32_t& line = pieces_[piece_behind(calls_.table().keys[row].callee)].entry_line;
    if (line == 0) line = entry_lines_[row];
  }
  assign_roles(dialect);
  const auto functions = join_pieces(pieces_, shown_, builder_);
  const auto labels = origin_labels();
  const CostTable<SelfKey> self = std::move(self_).take();
  std::vector<int64_t> costs;
  for (size_t row = 0; row < self.size(); ++row) {
    costs.clear();
    for (const auto& column : self.columns) costs.push_back(column[row]);
    builder_.add_sample({builder_.stack({}, functions[self.keys[row].piece]), labels[self.keys[row].origin]}, costs);
  }
  builder_.traits().shape = call_counts_.empty() ? Shape::kFlat : Shape::kGraph;
  Profile profile = std::move(builder_).finish();
  move_lines_and_calls(profile, functions);
  return profile;
}

}  // namespace whyslow::formats

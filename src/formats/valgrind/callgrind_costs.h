#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "base/hash.h"
#include "formats/valgrind/function_pieces.h"
#include "formats/valgrind/piece_rows.h"
#include "profile/builder.h"

namespace whyslow::formats {

// What a callgrind or cachegrind file says, kept by piece until its end shows which pieces are one function.
// Spans of costs are indexed by event, and may leave out trailing zeros.
class CallgrindCosts {
 public:
  enum class Dialect {
    kCachegrind,  // `fl=` is where the lines are, and there are no calls.
    kCallgrind,   // `fl=` is where the function was entered.
    kOther,       // `fl=` is where the function is defined, but calls may leave out the callee's file or object.
  };
  struct Origin {
    std::optional<int64_t> pid;
    std::optional<int64_t> thread;
    auto operator<=>(const Origin&) const = default;
  };

  // For strings, objects, facts and warnings.
  profile::Builder& builder() { return builder_; }
  profile::EventId event(std::string_view name, std::string_view unit);
  PieceId piece(profile::StringId symbol, profile::ObjectId object, profile::StringId file);

  // Of the self costs that follow.
  void set_origin(const Origin& origin);
  // A piece that has a block of its own gets this call, even with no cost.
  void add_self(PieceId piece, std::span<const int64_t> costs) { self_.add(piece, {piece, origin_}, costs); }
  [[gnu::always_inline]] void add_line(PieceId piece, profile::StringId file, uint32_t line,
                                       std::span<const int64_t> costs) {
    lines_.add(piece, {stand_in(piece), file, line}, costs);
  }
  void add_call(PieceId caller, PieceId callee, uint32_t entry_line, int64_t calls, std::span<const int64_t> costs);

  void expect_growth(double factor);

  profile::Profile finish(Dialect dialect) &&;

 private:
  struct SelfKey {
    PieceId piece;
    uint32_t origin;
  };
  struct FirstPiece {
    PieceId piece;
    profile::ObjectId object;
    profile::StringId file;
  };
  struct Detail {
    uint64_t operator()(const SelfKey& key) const { return key.origin; }
    uint64_t operator()(const profile::Edge& key) const { return key.callee.index(); }
    uint64_t operator()(const profile::Location& key) const { return uint64_t{key.line} << 32 | key.file.index(); }
  };

  // Lines and edges become the profile's own tables without a copy, so they hold pieces where functions will be.
  static profile::FunctionId stand_in(PieceId piece) { return profile::FunctionId(piece.index()); }
  static PieceId piece_behind(profile::FunctionId function) { return PieceId(function.index()); }

  void count_shared_lines();
  void assign_roles(Dialect dialect);
  std::vector<profile::LabelSetId> origin_labels();
  void move_lines_and_calls(profile::Profile& profile, const IdVector<PieceId, profile::FunctionId>& functions);

  profile::Builder builder_;
  ShownNames shown_{builder_};
  IdVector<PieceId, Piece> pieces_;
  // Most symbols have one piece, which is found without hashing. The others' later pieces are in the map.
  IdVector<profile::StringId, FirstPiece> first_pieces_;
  HashMap<std::tuple<profile::StringId, profile::ObjectId, profile::StringId>, PieceId> later_pieces_;
  std::map<Origin, uint32_t> origins_;
  uint32_t origin_ = 0;
  PieceRows<SelfKey, Detail> self_;
  PieceRows<profile::Location, Detail> lines_;
  PieceRows<profile::Edge, Detail> calls_;
  std::vector<int64_t> call_counts_;
  std::vector<uint32_t> entry_lines_;  // Of each call's callee.
};

}  // namespace whyslow::formats

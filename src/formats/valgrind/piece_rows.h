#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "base/checked.h"
#include "base/hash.h"
#include "formats/valgrind/function_pieces.h"
#include "profile/profile.h"

namespace whyslow::formats {

// Adds up costs by key, where every key belongs to a piece and a piece's keys mostly come together. A large callgrind
// file has millions. One hash table for all, as in the Builder, would miss the cache on each of them.
//
// While a piece is in its first run of rows, it borrows one small table that is never cleared. Only a piece that comes
// back later, or is very large, gets a table of its own.
//
// `Detail` gives the 64 bits that tell the keys of one piece apart.
template <class Key, class Detail>
class PieceRows {
 public:
  void set_column_count(size_t count) {
    while (table_.columns.size() < count) table_.columns.add(std::vector<int64_t>(table_.size()));
  }

  // `costs` may leave out trailing zeros. Returns the row.
  [[gnu::always_inline]] uint32_t add(PieceId piece, Key key, std::span<const int64_t> costs) {
    if (piece != current_ || room_ == 0) choose_slots(piece);
    const uint64_t detail = Detail{}(key);
    // With a row for each instruction, most rows repeat the last one's line.
    if (last_slot_ == nullptr || detail != last_detail_) last_slot_ = &find(slots_, first_live_, detail);
    last_detail_ = detail;
    uint32_t& slot = *last_slot_;
    if (slot > first_live_) {
      for (size_t column = 0; column < costs.size(); ++column) {
        add_to(table_.columns[profile::EventId(column)][slot - 1], costs[column]);
      }
      return slot - 1;
    }
    table_.keys.emplace_back() = key;  // push_back would build it in memory first, and stall on reading it back.
    size_t column = 0;
    for (auto& values : table_.columns) values.push_back(column < costs.size() ? costs[column++] : 0);
    --room_;
    slot = static_cast<uint32_t>(table_.size());
    return slot - 1;
  }

  // Makes room for that many times the rows so far. Room that is never touched costs nothing; a move copies all.
  void expect_growth(double factor) {
    const auto rows = static_cast<size_t>(factor * static_cast<double>(table_.size()));
    table_.keys.reserve(rows);
    for (auto& values : table_.columns) values.reserve(rows);
  }

  const profile::CostTable<Key>& table() const { return table_; }
  profile::CostTable<Key> take() && {
    own_tables_ = {};
    first_runs_ = {};
    return std::move(table_);
  }

 private:
  static constexpr size_t kBorrowedSlots = 4096;

  // Open addressing; the size is a power of two. A slot holds a row plus one.
  struct OwnTable {
    std::vector<uint32_t> slots;
    size_t used = 0;
  };
  struct Run {
    uint32_t start = 0;
    uint32_t end = 0;
  };

  // Slots of rows before `first_live` count as empty.
  uint32_t& find(std::span<uint32_t> slots, uint32_t first_live, uint64_t detail) const {
    for (size_t at = ((detail ^ detail >> 29) * 0x9e3779b97f4a7c15) >> 32;; ++at) {
      uint32_t& slot = slots[at & (slots.size() - 1)];
      if (slot <= first_live || Detail{}(table_.keys[slot - 1]) == detail) return slot;
    }
  }

  [[gnu::noinline]] void choose_slots(PieceId piece) {
    const auto size = static_cast<uint32_t>(table_.size());
    if (own_ != nullptr) own_->used += size - run_start_;
    if (own_ == nullptr && current_) first_runs_[current_] = {run_start_, size};
    current_ = piece;
    last_slot_ = nullptr;
    run_start_ = size;
    if (piece.index() >= first_runs_.size()) first_runs_.resize(piece.index() + 1);
    const Run run = first_runs_[piece];
    own_ = run.start == run.end ? nullptr : &own_tables_[piece];
    if (own_ == nullptr) {
      slots_ = borrowed_;
      first_live_ = size;
      room_ = kBorrowedSlots / 4;
      return;
    }
    if (own_->slots.empty()) {
      own_->used = run.end - run.start;
      own_->slots.resize(std::bit_ceil(2 * own_->used + 2));
      for (uint32_t row = run.start; row < run.end; ++row) find(own_->slots, 0, Detail{}(table_.keys[row])) = row + 1;
    }
    if (2 * own_->used >= own_->slots.size()) grow(*own_);
    slots_ = own_->slots;
    first_live_ = 0;
    room_ = slots_.size() / 2 - own_->used;
  }

  void grow(OwnTable& own) const {
    for (const uint32_t slot : std::exchange(own.slots, std::vector<uint32_t>(2 * own.slots.size()))) {
      if (slot != 0) find(own.slots, 0, Detail{}(table_.keys[slot - 1])) = slot;
    }
  }

  profile::CostTable<Key> table_;
  PieceId current_;
  uint32_t run_start_ = 0;
  OwnTable* own_ = nullptr;
  std::span<uint32_t> slots_;
  uint32_t first_live_ = 0;
  uint32_t* last_slot_ = nullptr;
  uint64_t last_detail_ = 0;
  size_t room_ = 0;  // Rows until the slots are too full.
  std::vector<uint32_t> borrowed_ = std::vector<uint32_t>(kBorrowedSlots);
  IdVector<PieceId, Run> first_runs_;
  HashMap<PieceId, OwnTable> own_tables_;
};

// Changes every key, and adds up the rows that become equal. `rename` changes one key in place, and returns a value to
// look it up by if it may now equal another.
template <class Key, class Rename>
void rename_rows(profile::CostTable<Key>& table, Rename rename) {
  HashMap<typename std::invoke_result_t<Rename, Key&>::value_type, size_t> rows;
  size_t kept = 0;
  for (size_t row = 0; row < table.size(); ++row) {
    if (const auto identity = rename(table.keys[row])) {
      if (const auto [entry, added] = rows.try_emplace(*identity, kept); !added) {
        for (auto& values : table.columns) add_to(values[entry->second], values[row]);
        continue;
      }
    }
    if (kept != row) {
      table.keys[kept] = table.keys[row];
      for (auto& values : table.columns) values[kept] = values[row];
    }
    ++kept;
  }
  table.keys.resize(kept);
  for (auto& values : table.columns) values.resize(kept);
}

}  // namespace whyslow::formats

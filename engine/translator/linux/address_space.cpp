#include "translator/linux/address_space.h"

#include "core/channel.h"
#include "core/containers.h"
#include "core/flow.h"
#include "translator/code/steps.h"

// The linker's names for the bounds of the engine.
extern "C" const char engine_begin[] asm("__executable_start");
extern "C" const char engine_end[] asm("_end");

namespace engine {
namespace {

constexpr Addr kNearBegin = 0x1000'0000;

constexpr Addr kFarBegin = 0x4000'0000'0000;

// Sorted and disjoint. New ones mostly come near the front, so it has room at both ends.
class RegionList {
 public:
  size_t size() const { return end_ - begin_; }
  Region& operator[](size_t index) const { return begin_[index]; }
  Region* begin() const { return begin_; }
  Region* end() const { return end_; }

  void insert(size_t index, const Region& region) {
    if (begin_ == room_.data() || end_ == room_.data() + room_.size()) move_to_middle();
    if (index < size() / 2) {
      std::copy(begin_, begin_ + index, begin_ - 1);
      --begin_;
    } else {
      std::copy_backward(begin_ + index, end_, end_ + 1);
      ++end_;
    }
    begin_[index] = region;
  }

  void erase(size_t from, size_t to) {
    if (from == to) return;
    if (from < size() - to) {
      begin_ = std::copy_backward(begin_, begin_ + from, begin_ + to);
    } else {
      end_ = std::copy(begin_ + to, end_, begin_ + from);
    }
  }

 private:
  void move_to_middle() {
    const size_t spare = size() + 64;
    const std::span room(allocate_zeroed<Region>(size() + (2 * spare)), size() + (2 * spare));
    end_ = std::copy(begin_, end_, &room[spare]);
    begin_ = &room[spare];
    release(std::exchange(room_, room).data());
  }

  std::span<Region> room_;
  Region* begin_ = nullptr;
  Region* end_ = nullptr;
};

constinit RegionList all_regions;
bool guards_all = false;

// No gap above the last place that was found is larger than this, which saves passing each mapping again.
Addr searched_down_to = kFarEnd;
uint64_t largest_gap_passed = 0;

// Of the first that ends after the address.
size_t index_from(Addr address) {
  return std::ranges::upper_bound(all_regions, address, {}, &Region::end) - all_regions.begin();
}

// Gives the index of the first region from there on.
size_t split_at(Addr address) {
  const size_t index = index_from(address);
  if (index == all_regions.size() || all_regions[index].begin >= address) return index;
  Region upper = all_regions[index];
  upper.begin = all_regions[index].end = address;
  all_regions.insert(index + 1, upper);
  return index + 1;
}

// Each pair of neighbours from `first - 1` to `last`.
void merge(size_t first, size_t last) {
  for (size_t index = std::min<size_t>(last, all_regions.size() - 1); index >= std::max<size_t>(first, 1); --index) {
    Region& lower = all_regions[index - 1];
    const Region& upper = all_regions[index];
    if (lower.end != upper.begin || lower.file != upper.file || lower.bias != upper.bias ||
        lower.protection != upper.protection || lower.shared != upper.shared)
      continue;
    lower.end = upper.end;
    lower.has_code |= upper.has_code;
    all_regions.erase(index, index + 1);
  }
}

// A block of a file relies on what it jumps to, so all of them go together.
void retire_code_of(const MappedFile* file) {
  for (Region& region : all_regions) {
    if (region.file == file && std::exchange(region.has_code, false)) retire_blocks(region.begin, region.end);
  }
}

void remove_regions(Addr begin, Addr end) {
  note_changed(begin, end);
  const size_t first = split_at(begin);
  all_regions.erase(first, split_at(end));
}

bool overlaps_engine(Addr begin, uint64_t size) {
  return begin < address_of(engine_end) && begin + size > address_of(engine_begin);
}

}  // namespace

std::span<const Region> regions() { return {all_regions.begin(), all_regions.size()}; }

const Region* region_at(Addr address) {
  const size_t index = index_from(address);
  return index < all_regions.size() && all_regions[index].contains(address) ? &all_regions[index] : nullptr;
}

bool is_guarded(const Region& region) {
  return guards_all || (region.protection & PROT_WRITE) != 0 || region.shared ||
         (region.file != nullptr && !is_elf(*region.file));
}

void guard_all_code() {
  if (!std::exchange(guards_all, true)) note_changed(0, kFarEnd);
}

void note_code_at(Addr address) { all_regions[index_from(address)].has_code = true; }

Addr find_near_place(uint64_t size, uint64_t alignment) {
  // Each placement moves all of the program's files.
  constexpr Addr kPageStep = 37;
  constexpr Addr kMostPages = 1021;
  Addr place = kNearBegin + (options.placement * kPageStep % kMostPages * kPageSize);
  for (size_t index = index_from(place);; place = all_regions[index++].end) {
    place = (place + alignment - 1) & -alignment;
    if (place > address_of(engine_begin) || size > address_of(engine_begin) - place) return 0;
    if (index == all_regions.size() || place + size <= all_regions[index].begin) return place;
  }
}

Addr find_far_place(uint64_t size, uint64_t alignment) {
  if (size <= largest_gap_passed) {
    searched_down_to = kFarEnd;
    largest_gap_passed = 0;
  }
  size_t index = index_from(searched_down_to);
  Addr end = index < all_regions.size() ? std::min(all_regions[index].begin, kFarEnd) : kFarEnd;
  for (; end > kFarBegin && size <= end - kFarBegin; end = all_regions[--index].begin) {
    const Addr place = (end - size) & -alignment;
    searched_down_to = end;
    if (index == 0 || place >= all_regions[index - 1].end) return place;
    largest_gap_passed = std::max(largest_gap_passed, end - all_regions[index - 1].end);
  }
  return 0;
}

bool is_free(Addr begin, uint64_t size) {
  const size_t index = index_from(begin);
  return !overlaps_engine(begin, size) && (index == all_regions.size() || all_regions[index].begin >= begin + size);
}

void keep_off_engine(Addr begin, uint64_t size) {
  if (overlaps_engine(begin, size))
    channel::refuse(protocol::Obstacle::kAddressTaken, std::max(begin, address_of(engine_begin)));
}

void note_changed(Addr begin, Addr end) {
  for (size_t index = index_from(begin); index < all_regions.size() && all_regions[index].begin < end; ++index) {
    const Region& region = all_regions[index];
    if (!region.has_code) continue;
    if (region.file == nullptr || !is_elf(*region.file)) {
      retire_blocks(std::max(begin, region.begin), std::min(end, region.end));
      continue;
    }
    retire_code_of(region.file);
    forget_translated_steps();
    forget_targets();
  }
}

void note_unmapped(Addr begin, Addr end) {
  remove_regions(begin, end);
  if (begin < kFarEnd) searched_down_to = std::max(searched_down_to, std::min(end, kFarEnd));
}

void note_mapped(const Region& region) {
  remove_regions(region.begin, region.end);
  const size_t index = index_from(region.begin);
  all_regions.insert(index, region);
  merge(index, index + 1);
  // These addresses may have been taken for generated code.
  if (region.file != nullptr && region.is_executable()) forget_targets();
}

void note_protected(Addr begin, Addr end, uint8_t protection) {
  const size_t first = split_at(begin);
  const size_t last = split_at(end);
  for (size_t index = first; index < last; ++index) {
    Region& region = all_regions[index];
    if (region.protection != protection) note_changed(region.begin, region.end);
    region.protection = protection;
  }
  merge(first, last);
}

}  // namespace engine

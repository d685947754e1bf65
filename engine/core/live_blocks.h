// The heap's live blocks, by address.
//
// Most are small and aligned, and are freed near where others were just made. Those are kept as their site alone, in a
// shadow of the heap, which is as kind to the caches as that is. The rest go into a hash table.
#pragma once

#include <utility>

#include "core/containers.h"

namespace engine {

struct LiveBlock {
  Addr key;  // its address
  uint64_t size;
  uint32_t site;

  bool used() const { return key != 0; }
  static uint64_t hash(Addr address) { return hash_of(address); }
};

class LiveBlocks {
 public:
  // Stands for the size of a block that is that of its site.
  static constexpr uint64_t kSizeOfSite = ~uint64_t{0};
  static constexpr uint64_t kLargestShadowed = 512;

  // Both give the block that was there, or else one that is not used(). One that was shadowed has kSizeOfSite.
  LiveBlock replace(const LiveBlock& block, bool has_size_of_site) {
    if (has_size_of_site && block.size <= kLargestShadowed && block.key % kGranule == 0) [[likely]] {
      const uint32_t before = std::exchange(*slot_of(block.key, true), block.site + 1);
      return before != 0 ? LiveBlock{block.key, kSizeOfSite, before - 1} : remove_other(block.key);
    }
    const LiveBlock before = remove(block.key);
    others_.claim(block.key) = block;
    return before;
  }

  LiveBlock remove(Addr address) {
    uint32_t* slot = address % kGranule == 0 ? slot_of(address, false) : nullptr;
    if (slot != nullptr && *slot != 0) return {address, kSizeOfSite, std::exchange(*slot, 0) - 1};
    return remove_other(address);
  }

  void clear() {
    for (const auto& entry : shadows_.slots()) release(entry.value);
    shadows_.clear();
    others_.clear();
  }

 private:
  static constexpr Addr kGranule = 16;
  // As much as fills a chunk of the engine's allocator.
  static constexpr Addr kSlotsPerShadow = 1020;

  LiveBlock remove_other(Addr address) {
    LiveBlock* other = others_.find(address);
    if (other == nullptr) return {};
    const LiveBlock block = *other;
    others_.erase(other);
    return block;
  }

  uint32_t* slot_of(Addr address, bool makes) {
    const Addr granule = address / kGranule;
    auto* entry = shadows_.find(granule / kSlotsPerShadow);
    if (entry == nullptr) [[unlikely]] {
      if (!makes) return nullptr;
      entry = add_shadow(granule / kSlotsPerShadow);
    }
    return &entry->value[granule % kSlotsPerShadow];
  }

  [[gnu::noinline]] MapEntry<Addr, uint32_t*>* add_shadow(Addr number) {
    auto& entry = shadows_.claim(number);
    entry.value = allocate_zeroed<uint32_t>(kSlotsPerShadow);
    return &entry;
  }

  HashMap<Addr, uint32_t*> shadows_;  // each slot is a site and 1
  HashTable<LiveBlock> others_;
};

}  // namespace engine

// SPDX-License-Identifier: MIT
#include "core/counters.h"

#include <algorithm>
#include "core/containers.h"

namespace engine {
namespace {

struct BasicBlock {
  Location start;
  uint32_t first_length;  // index into `all_lengths`
  uint32_t instructions;
};

// Untouched pages cost nothing. The largest programs use about a million.
constexpr size_t kMaxBasicBlocks = size_t{1} << 24U;
constinit std::array<uint64_t, kMaxBasicBlocks> counters{};

constinit Vector<BasicBlock> basic_blocks;  // the one with id n is at n - 1
constinit Vector<uint8_t> all_lengths;
constinit HashMap<Pair, BasicBlockId> known_basic_blocks;

std::span<const uint8_t> lengths_of(const BasicBlock& basic_block) {
  return {&all_lengths[basic_block.first_length], basic_block.instructions};
}

// Generated code has no location, so its basic blocks are told apart by their lengths alone.
uint64_t shape_of(std::span<const uint8_t> lengths) {
  uint64_t hash = 0;
  for (const uint8_t length : lengths) hash = hash_of(hash, length);
  return (hash & ~uint64_t{0xff}) | lengths.size();
}

}  // namespace

BasicBlockId basic_block_at(Location start, std::span<const uint8_t> lengths) {
  auto& known = known_basic_blocks.claim({start, shape_of(lengths)});
  if (!known.used()) {
    basic_blocks.push({start, all_lengths.size(), static_cast<uint32_t>(lengths.size())});
    for (const uint8_t length : lengths) all_lengths.push(length);
    known.value = basic_blocks.size();
    if (known.value == kMaxBasicBlocks) {
      channel::fail("the program ran more distinct code than it has counters for");
    }
  }
  return known.value;
}

uint32_t instructions_in(BasicBlockId basic_block) { return basic_blocks[basic_block - 1].instructions; }

uint64_t* counter_of(BasicBlockId basic_block) { return &counters[basic_block]; }

uint32_t cut_short(BasicBlockId basic_block, uint64_t done_bytes) {
  const BasicBlock whole = basic_blocks[basic_block - 1];
  std::array<uint8_t, 256> done{};
  uint32_t count = 0;
  for (uint64_t at = 0; count < whole.instructions && at != done_bytes; ++count) {
    done[count] = lengths_of(whole)[count];
    at += done[count];
  }
  if (count == whole.instructions) return 0;
  --counters[basic_block];
  if (count > 0) ++counters[basic_block_at(whole.start, {done.data(), count})];
  return whole.instructions - count;
}

void report_counters() {
  channel::Batch<protocol::AddressCount> batch(protocol::Message::kAddresses);
  for (BasicBlockId id = 1; id <= basic_blocks.size(); ++id) {
    const BasicBlock& basic_block = basic_blocks[id - 1];
    if (counters[id] == 0) continue;
    if (protocol::object_of(basic_block.start) == protocol::kNoObject) {
      batch.add({protocol::kNowhere, counters[id] * basic_block.instructions});
      continue;
    }
    Location at = basic_block.start;
    for (const uint8_t length : lengths_of(basic_block)) {
      batch.add({at, counters[id]});
      at += length;
    }
  }
}

void reset_counters() { std::fill_n(counters.begin(), basic_blocks.size() + 1, 0); }

}  // namespace engine

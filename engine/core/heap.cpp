#include "core/heap.h"

#include "core/channel.h"
#include "core/entry_hooks.h"
#include "core/flow.h"
#include "core/value_limit.h"

namespace engine {
namespace {

// One stack and one size.
struct Site {
  uint32_t node;
  int64_t size;
  protocol::HeapCounts counts;  // `leaked_bytes` is what is live now
  uint64_t peak_number;         // the peak that `peak_bytes` describes
};

constinit Vector<Site> sites;
constinit HashMap<Pair, uint32_t> site_numbers;  // index + 1
constinit HashTable<LiveBlock> live_blocks;
constinit ValueLimit size_limit;

uint64_t live_bytes = 0;
uint64_t highest_live_bytes = 0;
uint64_t latest_peak = 0;

// A new peak only takes a new number. A site that has not changed since still holds its value at
// that peak, and copies it just before it does change.
Site& up_to_date(Site& site) {
  if (site.peak_number != latest_peak) {
    site.peak_number = latest_peak;
    site.counts.peak_bytes = site.counts.leaked_bytes;
  }
  return site;
}

uint32_t site_for(uint32_t node, uint64_t bytes) {
  const int64_t size = size_limit.group(static_cast<int64_t>(bytes));
  auto& known = site_numbers.claim({node, static_cast<uint64_t>(size)});
  if (!known.used()) {
    sites.push({node, size, {}, latest_peak});
    known.value = sites.size();
    size_limit.note(size);
  }
  return known.value - 1;
}

void subtract_live(const LiveBlock& block) {
  up_to_date(sites[block.site]).counts.leaked_bytes -= block.size;
  live_bytes -= block.size;
}

void add_live(const LiveBlock& block) {
  // The address can be live already if a pool hands out the start of a block that it got earlier.
  if (LiveBlock* same = live_blocks.find(block.key)) {
    subtract_live(*same);
    *same = block;
  } else {
    live_blocks.claim(block.key) = block;
  }
  up_to_date(sites[block.site]).counts.leaked_bytes += block.size;
  live_bytes += block.size;
  if (live_bytes > highest_live_bytes) {
    highest_live_bytes = live_bytes;
    ++latest_peak;
  }
}

LiveBlock remove_live(Addr address) {
  LiveBlock* found = address == 0 ? nullptr : live_blocks.find(address);
  if (found == nullptr) return {};
  const LiveBlock block = *found;
  live_blocks.erase(found);
  subtract_live(block);
  return block;
}

void on_free(Addr address) {
  const LiveBlock block = remove_live(address);
  if (block.used() && running.stack.newest_block == address) ++sites[block.site].counts.temporaries;
}

uint64_t requested_size(const protocol::AllocatorRole& role) {
  if (role.copies_string) {
    const Addr text = argument(role.size);
    const uint64_t most = role.count == 0 ? ~uint64_t{0} : argument(role.count);
    return string_length_checked(text, most) + 1;
  }
  const uint64_t mask = ~uint64_t{0} >> (64U - role.size_bits);
  return (argument(role.size) & mask) * (role.count == 0 ? 1 : argument(role.count) & mask);
}

Addr new_address(const HeapCall& call, uint64_t result) {
  if (call.in_place) return result >= call.size ? call.resized : 0;
  if (call.result_slot == 0) return result;
  return static_cast<int>(result) == 0 ? peek<Addr>(call.result_slot).value_or(0) : 0;
}

}  // namespace

uint64_t LiveBlock::hash(Addr address) { return hash_of(address); }

void begin_heap_call(const protocol::AllocatorRole& role) {
  if (role.size == 0) {
    on_free(argument(role.releases));
    return;
  }
  if (!watch_return()) return;
  HeapCall& call = running.stack.heap_call;
  call.size = requested_size(role);
  call.node = index_of(running.node);
  call.counted = running.counting != 0;
  call.in_place = role.in_place;
  call.result_slot = role.result == 0 ? 0 : argument(role.result);
  call.resized = role.releases == 0 ? 0 : argument(role.releases);
  // Now, not on return: by then another thread may have been given the same address.
  call.before = remove_live(call.resized);
}

void end_heap_call(const HeapCall& call, const uint64_t* result) {
  const Addr address = result == nullptr ? 0 : new_address(call, *result);
  if (address == 0) {
    // A failed resize keeps the block; a resize to nothing frees it.
    if (call.before.used() && call.size != 0) add_live(call.before);
    return;
  }
  running.stack.newest_block = address;
  if (!call.counted) return;
  const uint32_t site = site_for(call.node, call.size);
  protocol::HeapCounts& counts = sites[site].counts;
  ++counts.allocations;
  counts.allocated_bytes += call.size;
  if (call.resized != 0) ++counts.reallocations;
  add_live({address, call.size, site});
}

void want_heap_nodes() {
  for (const Site& site : sites) want_in_report(site.node);
}

void report_heap(HeapReport kind, protocol::Summary& summary) {
  channel::Batch<protocol::HeapSite> batch(protocol::Message::kHeapSites);
  for (Site& site : sites) {
    protocol::HeapCounts counts = up_to_date(site).counts;
    if (kind == HeapReport::kInterim) counts.peak_bytes = 0;
    if (kind != HeapReport::kExited) counts.leaked_bytes = 0;
    batch.add({reported_number(site.node), site.size, counts});
  }
  summary.ranged_sizes = size_limit.ranged();
}

void reset_heap_totals() {
  for (Site& site : sites) site.counts = {0, 0, site.counts.peak_bytes, site.counts.leaked_bytes, 0, 0};
}

void reset_heap() {
  sites.clear();
  site_numbers.clear();
  live_blocks.clear();
  size_limit.reset();
  live_bytes = highest_live_bytes = 0;
  running.stack.heap_call.before = {};
}

}  // namespace engine

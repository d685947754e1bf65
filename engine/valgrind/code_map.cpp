// SPDX-License-Identifier: GPL-2.0-or-later
#include "core/code_map.h"

#include <algorithm>

#include "core/containers.h"
#include "valgrind/valgrind.h"

namespace engine {
namespace {

struct Object {
  uint32_t id;
  bool has_lines;
  std::span<Function> functions;
  std::span<protocol::Range> ranges;
};

struct Mapping {
  Addr begin;
  Addr end;
  Addr bias;
  const Object* object;  // null if the file is not ELF
};

constinit Function generated{.id = protocol::kGeneratedCode, .allocator = {}};
constinit HashMap<uint64_t, const Object*> objects;
constinit Vector<Mapping> mappings;

template <typename T>
std::span<T> receive_array(size_t count) {
  const std::span<T> items(static_cast<T*>(VG_(malloc)("whyslow", count * sizeof(T))), count);
  channel::receive(items.data(), items.size_bytes());
  return items;
}

// Asks at every new mapping, because a path or an inode may hold another file by now.
const Object* fetch_object(const NSegment& segment) {
  const protocol::ObjectRequest request{segment.dev, segment.ino};
  channel::send(protocol::Message::kWantObject, &request, sizeof request, VG_(am_get_filename)(&segment));
  protocol::ObjectHeader header{};
  channel::receive(&header, sizeof header);
  if (header.object == protocol::kNoObject) return nullptr;
  const Object received{header.object, header.has_lines != 0, receive_array<Function>(header.functions),
                        receive_array<protocol::Range>(header.ranges)};
  auto& known = objects.claim(header.object);
  if (known.used()) {
    VG_(free)(received.functions.data());
    VG_(free)(received.ranges.data());
  } else {
    known.value = &(*allocate_zeroed<Object>() = received);
  }
  return known.value;
}

CodeRange range_in(const Mapping& mapping, Addr address) {
  if (mapping.object == nullptr) return generated_code(mapping.begin, mapping.end);
  const Object& object = *mapping.object;
  const uint64_t offset = address - mapping.bias;
  CodeRange found{address, address + 1, &object.functions.front(), object.id, mapping.bias, object.has_lines};
  const auto next = std::ranges::upper_bound(object.ranges, offset, {}, &protocol::Range::begin);
  if (next != object.ranges.begin()) {
    const protocol::Range& range = next[-1];
    if (offset - range.begin < range.size) {
      found.begin = std::max(mapping.begin, range.begin + mapping.bias);
      found.end = std::min(mapping.end, range.begin + range.size + mapping.bias);
      found.function = &object.functions[range.function];
    }
  }
  return found;
}

}  // namespace

CodeRange generated_code(Addr begin, Addr end) { return {.begin = begin, .end = end, .function = &generated}; }

CodeRange code_at(Addr address) {
  for (const Mapping& mapping : mappings) {
    if (address >= mapping.begin && address < mapping.end) return range_in(mapping, address);
  }
  const NSegment* segment = VG_(am_find_nsegment)(address);
  if (segment == nullptr || segment->kind != SkFileC) {
    // Anonymous memory can shrink without our translations being discarded, so claim little.
    constexpr Addr kPageSize = 4096;
    const Addr page = address - (address % kPageSize);
    return generated_code(page, page + kPageSize);
  }
  // Copied first: allocating changes the table that `segment` points into.
  Mapping mapping{segment->start, segment->end + 1, segment->start - static_cast<Addr>(segment->offset), nullptr};
  mapping.object = fetch_object(*segment);
  return range_in(mappings.push(mapping), address);
}

bool forget_code(Addr begin, SizeT size) {
  const size_t before = mappings.size();
  for (size_t index = before; index-- > 0;) {
    if (mappings[index].begin < begin + size && begin < mappings[index].end) mappings.remove_unordered(index);
  }
  return mappings.size() != before;
}

}  // namespace engine

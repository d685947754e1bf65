#include "core/memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "core/channel.h"
#include "core/kernel.h"

namespace engine {
namespace {

// A block is a power of two in size, with this in front of what its owner sees. Large ones are mappings of their own.
struct alignas(16) Chunk {
  size_t size;
  Chunk* next_free;
};

constexpr size_t kLargestPooled = size_t{1} << 15U;
constexpr size_t kPoolSize = size_t{1} << 20U;

constinit std::array<Chunk*, std::bit_width(kLargestPooled) + 1> free_chunks{};
Addr pool_next = 0;
Addr pool_end = 0;

void* checked_mapping(int64_t result) {
  if (is_error(result)) channel::refuse(protocol::Obstacle::kOutOfMemory);
  return pointer_at<void>(result);
}

Chunk* pooled_chunk(size_t size) {
  Chunk*& first = free_chunks[std::bit_width(size)];
  if (Chunk* reused = first) {
    first = reused->next_free;
    return static_cast<Chunk*>(std::memset(reused, 0, size));
  }
  if (pool_end - pool_next < size) {
    pool_next = address_of(reserve_pages(kPoolSize));
    pool_end = pool_next + kPoolSize;
  }
  pool_next += size;
  return pointer_at<Chunk>(pool_next - size);
}

Chunk* chunk_of(void* block) { return static_cast<Chunk*>(block) - 1; }

}  // namespace

void* allocate(size_t size) {
  const size_t whole =
      size + sizeof(Chunk) > kLargestPooled ? page_ceiling(size + sizeof(Chunk)) : std::bit_ceil(size + sizeof(Chunk));
  Chunk* chunk = whole > kLargestPooled ? static_cast<Chunk*>(reserve_pages(whole)) : pooled_chunk(whole);
  chunk->size = whole;
  return chunk + 1;
}

void* reallocate(void* block, size_t size) {
  if (block == nullptr) return allocate(size);
  Chunk* chunk = chunk_of(block);
  if (size + sizeof(Chunk) <= chunk->size) return block;
  if (chunk->size > kLargestPooled) {
    const size_t whole = page_ceiling(size + sizeof(Chunk));
    chunk = static_cast<Chunk*>(checked_mapping(system_call(SYS_mremap, chunk, chunk->size, whole, MREMAP_MAYMOVE)));
    chunk->size = whole;
    return chunk + 1;
  }
  void* larger = std::memcpy(allocate(size), block, chunk->size - sizeof(Chunk));
  release(block);
  return larger;
}

void release(void* block) {
  if (block == nullptr) return;
  Chunk* chunk = chunk_of(block);
  if (chunk->size > kLargestPooled) return release_pages(chunk, chunk->size);
  Chunk*& first = free_chunks[std::bit_width(chunk->size)];
  chunk->next_free = first;
  first = chunk;
}

void* reserve_pages(size_t size) {
  return checked_mapping(
      system_call(SYS_mmap, 0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
}

void release_pages(void* pages, size_t size) { system_call(SYS_munmap, pages, size); }

void zero_pages(void* pages, size_t size) { system_call(SYS_madvise, pages, size, MADV_DONTNEED); }

void expect_growth(void* pages, size_t size) {
  if (size > 2 * kHugePageSize)
    system_call(SYS_madvise, page_floor(address_of(pages) + kHugePageSize), size - kHugePageSize, MADV_HUGEPAGE);
}

}  // namespace engine

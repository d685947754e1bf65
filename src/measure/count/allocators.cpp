#include "measure/count/allocators.h"

#include <array>
#include <initializer_list>

#include "base/hash.h"
#include "base/text.h"

namespace whyslow::measure {
namespace {

using protocol::AllocatorRole;
using RoleTable = HashMap<std::string_view, AllocatorRole, std::hash<std::string_view>>;

constexpr AllocatorRole kSizeFirst{.size = 1};
constexpr AllocatorRole kFreeFirst{.releases = 1};

RoleTable table_of(std::initializer_list<std::pair<AllocatorRole, std::string_view>> rows) {
  RoleTable table;
  for (const auto& [role, names] : rows) {
    for (const std::string_view name : split(names, ' ')) table.emplace(name, role);
  }
  return table;
}

// The C library's names, and jemalloc's own, which other allocators offer under a prefix.
const RoleTable& malloc_family() {
  static const RoleTable table = table_of({
      {kSizeFirst, "malloc valloc pvalloc mallocx"},
      {{.size = 2}, "memalign aligned_alloc"},
      {{.size = 2, .count = 1}, "calloc"},
      {{.size = 3, .result = 1}, "posix_memalign"},
      {{.size = 2, .releases = 1}, "realloc reallocf rallocx"},
      {{.size = 3, .count = 2, .releases = 1}, "reallocarray"},
      {{.size = 2, .releases = 1, .in_place = true}, "xallocx"},
      {kFreeFirst, "free cfree free_sized free_aligned_sized dallocx sdallocx"},
  });
  return table;
}

const RoleTable& mimalloc_extras() {
  static const RoleTable table = table_of({
      {kSizeFirst,
       "zalloc malloc_small zalloc_small malloc_aligned zalloc_aligned malloc_aligned_at zalloc_aligned_at new "
       "new_nothrow new_aligned new_aligned_nothrow"},
      {{.size = 2, .count = 1}, "mallocn new_n calloc_aligned calloc_aligned_at"},
      {{.size = 2, .releases = 1}, "rezalloc new_realloc realloc_aligned rezalloc_aligned realloc_aligned_at expand"},
      {{.size = 3, .count = 2, .releases = 1}, "reallocn recalloc new_reallocn recalloc_aligned"},
      {{.size = 2},
       "heap_malloc heap_zalloc heap_malloc_small heap_malloc_aligned heap_zalloc_aligned heap_malloc_aligned_at"},
      {{.size = 3, .count = 2}, "heap_calloc heap_mallocn heap_calloc_aligned"},
      {{.size = 3, .releases = 2}, "heap_realloc heap_reallocf heap_rezalloc heap_realloc_aligned"},
      {{.size = 1, .copies_string = true}, "strdup"},
      {{.size = 1, .count = 2, .copies_string = true}, "strndup"},
      {kFreeFirst, "free_size free_aligned free_size_aligned"},
  });
  return table;
}

const RoleTable& rust_family() {
  static const RoleTable table = table_of({
      {kSizeFirst, "alloc alloc_zeroed"},
      {{.size = 4, .releases = 1}, "realloc"},
      {kFreeFirst, "dealloc"},
  });
  return table;
}

std::optional<AllocatorRole> look_up(const RoleTable& table, std::string_view symbol, std::string_view prefix) {
  if (!symbol.starts_with(prefix)) return std::nullopt;
  const auto found = table.find(symbol.substr(prefix.size()));
  return found == table.end() ? std::nullopt : std::optional(found->second);
}

// The global operators, plain, sized, aligned or nothrow; not placement forms, which take other arguments.
std::optional<AllocatorRole> cpp_operator(std::string_view symbol) {
  const bool allocates = symbol.starts_with("_Znwm") || symbol.starts_with("_Znam");
  if (!allocates && !symbol.starts_with("_ZdlPv") && !symbol.starts_with("_ZdaPv")) return std::nullopt;
  symbol.remove_prefix(allocates ? 5 : 6);
  for (const std::string_view parameter :
       {allocates ? "" : "m", "St11align_val_t", "RKSt9nothrow_t", "12__hot_cold_t"}) {
    if (symbol.starts_with(parameter)) symbol.remove_prefix(parameter.size());
  }
  if (!symbol.empty()) return std::nullopt;
  return allocates ? kSizeFirst : kFreeFirst;
}

// Since Rust 1.87 they are mangled: _RNvCs<hash>_7___rustc12___rust_alloc.
std::optional<AllocatorRole> rust_entry_point(std::string_view symbol) {
  constexpr std::string_view kCrate = "7___rustc";
  if (const size_t crate = symbol.starts_with("_RNvC") ? symbol.find(kCrate) : std::string_view::npos;
      crate != std::string_view::npos) {
    const size_t separator = symbol.find('_', crate + kCrate.size());
    if (separator != std::string_view::npos) symbol.remove_prefix(separator + 1);
  }
  for (const std::string_view prefix : {"__rust_", "__rdl_", "__rg_"}) {
    if (auto role = look_up(rust_family(), symbol, prefix)) return role;
  }
  return std::nullopt;
}

}  // namespace

std::optional<AllocatorRole> known_allocator(std::string_view symbol) {
  // A version or an LTO suffix leaves the arguments as they are. `.part` and `.isra` do not, and stay on.
  symbol = symbol.substr(0, std::min(symbol.find('@'), symbol.find(".llvm.")));
  for (const std::string_view prefix : {"", "__libc_", "je_", "_rjem_", "_rjem_je_", "mi_", "tc_"}) {
    if (auto role = look_up(malloc_family(), symbol, prefix)) return role;
  }
  if (auto role = look_up(mimalloc_extras(), symbol, "mi_")) return role;
  if (symbol.starts_with("tc_new") || symbol == "tc_malloc_skip_new_handler") return kSizeFirst;
  if (symbol.starts_with("tc_delete")) return kFreeFirst;
  if (auto role = cpp_operator(symbol)) return role;
  return rust_entry_point(symbol);
}

}  // namespace whyslow::measure

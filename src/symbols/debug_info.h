#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/hash.h"
#include "symbols/elf_file.h"

namespace whyslow::symbols {

struct SourcePosition {
  std::string_view file;  // Empty where unknown.
  uint32_t line = 0;
};

// A function's code, out of line or inlined, as the debug information describes it.
struct Scope {
  Dwarf_Die entry{};
  Scope* inlined_into = nullptr;
};

struct SourceFunction {
  std::string_view linkage_name;  // May be empty.
  std::string name;               // With its namespaces, if there is no linkage name.
  SourcePosition defined_at;
};

struct IntegerType {
  unsigned bits = 64;
  bool is_signed = true;
};

// The DWARF of one file, read a unit at a time as addresses are asked for. One thread at a time.
class DebugInfo {
 public:
  // Null if the file has none that can be read.
  static std::unique_ptr<DebugInfo> open(const ElfFile& file);
  DebugInfo(const DebugInfo&) = delete;
  DebugInfo& operator=(const DebugInfo&) = delete;
  ~DebugInfo();

  SourcePosition position_of(uint64_t address);
  // The innermost one, or null.
  const Scope* scope_at(uint64_t address);
  SourceFunction describe(const Scope& scope);
  // Where an inlined scope was called.
  SourcePosition call_site_of(const Scope& scope);

  // Those of the integer and pointer arguments of the function at `address`, in the order of their registers, as far as
  // that is certain: a structure may take any number of them.
  std::vector<IntegerType> argument_types(uint64_t address);

 private:
  template <class Value>
  struct Span {
    uint64_t start;
    uint64_t end;
    Value value;
  };
  struct Unit {
    Dwarf_Die entry;     // Has the lines.
    Dwarf_Die contents;  // Has the functions: the same entry, or that of a split .dwo file.
    bool scanned = false;
    std::vector<Span<Scope*>> scopes;  // Disjoint, each with the innermost scope.
  };

  explicit DebugInfo(Dwarf* dwarf);
  Unit* unit_at(uint64_t address);
  void scan_scopes(Unit& unit);
  void collect_scopes(Dwarf_Die parent, Scope* enclosing, int depth, std::vector<Span<Scope*>>& spans);
  std::string_view file_named_by(Dwarf_Attribute* attribute);
  std::string_view full_path(Dwarf_Die unit, const char* name);
  std::string qualified_name(Dwarf_Die function);

  Dwarf* dwarf_;
  std::vector<Unit> units_;
  std::vector<Span<uint32_t>> unit_spans_;
  std::deque<Scope> scopes_;
  HashMap<std::pair<const void*, const void*>, std::unique_ptr<std::string>> paths_;  // By unit and name.
  HashMap<const void*, std::vector<Dwarf_Die>> children_;
};

}  // namespace whyslow::symbols

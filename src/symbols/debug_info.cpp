#include "symbols/debug_info.h"

#include <dwarf.h>

#include <algorithm>
#include <optional>

namespace whyslow::symbols {
namespace {

constexpr int kDeepestEntry = 1000;

// Linkers leave the ranges of discarded code at or near zero.
template <class Visit>
void for_each_range(Dwarf_Die* entry, Visit visit) {
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  for (ptrdiff_t at = 0; (at = dwarf_ranges(entry, at, &base, &start, &end)) > 0;) {
    if (start > 1 && end > start) visit(start, end);
  }
}

template <class Spans>
auto* span_at(Spans& spans, uint64_t address) {
  const auto next = std::ranges::upper_bound(spans, address, {}, [](const auto& span) { return span.start; });
  return next != spans.begin() && address < std::prev(next)->end ? &*std::prev(next) : nullptr;
}

// Cuts nested spans into disjoint ones in which the innermost wins. Parents must come before their children.
template <class Spans>
Spans flatten(Spans nested) {
  std::ranges::stable_sort(
      nested, [](const auto& a, const auto& b) { return std::pair(a.start, b.end) < std::pair(b.start, a.end); });
  Spans flat;
  Spans open;
  uint64_t done = 0;
  const auto advance_to = [&](uint64_t address) {
    while (!open.empty() && done < address) {
      const uint64_t end = std::min(open.back().end, address);
      if (end > done) flat.push_back({std::exchange(done, end), end, open.back().value});
      if (open.back().end <= done) open.pop_back();
    }
    done = address;
  };
  for (const auto& span : nested) {
    advance_to(span.start);
    open.push_back(span);
  }
  advance_to(UINT64_MAX);
  return flat;
}

std::string_view string_attribute(Dwarf_Die* entry, unsigned name) {
  Dwarf_Attribute attribute;
  const char* text = dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
  return text == nullptr ? "" : text;
}

uint32_t number_of(Dwarf_Attribute* attribute) {
  Dwarf_Word number = 0;
  return dwarf_formudata(attribute, &number) == 0 ? static_cast<uint32_t>(number) : 0;
}

// The declaration, which is the entry that stands inside its namespaces.
Dwarf_Die declaration_of(Dwarf_Die entry) {
  for (const unsigned link : {DW_AT_abstract_origin, DW_AT_abstract_origin, DW_AT_specification}) {
    Dwarf_Attribute attribute;
    Dwarf_Die target;
    if (dwarf_formref_die(dwarf_attr(&entry, link, &attribute), &target) != nullptr) entry = target;
  }
  return entry;
}

// Without its qualifiers and other names.
std::optional<Dwarf_Die> type_of(Dwarf_Die entry) {
  Dwarf_Attribute attribute;
  Dwarf_Die type;
  if (dwarf_formref_die(dwarf_attr_integrate(&entry, DW_AT_type, &attribute), &type) == nullptr ||
      dwarf_peel_type(&type, &type) != 0)
    return std::nullopt;
  return dwarf_tag(&type) == DW_TAG_enumeration_type ? type_of(type) : type;
}

bool is_scalar(Dwarf_Die type) {
  const int tag = dwarf_tag(&type);
  return (tag == DW_TAG_base_type || tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
          tag == DW_TAG_rvalue_reference_type) &&
         dwarf_bytesize(&type) <= 8;
}

}  // namespace

std::unique_ptr<DebugInfo> DebugInfo::open(const ElfFile& file) {
  file.unpack_debug_sections();
  Dwarf* dwarf = file.has_dwarf() ? dwarf_begin_elf(file.handle(), DWARF_C_READ, nullptr) : nullptr;
  if (dwarf == nullptr) return nullptr;
  std::unique_ptr<DebugInfo> info(new DebugInfo(dwarf));
  return info->units_.empty() ? nullptr : std::move(info);
}

// The units' own ranges serve as the index, because clang writes no .debug_aranges.
DebugInfo::DebugInfo(Dwarf* dwarf) : dwarf_(dwarf) {
  Dwarf_CU* handle = nullptr;
  uint8_t type = 0;
  Dwarf_Die entry;
  Dwarf_Die split;
  while (dwarf_get_units(dwarf_, handle, &handle, nullptr, &type, &entry, &split) == 0) {
    if (type != DW_UT_compile && type != DW_UT_skeleton) continue;
    const auto index = static_cast<uint32_t>(units_.size());
    units_.push_back({entry, type == DW_UT_skeleton && split.addr != nullptr ? split : entry});
    for_each_range(&entry, [&](uint64_t start, uint64_t end) { unit_spans_.push_back({start, end, index}); });
  }
  unit_spans_ = flatten(std::move(unit_spans_));
}

DebugInfo::~DebugInfo() { dwarf_end(dwarf_); }

DebugInfo::Unit* DebugInfo::unit_at(uint64_t address) {
  const auto* span = span_at(unit_spans_, address);
  return span == nullptr ? nullptr : &units_[span->value];
}

SourcePosition DebugInfo::position_of(uint64_t address) {
  Unit* unit = unit_at(address);
  Dwarf_Line* row = unit == nullptr ? nullptr : dwarf_getsrc_die(&unit->entry, address);
  int line = 0;
  if (row == nullptr || dwarf_lineno(row, &line) != 0) return {};
  return {full_path(unit->entry, dwarf_linesrc(row, nullptr, nullptr)), static_cast<uint32_t>(line)};
}

const Scope* DebugInfo::scope_at(uint64_t address) {
  Unit* unit = unit_at(address);
  if (unit == nullptr) return nullptr;
  if (!unit->scanned) scan_scopes(*unit);
  const auto* span = span_at(unit->scopes, address);
  return span == nullptr ? nullptr : span->value;
}

void DebugInfo::scan_scopes(Unit& unit) {
  std::vector<Span<Scope*>> spans;
  collect_scopes(unit.contents, nullptr, 0, spans);
  unit.scopes = flatten(std::move(spans));
  unit.scanned = true;
}

void DebugInfo::collect_scopes(Dwarf_Die parent, Scope* enclosing, int depth, std::vector<Span<Scope*>>& spans) {
  Dwarf_Die entry;
  if (depth > kDeepestEntry || dwarf_child(&parent, &entry) != 0) return;
  do {
    Scope* scope = enclosing;
    switch (const int tag = dwarf_tag(&entry)) {
      case DW_TAG_subprogram:
      case DW_TAG_inlined_subroutine:
        if (dwarf_hasattr(&entry, DW_AT_declaration) != 0) continue;
        scope = nullptr;
        for_each_range(&entry, [&](uint64_t start, uint64_t end) {
          if (scope == nullptr) {
            scope = &scopes_.emplace_back(Scope{entry, tag == DW_TAG_subprogram ? nullptr : enclosing});
          }
          spans.push_back({start, end, scope});
        });
        if (scope == nullptr && tag == DW_TAG_inlined_subroutine) scope = enclosing;
        break;
      case DW_TAG_lexical_block:
      case DW_TAG_namespace:
      case DW_TAG_module:
      case DW_TAG_class_type:
      case DW_TAG_structure_type:
      case DW_TAG_union_type:
      case DW_TAG_enumeration_type:
        break;
      default:
        continue;
    }
    collect_scopes(entry, scope, depth + 1, spans);
  } while (dwarf_siblingof(&entry, &entry) == 0);
}

SourceFunction DebugInfo::describe(const Scope& scope) {
  Dwarf_Die entry = scope.entry;
  SourceFunction function{.linkage_name = string_attribute(&entry, DW_AT_linkage_name)};
  if (function.linkage_name.empty()) function.linkage_name = string_attribute(&entry, DW_AT_MIPS_linkage_name);
  function.name =
      function.linkage_name.empty() ? qualified_name(entry) : std::string(string_attribute(&entry, DW_AT_name));
  Dwarf_Attribute attribute;
  function.defined_at.file = file_named_by(dwarf_attr_integrate(&entry, DW_AT_decl_file, &attribute));
  function.defined_at.line = number_of(dwarf_attr_integrate(&entry, DW_AT_decl_line, &attribute));
  return function;
}

std::vector<IntegerType> DebugInfo::argument_types(uint64_t address) {
  const Scope* scope = scope_at(address);
  while (scope != nullptr && scope->inlined_into != nullptr) scope = scope->inlined_into;
  std::vector<IntegerType> types;
  Dwarf_Die function = scope == nullptr ? Dwarf_Die() : scope->entry;
  Dwarf_Die child;
  if (scope == nullptr || dwarf_child(&function, &child) != 0) return types;
  if (const auto result = type_of(function); result && !is_scalar(*result)) return types;
  do {
    if (dwarf_tag(&child) != DW_TAG_formal_parameter) continue;
    std::optional<Dwarf_Die> type = type_of(child);
    if (!type || !is_scalar(*type)) break;
    Dwarf_Attribute attribute;
    const uint32_t encoding = number_of(dwarf_attr(&*type, DW_AT_encoding, &attribute));
    if (encoding == DW_ATE_float || encoding == DW_ATE_complex_float) continue;
    const int bytes = dwarf_bytesize(&*type);
    types.push_back({bytes > 0 ? 8U * bytes : 64U, encoding == DW_ATE_signed || encoding == DW_ATE_signed_char});
  } while (dwarf_siblingof(&child, &child) == 0);
  return types;
}

SourcePosition DebugInfo::call_site_of(const Scope& scope) {
  Dwarf_Die entry = scope.entry;
  Dwarf_Attribute file;
  Dwarf_Attribute line;
  return {file_named_by(dwarf_attr(&entry, DW_AT_call_file, &file)),
          number_of(dwarf_attr(&entry, DW_AT_call_line, &line))};
}

// Not dwarf_decl_file, which takes index 0 for no file although DWARF 5 uses it.
std::string_view DebugInfo::file_named_by(Dwarf_Attribute* attribute) {
  Dwarf_Die unit;
  Dwarf_Half version = 0;
  Dwarf_Files* files = nullptr;
  if (attribute == nullptr ||
      dwarf_cu_die(attribute->cu, &unit, &version, nullptr, nullptr, nullptr, nullptr, nullptr) == nullptr) {
    return {};
  }
  // A split unit's file numbers are those of its skeleton.
  uint8_t type = 0;
  Dwarf_Die skeleton;
  dwarf_cu_info(attribute->cu, nullptr, &type, nullptr, &skeleton, nullptr, nullptr, nullptr);
  if (type == DW_UT_split_compile && skeleton.addr != nullptr) unit = skeleton;
  const uint32_t index = number_of(attribute);
  if ((index == 0 && version < 5) || dwarf_getsrcfiles(&unit, &files, nullptr) != 0) return {};
  return full_path(unit, dwarf_filesrc(files, index, nullptr, nullptr));
}

std::string_view DebugInfo::full_path(Dwarf_Die unit, const char* name) {
  if (name == nullptr) return {};
  auto& path = paths_[{unit.cu, name}];
  if (!path) {
    // libdw has already put the folder in front of some names, which shows only where it is relative.
    const std::string_view folder = string_attribute(&unit, DW_AT_comp_dir);
    const bool whole = folder.size() > 1 && std::string_view(name).starts_with(std::string(folder) + "/");
    path = std::make_unique<std::string>((whole ? sys::Path(name) : sys::Path(folder) / name).lexically_normal());
  }
  return *path;
}

// Entries have no link to their parent, so this walks down from the unit by position.
std::string DebugInfo::qualified_name(Dwarf_Die function) {
  Dwarf_Die declaration = declaration_of(function);
  Dwarf_Die at;
  std::string name;
  if (dwarf_diecu(&declaration, &at, nullptr, nullptr) == nullptr) return name;
  const bool has_scopes = dwarf_srclang(&at) != DW_LANG_C11 && dwarf_srclang(&at) != DW_LANG_C99;
  while (has_scopes) {
    auto [known, added] = children_.try_emplace(at.addr);
    Dwarf_Die child;
    for (int status = added ? dwarf_child(&at, &child) : 1; status == 0; status = dwarf_siblingof(&child, &child)) {
      known->second.push_back(child);
    }
    const auto next = std::ranges::upper_bound(known->second, declaration.addr, std::less(), &Dwarf_Die::addr);
    if (next == known->second.begin() || std::prev(next)->addr == declaration.addr) break;
    at = *std::prev(next);
    const std::string_view scope = string_attribute(&at, DW_AT_name);
    const int tag = dwarf_tag(&at);
    if (!scope.empty()) name.append(scope).append("::");
    if (scope.empty() && (tag == DW_TAG_structure_type || tag == DW_TAG_class_type)) name += "{lambda}::";
  }
  return name.append(string_attribute(&function, DW_AT_name));
}

}  // namespace whyslow::symbols

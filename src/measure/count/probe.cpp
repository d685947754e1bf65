#include "measure/count/probe.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/numbers.h"
#include "base/text.h"
#include "protocol.h"

namespace whyslow::measure {
namespace {

constexpr unsigned kLastArgument = 16;

struct Syntax {
  const char* what;
  const char* remedy;

  Error error(std::string_view text, std::string_view problem) const {
    return input_error(fmt::format("the {} '{}' {}", what, text, problem), remedy);
  }
};

constexpr Syntax kProbeSyntax{
    "probe",
    "Write it as 'FUNCTION' or 'FUNCTION LABEL=arg1'. Add :i32, :u8 or the like to an argument narrower than 64 bits."};
constexpr Syntax kAllocatorSyntax{
    "allocator", "Write it as 'pool_alloc size=arg2', 'pool_free free=arg2' or 'pool_resize free=arg2 size=arg3'."};

ProbeLabel parse_label(std::string_view word, std::string_view text, const Syntax& syntax) {
  const size_t equals = word.find('=');
  const auto parts = split(word.substr(equals + 1), ':');
  ProbeLabel label{.name = std::string(word.substr(0, equals))};
  if (!parts.empty() && parts[0].starts_with("arg"))
    label.argument = parse_number<unsigned>(parts[0].substr(3)).value_or(0);
  if (label.argument < 1 || label.argument > kLastArgument || parts.size() > 2) {
    throw syntax.error(
        text, fmt::format("has '{}' where it needs one of arg1 to arg{}", word.substr(equals + 1), kLastArgument));
  }
  if (parts.size() == 1) return label;
  label.has_type = true;
  label.is_signed = parts[1].starts_with('i');
  const bool integer = label.is_signed || parts[1].starts_with('u');
  label.bits = integer ? parse_number<unsigned>(parts[1].substr(1)).value_or(0) : 0;
  if (label.bits != 8 && label.bits != 16 && label.bits != 32 && label.bits != 64) {
    throw syntax.error(text, fmt::format("has the unknown type '{}'", parts[1]));
  }
  return label;
}

// A name may itself hold spaces and equals signs, as `operator new` and `Big::operator+=` do.
bool is_label(std::string_view word) {
  const size_t equals = word.find('=');
  return equals != std::string_view::npos && equals > 0 && !contains(word.substr(0, equals), "operator") &&
         word.substr(0, equals).find_first_of(":<>()") == std::string_view::npos;
}

Probe parse_function_and_labels(std::string_view text, const Syntax& syntax) {
  Probe probe;
  std::string_view rest = trim(text);
  while (!rest.empty()) {
    const size_t start = rest.find_last_of(" \t") + 1;
    if (!is_label(rest.substr(start))) break;
    ProbeLabel label = parse_label(rest.substr(start), text, syntax);
    if (std::ranges::find(probe.labels, label.name, &ProbeLabel::name) != probe.labels.end()) {
      throw syntax.error(text, fmt::format("has '{}' twice", label.name));
    }
    probe.labels.insert(probe.labels.begin(), std::move(label));
    rest = trim(rest.substr(0, start));
  }
  if (rest.empty()) throw syntax.error(text, "names no function");
  probe.function = rest;
  return probe;
}

}  // namespace

Probe parse_probe(std::string_view text) {
  Probe probe = parse_function_and_labels(text, kProbeSyntax);
  if (probe.labels.size() > protocol::kMaxProbeLabels) {
    throw kProbeSyntax.error(text, fmt::format("has more than {} labels", protocol::kMaxProbeLabels));
  }
  return probe;
}

DeclaredAllocator parse_allocator(std::string_view text) {
  const Probe parsed = parse_function_and_labels(text, kAllocatorSyntax);
  DeclaredAllocator allocator{.function = parsed.function};
  for (const ProbeLabel& label : parsed.labels) {
    unsigned* role = label.name == "size"     ? &allocator.size
                     : label.name == "count"  ? &allocator.count
                     : label.name == "free"   ? &allocator.releases
                     : label.name == "result" ? &allocator.result
                                              : nullptr;
    if (role == nullptr) {
      throw kAllocatorSyntax.error(text, fmt::format("has '{}', not size, count, free or result", label.name));
    }
    if (label.bits != 64 && role != &allocator.size && role != &allocator.count) {
      throw kAllocatorSyntax.error(text, fmt::format("gives a type to '{}', which is a pointer", label.name));
    }
    if (label.bits != 64) allocator.size_bits = std::min(allocator.size_bits, label.bits);
    *role = label.argument;
  }
  if (allocator.size == 0 && (allocator.releases == 0 || allocator.count != 0 || allocator.result != 0)) {
    throw kAllocatorSyntax.error(text, "does not say which argument is the size, or the block to free");
  }
  return allocator;
}

}  // namespace whyslow::measure

// SPDX-License-Identifier: GPL-2.0-or-later
#include "core/options.h"

#include "core/containers.h"
#include "valgrind/valgrind.h"

namespace engine {

namespace {

const char* value_of(const char* argument, const char* name) {
  const SizeT length = VG_(strlen)(name);
  return VG_(strncmp)(argument, name, length) == 0 && argument[length] == '=' ? argument + length + 1 : nullptr;
}

// Reads a decimal number and the separator after it.
uint64_t take_number(const char*& text) {
  HChar* end = nullptr;
  const uint64_t number = VG_(strtoull10)(text, &end);
  text = *end == '\0' ? end : end + 1;
  return number;
}

template <typename T>
bool read_number(const char* argument, const char* name, T& out) {
  const char* value = value_of(argument, name);
  if (value != nullptr) out = static_cast<T>(take_number(value));
  return value != nullptr;
}

bool read_text(const char* argument, const char* name, const char*& out) {
  const char* value = value_of(argument, name);
  if (value != nullptr) out = value;
  return value != nullptr;
}

// --probe-label=PROBE,LABEL,ARGUMENT,BITS,SIGNED
bool read_probe_label(const char* argument) {
  const char* value = value_of(argument, "--probe-label");
  if (value == nullptr) return false;
  const uint64_t probe = take_number(value);
  const uint64_t index = take_number(value);
  if (probe >= protocol::kMaxProbes || index >= protocol::kMaxProbeLabels) return false;
  ProbeLabel& label = options.probes[probe][index];
  label.argument = static_cast<uint8_t>(take_number(value));
  label.bits = static_cast<uint8_t>(take_number(value));
  label.is_signed = take_number(value) != 0;
  return true;
}

}  // namespace

Bool parse_option(const HChar* argument) {
  if (read_number(argument, "--seed", options.seed)) {
    options.seeded = true;
    return True;
  }
  return static_cast<Bool>(
      read_text(argument, "--socket", options.socket) || read_text(argument, "--tree", options.tree) ||
      read_text(argument, "--tree-alias", options.tree_alias) ||
      read_number(argument, "--channel", options.inherited_channel) ||
      read_number(argument, "--region", options.region) || read_number(argument, "--markers", options.markers) ||
      read_number(argument, "--markers-on", options.markers_on) ||
      read_number(argument, "--watch-inputs", options.watches_inputs) ||
      read_number(argument, "--misses", options.simulates_misses) ||
      read_number(argument, "--max-nodes", options.max_nodes) ||
      read_number(argument, "--placement", options.placement) ||
      read_number(argument, "--supervisor", options.supervisor) || read_probe_label(argument));
}

void pass_on(const char* name, uint64_t value) {
  constexpr int kLongest = 64;
  char* text = allocate_zeroed<char>(kLongest);
  VG_(snprintf)(text, kLongest, "%s=%lu", name, value);
  XArray* arguments = VG_(args_for_valgrind);
  for (Word index = 0; index < VG_(sizeXA)(arguments); ++index) {
    char*& argument = *static_cast<char**>(VG_(indexXA)(arguments, index));
    if (value_of(argument, name) != nullptr) {
      argument = text;
      return;
    }
  }
  VG_(addToXA)(arguments, static_cast<const void*>(&text));
}

}  // namespace engine

#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "profile/profile.h"
#include "profile/string_table.h"

// A processed profile as plain values, the same for every version. Each index is in range, or kAbsent.
namespace whyslow::formats::firefox {

inline constexpr int64_t kAbsent = -1;

struct Library {
  std::string path;
  std::string build_id;  // In hex. Made from a Breakpad id, it has only its first 16 bytes.
  std::string breakpad_id;
};

struct FileFrame {
  std::string_view name;
  std::string_view file;
  std::string_view resource;  // The name of its library, which may be all that is known of it.
  int64_t library = kAbsent;
  int64_t address = kAbsent;  // From the library's first segment. In a caller, it is inside the call already.
  uint32_t line = 0;
  uint32_t function_line = 0;
  bool inlined = false;  // Into the frame before it.
  bool kernel = false;
};

struct FileTables {
  std::vector<FileFrame> frames;
  std::vector<int64_t> stack_frames;
  std::vector<int64_t> stack_prefixes;  // Always earlier.
};

struct FileThread {
  std::string name;
  std::string process_name;
  int64_t pid = 0;
  int64_t tid = 0;
  size_t tables = 0;
  std::vector<int64_t> stacks;
  std::vector<int64_t> times;    // In nanoseconds. Empty, or one a sample, as are the weights.
  std::vector<int64_t> weights;  // Durations are in nanoseconds.
  std::string weight_type;
  std::map<std::string, std::vector<int64_t>> own_costs;  // By event, if whyslow wrote the file.
};

// See firefox_schema.h.
struct OwnMeta {
  std::vector<profile::Event> events;
  std::string default_event;
  profile::Traits traits;
  std::map<std::string, std::string> facts;
};

struct File {
  int64_t version = 0;
  std::string command;
  int64_t interval = 0;  // The nanoseconds that a sample stands for; 0 if unknown.
  std::vector<Library> libraries;
  std::vector<FileTables> tables;  // One for all threads, or one for each.
  std::vector<FileThread> threads;
  std::optional<OwnMeta> own;
  std::vector<std::string> notes;  // On thinning.
  bool rounded = false;            // Some weights were fractions.
  profile::StringTable strings;    // Holds the frames' texts.
};

// The binary container that the viewer also saves: JSON whose long arrays are typed slabs.
bool is_json_slabs(std::string_view head);
File parse_file(std::string_view bytes, const std::string& name);

// The symbols that `samply record --unstable-presymbolicate` writes beside a profile.
struct SidecarSymbol {
  uint64_t size = 0;
  std::string name;
};
// By Breakpad id, then by address.
using Sidecar = std::map<std::string, std::map<uint64_t, SidecarSymbol>>;
Sidecar parse_sidecar(std::string_view bytes, const std::string& name);

}  // namespace whyslow::formats::firefox

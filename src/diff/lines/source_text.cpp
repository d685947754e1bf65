#include "diff/lines/source_text.h"

#include "base/hash.h"
#include "base/text.h"
#include "runtimes/library_code.h"
#include "sys/files.h"

namespace whyslow::diff {
namespace {

bool edited_after_build(const sys::Path& source, const sys::Path& object) {
  std::error_code error;
  const auto built = std::filesystem::last_write_time(object, error);
  return !error && std::filesystem::last_write_time(source, error) > built;
}

}  // namespace

std::optional<std::string> read_source(const std::string& path) {
  constexpr uintmax_t kLargest = 64 << 20;
  std::error_code error;
  return std::filesystem::file_size(path, error) <= kLargest ? sys::read_file_if_present(path) : std::nullopt;
}

const LineHashes* SourceFile::line_hashes() const {
  const auto found = profile.source_hashes.find(file);
  return found == profile.source_hashes.end() ? nullptr : &found->second;
}

LineHashes hash_lines(std::string_view text) {
  // 24 bits are plenty to align by, and keep the profile small.
  constexpr int kDroppedBits = 40;
  LineHashes hashes;
  for (const std::string_view line : split_lines(text)) {
    hashes.push_back(static_cast<uint32_t>(stable_hash("\n\n\n\n", stable_hash(trim(line))) >> kDroppedBits));
  }
  return hashes;
}

void add_line_hashes(profile::Profile& profile) {
  HashSet<profile::StringId> seen;
  for (const profile::Location& location : profile.locations) {
    if (location.line == 0 || !seen.insert(location.file).second) continue;
    const std::string_view path = profile.text(location.file);
    if (!path.starts_with('/') || runtimes::is_system_source(path)) continue;
    const auto text = read_source(std::string(path));
    if (text && !edited_after_build(path, profile.object_path(location.function))) {
      profile.source_hashes[location.file] = hash_lines(*text);
    }
  }
}

std::optional<std::string> find_source(const profile::Profile& profile, profile::StringId file) {
  const std::string_view path = profile.text(file);
  const auto hashes = profile.source_hashes.find(file);
  for (const std::string& place : {std::string(path), runtimes::display_path(profile, path)}) {
    auto text = read_source(place);
    if (text && (hashes == profile.source_hashes.end() || hashes->second == hash_lines(*text))) return text;
  }
  return std::nullopt;
}

}  // namespace whyslow::diff

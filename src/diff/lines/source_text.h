#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "base/side.h"
#include "diff/lines/alignment.h"
#include "profile/profile.h"

namespace whyslow::diff {

// Blind to indentation and line ends.
LineHashes hash_lines(std::string_view text);

// Stores the line hashes of the program's own source files, so that two profiles can be aligned after
// the files have changed or on another machine. The text itself is never stored.
void add_line_hashes(profile::Profile& profile);

// The text of a source file, if it is at its recorded path or under the current folder, and is still
// what the profile was made from, as far as the profile can tell.
std::optional<std::string> find_source(const profile::Profile& profile, profile::StringId file);

// A source file that one side's profile names.
struct SourceFile {
  Side side;
  std::string relative;  // To the root of its checkout. It starts with a slash if the file lies elsewhere.
  const profile::Profile& profile;
  profile::StringId file;

  // Null if the profile cannot tell which text it was made from.
  const LineHashes* line_hashes() const;
};
// By the line hashes that vouch for each.
using SourceTexts = std::map<LineHashes, std::string>;

using SourceFinder = std::function<std::optional<std::string>(const SourceFile&)>;

// Nothing for what is not a plain file, or is far too large for source.
std::optional<std::string> read_source(const std::string& path);

}  // namespace whyslow::diff

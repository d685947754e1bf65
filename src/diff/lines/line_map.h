#pragma once

#include <map>
#include <optional>

#include "base/side.h"
#include "diff/lines/source_text.h"
#include "diff/match/ledger.h"

namespace whyslow::diff {

// A source line, numbered as the candidate has it, or as the base has it if it is gone.
struct LineKey {
  Side side = kCandidate;
  profile::StringId file;  // Of that side's profile.
  uint32_t line = 0;

  auto operator<=>(const LineKey&) const = default;
};

struct PlacedLine {
  LineKey key;
  bool touched = false;
};

// Carries the base's lines over to the candidate's: by the text diff of the two files where their line
// hashes are known, and otherwise by the distance from the start of the function.
class LineMap {
 public:
  struct FilePair {
    BySide<profile::StringId> files;
    std::optional<Alignment> alignment;
  };

  LineMap(const Matching& matching, Mode mode, SourceFinder find);

  // Unset for cost that has no line.
  std::optional<PlacedLine> place(Side side, const Ledger::Line& line);
  // The same, but the line of a call if that was edited and the inlined code was not.
  std::optional<PlacedLine> place_at_edit(Side side, const Ledger::Line& line);
  std::optional<PlacedLine> place_frame(Side side, profile::LocationId frame);
  // Whether the change edited a line of the function that ran on either side.
  bool was_edited(GroupId function);
  // The function that the line is shown in.
  profile::FunctionId function_of(Side side, const Ledger::Line& line) const;
  const FilePair& pair_of(Side side, profile::StringId file);
  std::string path(Side side, profile::StringId file) const;
  // Only if it is what the profile was made from, as far as the profile can tell.
  std::optional<std::string> text(Side side, profile::StringId file) const;
  const SourceTexts& texts_found() const { return texts_; }

 private:
  void pair_files();
  const FilePair& align(Side side, profile::StringId file);
  void find_edited_functions(Side side);
  // Whether the profile has anything on this line; of this function, if one is given.
  bool is_code(Side side, profile::StringId file, uint32_t line, GroupId function = {});
  profile::LocationId shown_frame(Side side, const Ledger::Line& line) const;
  const LineHashes* hashes(Side side, profile::StringId file);
  std::optional<LineKey> by_function_start(Side side, const profile::Location& location) const;
  // The nearest line of the same function on the other side that has the same text.
  std::optional<LineKey> same_text_near(Side side, const profile::Location& location, LineKey guess);

  const Matching& matching_;
  Mode mode_;
  SourceFinder find_;
  mutable SourceTexts texts_;
  BySide<HashMap<profile::StringId, profile::StringId>> counterparts_;
  BySide<HashSet<std::tuple<profile::StringId, uint32_t, GroupId>>> lines_of_code_;
  std::optional<HashSet<GroupId>> edited_;
  std::map<BySide<profile::StringId>, FilePair> pairs_;
  BySide<HashMap<profile::StringId, const FilePair*>> pairs_by_file_;  // Asked once for every line.
  BySide<std::map<profile::StringId, std::optional<LineHashes>>> hashes_;
};

}  // namespace whyslow::diff

#pragma once

#include <map>
#include <optional>

#include "diff/lines/source_text.h"
#include "diff/match/ledger.h"

namespace whyslow::diff {

// A source line, numbered as the candidate has it, or as the base has it if it is gone.
struct LineKey {
  size_t side = kCandidate;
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
    std::array<profile::StringId, 2> files;
    std::optional<Alignment> alignment;
  };

  LineMap(const Matching& matching, bool raw, SourceFinder find);

  // Unset for cost that has no line.
  std::optional<PlacedLine> place(size_t side, const Ledger::Line& line);
  // The same, but the line of a call if that was edited and the inlined code was not.
  std::optional<PlacedLine> place_at_edit(size_t side, const Ledger::Line& line);
  std::optional<PlacedLine> place_frame(size_t side, profile::LocationId frame);
  // Whether the change edited a line of the function that ran on either side.
  bool was_edited(GroupId function);
  // The function that the line is shown in.
  profile::FunctionId function_of(size_t side, const Ledger::Line& line) const;
  const FilePair& pair_of(size_t side, profile::StringId file);
  std::string path(size_t side, profile::StringId file) const;
  // Only if it is what the profile was made from, as far as the profile can tell.
  std::optional<std::string> text(size_t side, profile::StringId file) const;

 private:
  void pair_files();
  const FilePair& align(size_t side, profile::StringId file);
  void find_edited_functions(size_t side);
  // Whether the profile has anything on this line; of this function, if one is given.
  bool is_code(size_t side, profile::StringId file, uint32_t line, GroupId function = {});
  profile::LocationId shown_frame(size_t side, const Ledger::Line& line) const;
  const LineHashes* hashes(size_t side, profile::StringId file);
  std::optional<LineKey> by_function_start(size_t side, const profile::Location& location) const;
  // The nearest line of the same function on the other side that has the same text.
  std::optional<LineKey> same_text_near(size_t side, const profile::Location& location, LineKey guess);

  const Matching& matching_;
  bool raw_;
  SourceFinder find_;
  std::array<HashMap<profile::StringId, profile::StringId>, 2> counterparts_;
  std::array<HashSet<std::tuple<profile::StringId, uint32_t, GroupId>>, 2> lines_of_code_;
  std::optional<HashSet<GroupId>> edited_;
  std::map<std::array<profile::StringId, 2>, FilePair> pairs_;
  std::array<HashMap<profile::StringId, const FilePair*>, 2> pairs_by_file_;  // Asked once for every line.
  std::array<std::map<profile::StringId, std::optional<LineHashes>>, 2> hashes_;
};

}  // namespace whyslow::diff

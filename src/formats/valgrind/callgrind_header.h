#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "formats/common/text_input.h"
#include "formats/valgrind/callgrind_costs.h"

namespace whyslow::formats {

// The `key: value` lines of callgrind and cachegrind files: what they say about each part, and whether the part's
// costs bear them out.
class CallgrindHeader {
 public:
  // How to read the cost lines of the current part.
  struct Layout {
    std::vector<profile::EventId> events;  // By column.
    bool in_order = true;                  // Column n is event n.
    size_t positions = 1;
    bool has_line = true;  // As the last position.
  };

  explicit CallgrindHeader(CallgrindCosts& costs) : costs_(costs) {}

  // The key of a line that the format defines; empty for any other line.
  static std::string_view key_of(std::string_view line);
  // True if the line starts another file, whose names and positions are its own.
  bool read(TextInput& input, std::string_view line);
  void note_call() { part_.has_calls = true; }
  // Self cost, by event.
  void count(std::span<const int64_t> costs);
  void end_file(const TextInput& input);
  // Sets the facts that all parts agree on.
  void describe() const;

  const Layout& layout() const { return layout_; }
  bool by_callgrind() const { return !callgrind_version_.empty(); }
  bool any_by_callgrind() const { return !versions_.empty(); }
  bool any_by_cachegrind() const { return any_by_cachegrind_; }
  // No cost has come since the part's last line of totals.
  bool has_total() const { return part_.totals || part_.summary; }
  bool closed() const { return part_.closed; }
  bool has_body() const { return part_.has_body; }
  // Why parts look cut off or corrupt.
  const std::vector<std::string>& doubts() const { return doubts_; }

 private:
  struct Claim {
    std::vector<int64_t> costs;  // By column.
    size_t line;
  };
  struct Part {
    std::vector<int64_t> sums;  // By event.
    std::optional<Claim> summary;
    std::optional<Claim> totals;
    bool has_header = false;
    bool has_body = false;
    bool has_calls = false;
    bool closed = false;
    bool cachegrind_header = false;
  };

  void read_events(TextInput& input, std::string_view names);
  void read_positions(TextInput& input, std::string_view names);
  void read_claim(TextInput& input, std::string_view line, std::optional<Claim>& claim);
  void end_part(const TextInput& input);
  std::string find_doubt(const TextInput& input) const;

  CallgrindCosts& costs_;
  Layout layout_;
  Part part_;
  CallgrindCosts::Origin origin_;
  std::string callgrind_version_;
  bool other_creator_ = false;
  bool any_by_cachegrind_ = false;
  std::map<std::string, std::string, std::less<>> units_;
  std::set<std::string> commands_;
  std::set<std::string> versions_;
  std::vector<std::string> doubts_;
};

}  // namespace whyslow::formats

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/numbers.h"
#include "base/text.h"
#include "formats/common/limits.h"
#include "formats/common/valgrind_names.h"
#include "formats/common/words.h"
#include "formats/valgrind/callgrind.h"
#include "formats/valgrind/callgrind_costs.h"
#include "formats/valgrind/callgrind_fields.h"
#include "formats/valgrind/callgrind_header.h"

namespace whyslow::formats {
namespace {

using namespace profile;

// What `(id)` stands for. Callgrind counts from 1, but the format allows any number.
template <class Value>
class Abbreviations {
 public:
  void define(uint64_t id, Value value) {
    // Bounded by the count, so that one large id cannot take much memory.
    if (id >= 4096 + 16 * ++defined_) {
      sparse_[id] = value;
      return;
    }
    if (id >= dense_.size()) dense_.resize(id + 1);
    dense_[id] = value;
  }
  std::optional<Value> find(uint64_t id) const {
    if (id < dense_.size() && dense_[id]) return dense_[id];
    const auto found = sparse_.find(id);
    return found == sparse_.end() ? std::nullopt : std::optional(found->second);
  }

 private:
  uint64_t defined_ = 0;
  std::vector<std::optional<Value>> dense_;
  HashMap<uint64_t, Value> sparse_;
};

bool starts_cost_line(char first) {
  constexpr uint64_t kStarts = 0x3ffULL << '0' | 1ULL << '+' | 1ULL << '-' | 1ULL << '*';
  return static_cast<unsigned char>(first) < 64 && (kStarts >> first & 1) != 0;
}

// Without a total, only the calls can show that a file was cut after a whole line.
void warn_of_lost_callees(Profile& profile, const std::string& name) {
  HashSet<FunctionId> described;
  for (const auto& sample : profile.samples.keys) described.insert(profile.stacks[sample.stack].function);
  for (const auto& edge : profile.edges.keys) described.insert(edge.caller);
  for (size_t row = 0; row < profile.edges.size(); ++row) {
    const FunctionId callee = profile.edges.keys[row].callee;
    if (described.contains(callee) || profile.edges[EventId(0)][row] <= 0) continue;
    profile.warnings.add(WarningCode::kCutOff,
                         fmt::format("{}: calls to {} have a cost, but the function has none, so the file looks cut "
                                     "off, and its total too low.",
                                     name, printable(profile.name(callee))));
    return;
  }
}

// The lines between the headers.
class CallgrindParser {
 public:
  void read(TextInput& input) {
    input_ = &input;
    std::string_view line;
    while (input.next(line)) {
      if (line.empty()) continue;
      if (starts_cost_line(line.front())) {
        read_cost_line(line);
      } else if (line.front() != '#') {
        read_other_line(line);
      }
    }
    if (now_.call) throw input.error("the file ends between `calls=` and its cost, so it is cut off");
    end_block();
    if (costs_.builder().peek().events.empty() || (!has_costs_ && !header_.closed())) {
      throw input.error("the callgrind profile ends before its first cost");
    }
    const size_t earlier_doubts = header_.doubts().size();
    const bool has_total = header_.has_total();
    header_.end_file(input);
    if (header_.doubts().size() == earlier_doubts) {
      if (last_line_is_name_) input.reject("a name has no costs after it", {});
      if (!has_total && input.unterminated() && !is_prompt(line) && !line.empty()) input.doubt_if_unterminated();
      unchecked_ = !has_total && input.warnings().empty();
    }
    costs_.builder().warn(input.warnings());
  }

  Document finish() && {
    using Dialect = CallgrindCosts::Dialect;
    constexpr size_t kMostDoubts = 5;
    const auto& all = header_.doubts();
    for (size_t index = 0; index < std::min(all.size(), kMostDoubts); ++index)
      costs_.builder().warn(WarningCode::kCutOff, all[index] + ".");
    if (all.size() > kMostDoubts)
      costs_.builder().warn(WarningCode::kCutOff, fmt::format("So may {} more parts.", all.size() - kMostDoubts));
    header_.describe();
    const Dialect dialect = header_.any_by_callgrind()    ? Dialect::kCallgrind
                            : header_.any_by_cachegrind() ? Dialect::kCachegrind
                                                          : Dialect::kOther;
    Profile profile = std::move(costs_).finish(dialect);
    if (unchecked_) warn_of_lost_callees(profile, input_->name());
    return {dialect == Dialect::kCachegrind ? "cachegrind" : "callgrind", std::move(profile)};
  }

 private:
  struct Symbol {
    StringId text;
    bool recursive = false;
  };
  struct Call {
    int64_t count;
    uint32_t entry_line;
  };

  // What the lines so far have set.
  struct State {
    Abbreviations<Symbol> symbols;
    Abbreviations<StringId> files;
    Abbreviations<ObjectId> objects;
    ObjectId object;
    std::optional<StringId> function_file;  // fl=
    StringId file;                          // fl=, fi= or fe=
    std::optional<Symbol> function;
    // The callee's object and file hold for one call.
    std::optional<ObjectId> callee_object;
    std::optional<StringId> callee_file;
    std::optional<Symbol> callee;
    std::optional<Call> call;
    bool jump = false;
    uint64_t position = 0;
  };

  // Text after a part's totals is the rest of a log, and no cost is lost with it.
  void reject(std::string_view cause, std::string_view line) {
    if (!header_.closed() || piece_) input_->reject(cause, line);
  }

  uint32_t line_of(uint64_t position) const {
    return header_.layout().has_line && position <= INT32_MAX ? static_cast<uint32_t>(position) : 0;
  }

  // Only the last can be a line, so the others are checked and dropped.
  [[gnu::always_inline]] bool read_positions(CallgrindFields& fields, uint64_t& last) const {
    for (size_t left = header_.layout().positions; left > 1; --left) {
      if (uint64_t address = 0; fields.done() || !fields.position(address)) return false;
    }
    return !fields.done() && fields.position(last);
  }

  void read_cost_line(std::string_view line) {
    if (now_.call || now_.jump) return read_call_or_jump_source(line);
    const auto count = read_numbers(line, now_.position);
    if (!count || *count == 0) return;
    const std::span<const int64_t> costs = by_event(*count);
    for (size_t event = 0; event < costs.size(); ++event) {
      if (__builtin_add_overflow(block_costs_[event], costs[event], &block_costs_[event])) fail_on_overflow(line);
    }
    costs_.add_line(piece_, now_.file, line_of(now_.position), costs);
  }

  [[gnu::noinline]] void read_call_or_jump_source(std::string_view line) {
    uint64_t position = now_.position;
    const auto count = read_numbers(line, position);
    if (!count) return;
    now_.jump = false;
    // A jump need not have a line of its own.
    if (!now_.call && *count > 0) return read_cost_line(line);
    // Callgrind itself measures from the last line of self cost, whatever its manual says.
    if (!header_.by_callgrind()) now_.position = position;
    if (now_.call) end_call(by_event(*count));
  }

  // Fills `columns_` and says how many; nothing for a line that was rejected.
  [[gnu::always_inline]] std::optional<size_t> read_numbers(std::string_view line, uint64_t& position) {
    CallgrindFields fields(line);
    bool valid = read_positions(fields, position);
    const size_t most = header_.layout().events.size();
    size_t count = 0;
    for (; valid && !fields.done() && count < most; ++count) valid = fields.cost(columns_[count]);
    if ((!valid || !fields.done()) && !only_zeros_follow(fields, valid, line)) return std::nullopt;
    input_->accept();
    last_line_is_name_ = false;
    if (!piece_) begin_block(line);
    return count;
  }

  [[noreturn, gnu::cold]] void fail_on_overflow(std::string_view line) const {
    throw input_->error("a cost does not fit in 63 bits once this line is added", line);
  }

  // Rejects the line otherwise.
  [[gnu::cold]] bool only_zeros_follow(CallgrindFields fields, bool valid, std::string_view line) {
    if (header_.layout().events.empty() && valid) throw input_->error("a cost comes before any `events:` line", line);
    int64_t extra = 0;
    while (valid && extra == 0 && !fields.done()) valid = fields.cost(extra);
    if (valid && extra == 0) return true;
    if (fields.too_large()) throw input_->error("a number does not fit in 63 bits", line);
    if (valid && !header_.closed()) throw input_->error("the line has more costs than there are events", line);
    reject("expected a position and whole numbers", line);
    return false;
  }

  std::span<const int64_t> by_event(size_t count) {
    return header_.layout().in_order ? std::span(columns_.data(), count) : reordered(count);
  }
  [[gnu::noinline]] std::span<const int64_t> reordered(size_t count) {
    reordered_.assign(block_costs_.size(), 0);
    for (size_t column = 0; column < count; ++column) {
      reordered_[header_.layout().events[column].index()] = columns_[column];
    }
    return reordered_;
  }

  [[gnu::noinline]] void begin_block(std::string_view line) {
    if (header_.layout().events.empty()) throw input_->error("a cost comes before any `events:` line", line);
    if (!now_.function) throw input_->error("a cost comes before any `fn=` line", line);
    // Some Python profilers write fi= where they mean fl=.
    piece_ = costs_.piece(now_.function->text, now_.object, now_.function_file.value_or(now_.file));
    block_costs_.assign(costs_.builder().peek().events.size(), 0);
  }

  void end_block() {
    if (!piece_) return;
    has_costs_ = true;
    header_.count(block_costs_);
    constexpr double kFairSample = 1.0 / 16;
    if (!has_made_room_ && input_->progress() > kFairSample) {
      costs_.expect_growth(1.25 / input_->progress());
      has_made_room_ = true;
    }
    costs_.add_self(std::exchange(piece_, {}), block_costs_);
  }

  void begin_call(std::string_view line, std::string_view value) {
    CallgrindFields fields(value);
    int64_t count = 0;
    if (fields.done() || !fields.cost(count) || count < 0) return reject("expected a count of calls", line);
    if (!now_.callee) throw input_->error("`calls=` comes before any `cfn=` line", line);
    uint64_t target = now_.position;
    now_.call = {count, read_positions(fields, target) ? line_of(target) : 0};
    header_.note_call();
  }

  void end_call(std::span<const int64_t> costs) {
    const PieceId callee =
        costs_.piece(now_.callee->text, now_.callee_object.value_or(now_.object), now_.callee_file.value_or(now_.file));
    if (now_.callee->recursive || callee == piece_) costs = {};
    costs_.add_call(piece_, callee, now_.call->entry_line, now_.call->count, costs);
    now_.call.reset();
    now_.callee_object.reset();
    now_.callee_file.reset();
  }

  // "name", "(id) name" or "(id)". A name may start with a bracket too: "(below main)".
  template <class Value, class Intern>
  Value resolve(std::string_view text, Abbreviations<Value>& known, Intern intern) {
    CallgrindFields fields(text);
    uint64_t id = 0;
    const bool abbreviated = fields.bracketed(id);
    if (abbreviated) text = fields.rest();
    if (abbreviated && text.empty()) {
      if (const auto value = known.find(id)) return *value;
      // Callgrind has written a bare id for code without a name. A later line may still define it.
      if constexpr (std::is_same_v<Value, Symbol>) warn_of_nameless_function(id);
      return Value();
    }
    const Value value = intern(checked_name(text));
    if (abbreviated) known.define(id, value);
    return value;
  }

  [[gnu::cold]] void warn_of_nameless_function(uint64_t id) {
    if (std::exchange(has_nameless_, true)) return;
    costs_.builder().warn(WarningCode::kUnknownSymbols,
                          fmt::format("{}: line {}: the function ({}) was given no name, so it and any like it are "
                                      "shown as unknown.",
                                      input_->name(), input_->line_number(), id));
  }

  [[gnu::noinline]] std::string_view checked_name(std::string_view text) const {
    if (has_control_character(text)) throw input_->error("a name holds a control character", text);
    return trim(text);
  }

  StringId file_named(std::string_view text) {
    return resolve(text, now_.files, [this](std::string_view name) { return costs_.builder().string(if_known(name)); });
  }
  ObjectId object_named(std::string_view text) {
    return resolve(text, now_.objects,
                   [this](std::string_view name) { return costs_.builder().object(if_known(name)); });
  }
  Symbol symbol_named(std::string_view text) {
    return resolve(text, now_.symbols, [this](std::string_view name) {
      const CalledName called = without_context(name, header_.by_callgrind());
      return Symbol{costs_.builder().string(if_known(called.symbol)), called.recursive};
    });
  }

  bool read_specification(std::string_view line) {
    // With the size as a constant, the comparison is inlined.
    const auto is = [line]<size_t kSize>(const char(&key)[kSize]) {
      return line.size() >= kSize - 1 && std::equal(key, key + kSize - 1, line.begin());
    };
    const auto value = [line](std::string_view key) { return line.substr(key.size()); };
    if (is("fi=") || is("fe=")) {
      now_.file = file_named(value("fi="));
    } else if (is("cfn=")) {
      now_.callee = symbol_named(value("cfn="));
    } else if (is("calls=") || is("rcalls=")) {
      begin_call(line, value(is("calls=") ? "calls=" : "rcalls="));
    } else if (is("cfi=") || is("cfl=")) {
      now_.callee_file = value("cfi=").empty() ? std::nullopt : std::optional(file_named(value("cfi=")));
    } else if (is("cob=")) {
      now_.callee_object = object_named(value("cob="));
    } else if (is("fn=")) {
      end_block();
      now_.function = symbol_named(value("fn="));
      now_.file = now_.function_file.value_or(now_.file);
      now_.callee_object.reset();
      now_.callee_file.reset();
    } else if (is("fl=")) {
      end_block();
      now_.function_file = now_.file = file_named(value("fl="));
    } else if (is("ob=")) {
      end_block();
      now_.object = object_named(value("ob="));
    } else if (is("jump=") || is("jcnd=")) {
      now_.jump = true;
    } else if (is("jfi=") || is("frfi=")) {
      file_named(line.substr(line.find('=') + 1));  // It may define a name that later lines use.
    } else if (is("jfn=") || is("frfn=")) {
      symbol_named(line.substr(line.find('=') + 1));
    } else {
      return is("rec=") || is("bb=") || is("ln=");
    }
    return true;
  }

  void read_other_line(std::string_view line) {
    if (now_.call) throw input_->error("expected the cost of the call on the line before", line);
    if (read_specification(line)) {
      last_line_is_name_ = input_->unterminated();
      return;
    }
    if (!CallgrindHeader::key_of(line).empty()) {
      end_block();
      if (header_.read(*input_, line)) now_ = {};
      return;
    }
    // The format lets a header have keys of its own.
    const bool in_header = !piece_ && !header_.has_body();
    if (!in_header || !contains(line, ":")) reject("this is no line of the callgrind format", line);
  }

  TextInput* input_ = nullptr;
  CallgrindCosts costs_;
  CallgrindHeader header_{costs_};
  State now_;
  PieceId piece_;  // Unset until the block's first cost line.
  std::vector<int64_t> block_costs_;
  std::array<int64_t, kMaxEvents> columns_{};
  std::vector<int64_t> reordered_;
  bool last_line_is_name_ = false;
  bool has_costs_ = false;
  bool has_nameless_ = false;
  bool unchecked_ = false;  // Nothing in the file says what its costs add up to.
  bool has_made_room_ = false;
};

}  // namespace

std::optional<size_t> sniff_callgrind(TextHead head) {
  const auto names_function = [](std::string_view line) { return line.starts_with("fn=") || line.starts_with("cfn="); };
  std::optional<size_t> header_start;
  for (size_t index = 0; index < head.size(); ++index) {
    const std::string_view line = head[index];
    if (line == "# callgrind format") return index;
    if (const std::string_view key = CallgrindHeader::key_of(line); !key.empty()) {
      if (!header_start) header_start = index;
      if (key == "events" || line.starts_with("creator: callgrind") || line.starts_with("desc: I1 cache")) {
        return header_start;
      }
    } else if (names_function(line) && index + 1 < head.size() && !head[index + 1].empty() &&
               starts_cost_line(head[index + 1].front())) {
      // The start was lost; the reader will say so.
      return index;
    } else if (!line.empty() && !line.starts_with('#') && !contains(line, ": ")) {
      header_start.reset();
    }
  }
  return std::nullopt;
}

Document read_callgrind(TextInput& input) {
  CallgrindParser parser;
  parser.read(input);
  return std::move(parser).finish();
}

}  // namespace whyslow::formats

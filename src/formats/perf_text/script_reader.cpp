#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <map>
#include <ranges>

#include "base/checked.h"
#include "base/hash.h"
#include "base/numbers.h"
#include "base/text.h"
#include "formats/common/foreign_function.h"
#include "formats/common/limits.h"
#include "formats/common/sample_quality.h"
#include "formats/common/sample_sink.h"
#include "formats/common/stack_roots.h"
#include "formats/common/trace_fields.h"
#include "formats/common/words.h"
#include "formats/perf_text/perf_text.h"
#include "formats/perf_text/script_syntax.h"
#include "profile/events.h"
#include "profile/metadata.h"

namespace whyslow::formats {
namespace perf_script {
namespace {

using namespace profile;

// What perf prints on standard error, which often lands in the same file.
bool is_perf_message(std::string_view line) {
  constexpr auto kStarts = std::to_array<std::string_view>({"Warning:",
                                                            "Processed ",
                                                            "Check IO/CPU",
                                                            "Failed to open ",
                                                            "No kallsyms",
                                                            "Kernel address maps",
                                                            "Check /proc/",
                                                            "BFD: ",
                                                            "addr2line",
                                                            "libtraceevent:",
                                                            "unwind: ",
                                                            "[ perf record:",
                                                            "failed to ",
                                                            "no symbols found",
                                                            "Is this an older tool",
                                                            "If that is not the case",
                                                            "Consider reporting",
                                                            "reporting to linux-kernel",
                                                            "Are you running a KVM",
                                                            "Do you have a KVM",
                                                            "Error:"});
  return std::ranges::any_of(kStarts, [line](std::string_view start) { return line.starts_with(start); }) ||
         line.ends_with("continuing without symbols") || line.ends_with("out of order events recorded.");
}

// perf's notices that a part of the recording is lost or could not be decoded.
bool is_loss_notice(std::string_view line) {
  static const RE2 pattern(
      R"((?:instruction trace|unknown AUX) error type \d+ .*|\d+ (?:instruction trace|unknown AUX) errors)"
      R"(|AUX data (?:lost|had gaps in it|detected collision) +\d+ times .*|Processed \d+ \w+ and lost .*)"
      R"(|Found \d+ (?:unknown events|invalid callchains)!|\d+ samples with id not present in the header)"
      R"(|\d+ unprocessable samples recorded\.)",
      RE2::Latin1);
  return RE2::FullMatch(re2::StringPiece(line.data(), line.size()), pattern);
}

// Fields that come after the call graph, in place of the blank line; and source code, which follows them.
bool is_trailing_field(std::string_view line) {
  return line.starts_with("insn:") || line.starts_with("ilen:") || line.starts_with("ABI:") || line.starts_with('|') ||
         (line.starts_with("0x") && contains(line, "/0x"));
}

class ScriptParser {
 public:
  ScriptParser(TextInput& input, const Layout& layout) : input_(input), layout_(layout), sink_(builder_) {}

  Profile read() && {
    for (std::string_view line; input_.next(line);) read_line(line);
    close_sample();
    if (sink_.count() == 0) {
      throw input_error(input_.name() + " holds no samples", "Record for longer, or at a higher frequency.");
    }
    sink_.finish();
    if (!has_periods_) builder_.set_default_event(builder_.peek().find_event(events::kSamples));
    if (!has_call_graph_) builder_.traits().shape = Shape::kFlat;
    if (!has_call_graph_) quality_.broken_stacks.reset();
    report_quality(quality_, builder_);
    read_preamble();
    warn_of_losses();
    builder_.warn(input_.warnings());
    return std::move(builder_).finish();
  }

 private:
  struct Frame {
    uint64_t address = 0;
    StringId symbol;
    ObjectId object;
    bool inlined = false;
    bool unmapped = false;  // perf found no object at the address.
    bool root = false;
    StringId file;
    uint32_t line = 0;
  };

  void read_line(std::string_view line) {
    if (line.empty()) {
      if (layout_.blocks) close_sample();
      after_frame_ = false;
      return;
    }
    // Most lines are frames that were seen before.
    if (const auto known = open_ && takes_frames() ? known_frames_.find(line) : known_frames_.end();
        known != known_frames_.end()) {
      add_frames(known->second);
      return;
    }
    if (contains(line, "PERF_RECORD_")) {
      read_side_record(line);
    } else if (is_loss_notice(line)) {
      note_loss(line);
    } else if (layout_.timed && has_time(line)) {
      open_sample(line);
    } else if (is_trailing_field(line)) {
      close_sample();
    } else if (!line.starts_with('#') && !read_source_line(line) && !is_perf_message(line)) {
      read_untimed(line);
    }
  }

  bool takes_frames() const { return layout_.timed || layout_.blocks; }

  void read_untimed(std::string_view line) {
    const bool starts_sample = !layout_.timed && (!open_ || !layout_.blocks);
    if (starts_sample && !layout_.headerless && is_header_like_the_first(line)) {
      open_sample(line);
      return;
    }
    const auto frame = parse_frame(line);
    // The text of a tracepoint may go on for lines.
    if (open_ && has_trace_ && !in_call_graph_ && !(frame && (frame->has_object_field || !frame->symbol.empty())))
      return;
    if (frame && starts_sample && layout_.headerless) open_sample({});
    if (!frame || !open_ || (starts_sample && !layout_.headerless)) {
      input_.reject("expected a sample or a frame of `perf script`", line);
      return;
    }
    if (input_.unterminated() && has_objects_ && !frame->has_object_field) {
      input_.reject("the frame has no object", line);
      return;
    }
    if (!frame->has_object_field) input_.doubt_if_unterminated();
    add_frames(learn_frames(line, *frame));
  }

  bool is_header_like_the_first(std::string_view line) {
    const Header header = parse_header(line);
    // A small number may be the end of a command, as in "Worker 1".
    constexpr int64_t kSurelyAnId = 100;
    const std::array fields{!header.event.empty(), !layout_.blocks && !header.frame.empty()};
    if (!first_fields_) {
      first_fields_ = fields;
      has_ids_ = header.tid >= kSurelyAnId;
    }
    return fields == *first_fields_ && (header.tid || !has_ids_);
  }

  bool read_source_line(std::string_view line) {
    if (!after_frame_) return false;
    const auto source = parse_source_line(line);
    if (!source) return false;
    // A frame, or a header with one, may end like a source line if objects are not printed.
    std::string_view rest = line;
    if ((parse_hex(take_word(rest)) && !rest.empty()) || contains(line, "  ")) return false;
    Frame& frame = frames_.back();
    frame.inlined |= source->inlined;
    frame.file = builder_.string(source->file);
    frame.line = source->line;
    after_frame_ = false;
    return true;
  }

  void read_side_record(std::string_view line) {
    close_sample();
    constexpr std::string_view kLost = "PERF_RECORD_LOST lost ";
    const size_t at = line.find(kLost);
    if (at == std::string_view::npos) return;
    const int64_t lost = parse_number<int64_t>(line.substr(at + kLost.size())).value_or(0);
    quality_.lost = checked_add(quality_.lost.value_or(0), lost);
  }

  void note_loss(std::string_view line) {
    if (loss_notices_++ == 0) first_loss_ = line;
  }

  void warn_of_losses() {
    if (loss_notices_ == 0) return;
    builder_.warn(
        WarningCode::kLostSamples,
        fmt::format("{}: perf says in {} that it lost or could not decode a part of the recording, so costs "
                    "may be too low: \"{}\". Record less at a time, or with a larger buffer (`perf record -m`).",
                    input_.name(), count_of(loss_notices_, "line"), printable(first_loss_)));
  }

  // perf's --header.
  void read_preamble() {
    for (const std::string_view line : input_.preamble()) {
      if (is_loss_notice(line)) note_loss(line);
      if (line.starts_with("# cpudesc : ")) builder_.set_metadata(metadata::kCpu, std::string(line.substr(12)));
      if (!line.starts_with("# cmdline : ")) continue;
      const size_t dashes = line.find(" -- ");
      builder_.set_metadata(metadata::kCommand,
                            std::string(line.substr(dashes == std::string_view::npos ? 12 : dashes + 4)));
    }
  }

  void open_sample(std::string_view line) {
    close_sample();
    input_.accept();
    if (has_control_character(line)) throw input_.error("a sample's header holds a control character", line);
    if (!line.empty() && !line.ends_with(')')) input_.doubt_if_unterminated();
    const Header header = parse_header(line);
    const bool tracepoint = is_tracepoint(header.event);
    const std::optional<int64_t> period = parse_cost(header.period);
    // perf records every hit of a tracepoint, and so leaves its period out.
    sample_ = {.time = header.time, .thread = thread_of(header), .period = tracepoint ? period.value_or(1) : period};
    has_periods_ |= sample_.period.has_value();
    sample_.event = event_of(header.event.empty() && period ? "period" : header.event, sample_.period.has_value());
    has_trace_ = !header.trace.empty();
    if (has_trace_) sample_.labels = sink_.labels_of(sample_.thread, labels_of_trace(header.trace, builder_));
    stand_in_ = tracepoint ? builder_.string(header.event) : StringId();
    open_ = true;
    if (const auto known = known_frames_.find(header.frame); known != known_frames_.end()) {
      frames_ = known->second;
    } else if (const auto frame = parse_frame(header.frame)) {
      frames_ = learn_frames(header.frame, *frame);
    }
    after_frame_ = !frames_.empty();
  }

  EventId event_of(std::string_view name, bool has_period) {
    if (name.empty()) return {};
    if (last_event_ && builder_.peek().events[last_event_].name == name) return last_event_;
    // Without periods, even a clock is a number of samples.
    if (!has_period && builder_.peek().events.size() < kMaxEvents) builder_.event(name, "count");
    return last_event_ = sink_.event(name);
  }

  // By default perf prints only the thread's id and name, so the thread has to stand for its process.
  ThreadId thread_of(const Header& header) {
    if (!header.tid && header.command.empty() && !header.time) return {};
    const int64_t tid = header.tid.value_or(0);
    const int64_t pid = header.pid.value_or(tid);
    if (pid == tid) {
      // A new name is most likely an exec. Without ids, names take turns.
      ThreadId& thread = main_threads_[{tid, builder_.string(header.command)}];
      if (!thread) thread = sink_.add_thread(pid, tid, header.command, header.command);
      process_names_[pid] = builder_.thread(thread).name;
      return thread;
    }
    const StringId name = builder_.string(header.command);
    const StringId process = process_names_.try_emplace(pid, name).first->second;
    ThreadId& thread = other_threads_[{pid, tid}];
    if (!thread) thread = sink_.add_thread(pid, tid, {}, {});
    if (builder_.thread(thread).name != name || builder_.thread(thread).process_name != process) {
      sink_.rename(thread, header.command, builder_.peek().text(process));
    }
    return thread;
  }

  // Several for a JIT's "caller->inlined", innermost first.
  const std::vector<Frame>& learn_frames(std::string_view line, const FrameText& text) {
    // Addresses of JIT code and of data may never repeat.
    constexpr size_t kMostKnown = 200'000;
    if (known_frames_.size() == kMostKnown) {
      known_frames_.clear();
      known_texts_ = {};
    }
    has_objects_ |= text.has_object_field;
    // A module or a BPF program may have a bare name.
    const bool kernel = is_kernel_object(text.object) || (text.address >> 60 == 0xf && !text.object.starts_with('/'));
    Frame frame{.address = text.address,
                .object = builder_.object(text.object, {}, kernel),
                .inlined = text.inlined,
                .unmapped = text.has_object_field && !text.inlined && text.object.empty() && text.symbol.empty(),
                .root = starts_threads(text.symbol.substr(0, text.symbol.find('@')))};
    std::vector<Frame> frames;
    std::string_view rest = text.symbol;
    const bool has_chain = text.object.ends_with(".map") && !contains(rest, " ") && !contains(rest, "operator");
    for (size_t arrow = 0; has_chain && (arrow = rest.find("->")) != std::string_view::npos;) {
      frame.symbol = builder_.string(rest.substr(0, arrow));
      frames.push_back(frame);
      frame.inlined = true;
      rest.remove_prefix(arrow + 2);
    }
    frame.symbol = builder_.string(rest);
    frames.push_back(frame);
    std::ranges::reverse(frames);
    return known_frames_[known_texts_[known_texts_.add(line)]] = std::move(frames);
  }

  void add_frames(const std::vector<Frame>& frames) {
    input_.accept();
    // With a call graph, what stood on the header's line was the address of data.
    if (!in_call_graph_) frames_.clear();
    in_call_graph_ = after_frame_ = true;
    has_call_graph_ |= takes_frames();
    frames_.insert(frames_.end(), frames.begin(), frames.end());
  }

  FunctionId function_of(StringId symbol, ObjectId object) {
    FunctionId& function = functions_[{symbol, object}];
    if (!function) {
      function = symbol ? add_foreign_function(builder_, {.symbol = symbol, .object = object})
                        : add_unknown_function(builder_, object);
    }
    return function;
  }

  // An inlined frame shares the address of the one that holds it. perf also marks that one as inlined, if its name
  // in the debug information is not its symbol.
  void build_stack() {
    const Frame* holder = nullptr;
    size_t depth = 0;
    for (const Frame& frame : frames_ | std::views::reverse) {
      if (frame.inlined && holder != nullptr && frame.address == holder->address && ++depth < kMaxInlinedFrames) {
        const LocationId site =
            sample_.location ? sample_.location : builder_.location({builder_.peek().stacks[sample_.stack].function});
        sample_.location = builder_.location({function_of(frame.symbol, holder->object), frame.file, frame.line, site});
        continue;
      }
      holder = &frame;
      depth = 0;
      const FunctionId function = function_of(frame.symbol, frame.object);
      sample_.stack = builder_.stack(sample_.stack, function, sample_.location);
      sample_.location = frame.line == 0 ? LocationId() : builder_.location({function, frame.file, frame.line});
    }
  }

  bool reaches_root() const {
    if (std::ranges::any_of(frames_, &Frame::root)) return true;
    // Without its debug symbols, the function of libc that starts a program or a thread has no name.
    const auto last = std::ranges::find(frames_.rbegin(), frames_.rend(), false, &Frame::unmapped);
    if (frames_.rend() - last < 2 || last->symbol || !last->object || last[1].object == last->object) return false;
    const Profile& known = builder_.peek();
    if (last[1].object && known.objects[last[1].object].kernel) return false;  // Then it made a system call.
    const std::string_view object = base_name(known.text(known.objects[last->object].path));
    return object.starts_with("libc.so") || object.starts_with("libc-");
  }

  void close_sample() {
    if (!open_) return;
    if (frames_.empty()) frames_.push_back({.symbol = stand_in_});
    const bool has_stray =
        std::any_of(frames_.begin() + 1, frames_.end(), [](const Frame& frame) { return frame.unmapped; });
    if (has_stray && reaches_root()) {
      // The code that starts a thread may leave anything in the frame pointer.
      while (frames_.back().unmapped) frames_.pop_back();
    } else if (has_stray) {
      ++(*quality_.broken_stacks)[kBrokenAdvice];
    }
    build_stack();
    sink_.add(sample_);
    if (!frames_.front().symbol) ++(*quality_.unknown_symbols)[kUnknownAdvice];
    frames_.clear();
    open_ = in_call_graph_ = after_frame_ = false;
  }

  inline static const std::string kUnknownAdvice =
      "`perf script` printed no name for it: run that where the binaries and their symbols are, with the fields ip "
      "and sym, or give whyslow the perf.data file and --symbols.";
  inline static const std::string kBrokenAdvice =
      "They hold addresses that are in no object, as when code has no frame pointers: build with "
      "-fno-omit-frame-pointer, or record with --call-graph dwarf.";

  TextInput& input_;
  Layout layout_;
  Builder builder_;
  SampleSink sink_;
  SampleQuality quality_{.broken_stacks = SamplesByCause(), .unknown_symbols = SamplesByCause()};

  StringTable known_texts_;
  HashMap<std::string_view, std::vector<Frame>, std::hash<std::string_view>> known_frames_;
  HashMap<std::pair<StringId, ObjectId>, FunctionId> functions_;
  HashMap<std::pair<int64_t, StringId>, ThreadId> main_threads_;
  HashMap<std::pair<int64_t, int64_t>, ThreadId> other_threads_;
  HashMap<int64_t, StringId> process_names_;
  EventId last_event_;
  std::optional<std::array<bool, 2>> first_fields_;
  bool has_ids_ = false;
  bool has_periods_ = false;
  bool has_call_graph_ = false;
  bool has_objects_ = false;
  int64_t loss_notices_ = 0;
  std::string first_loss_;

  // The sample that is being read.
  bool open_ = false;
  TakenSample sample_;
  std::vector<Frame> frames_;  // Innermost first.
  StringId stand_in_;          // For a function, if there is no frame.
  bool has_trace_ = false;
  bool in_call_graph_ = false;
  bool after_frame_ = false;
};

}  // namespace
}  // namespace perf_script

std::optional<size_t> sniff_perf_script(TextHead head) {
  // The reader needs the head too, and so finds the start itself.
  return perf_script::find_layout(head) ? std::optional<size_t>(0) : std::nullopt;
}

Document read_perf_script(TextInput& input) {
  const perf_script::Layout layout = perf_script::find_layout(input.head()).value_or(perf_script::Layout());
  input.start_at(layout.start);
  return {.profile = perf_script::ScriptParser(input, layout).read()};
}

}  // namespace whyslow::formats

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <memory>

#include "base/checked.h"
#include "base/encodings.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "formats/common/foreign_function.h"
#include "formats/common/limits.h"
#include "formats/common/sample_quality.h"
#include "formats/common/sample_sink.h"
#include "formats/common/text_encoding.h"
#include "formats/common/words.h"
#include "formats/firefox/file.h"
#include "formats/firefox/firefox.h"
#include "formats/firefox/schema.h"
#include "profile/events.h"
#include "profile/metadata.h"
#include "symbols/binary_finder.h"
#include "symbols/symbolizer.h"

namespace whyslow::formats {
namespace firefox {
namespace {

using namespace profile;

// The samples times the interval. It is neither wall time nor CPU time: threads add up, and waiting ones may be
// sampled.
constexpr const char* kSampledTime = "sampled_time";

// samply names the sidecar by replacing the last extension of the profile's name.
Sidecar sidecar_of(const std::string& name) {
  sys::Path path(name);
  for (int tries = 0; tries < 2; ++tries, path.replace_extension()) {
    const sys::Path sidecar = sys::Path(path).replace_extension("syms.json");
    if (const auto bytes = sys::read_file_if_present(sidecar)) return parse_sidecar(*bytes, sidecar.string());
  }
  return {};
}

// Gives frames their functions and lines, from the file, from binaries, or from samply's sidecar.
class FrameResolver {
 public:
  struct Resolved {
    FunctionId function;
    LocationId location;                         // Unset without a line.
    const std::string* unknown_since = nullptr;  // The cause and the remedy, if it has no name.
  };

  FrameResolver(const File& file, const std::string& name, const ReadOptions& options, Builder& builder)
      : file_(file),
        name_(name),
        builder_(builder),
        finder_(options.symbol_folders),
        binaries_(file.libraries.size()) {}

  Resolved resolve(const FileFrame& frame) {
    const bool is_address = frame.name.starts_with("0x") && parse_hex(frame.name.substr(2));
    if (!is_address || file_.own) return named(frame, frame.name);
    if (frame.library == kAbsent || frame.address == kAbsent) {
      return {add_unknown_function(builder_, object_of(frame)), {}, &no_library_};
    }
    Binary& binary = binary_of(frame.library);
    if (binary.symbolizer) {
      const uint64_t address = binary.file->elf().load_segments().front().p_vaddr + frame.address;
      const FunctionId function = binary.symbolizer->function_at(address);
      return {function, binary.symbolizer->location(address),
              builder_.peek().functions[function].symbol ? nullptr : &binary.problem};
    }
    if (const std::string_view symbol = sidecar_symbol(frame); !symbol.empty()) return named(frame, symbol);
    return {add_unknown_function(builder_, object_of(frame)), {}, &binary.problem};
  }

 private:
  struct Binary {
    std::unique_ptr<symbols::ObjectFile> file;
    std::unique_ptr<symbols::Symbolizer> symbolizer;
    std::string problem;  // Set once it was looked for.
  };

  ObjectId object_of(const FileFrame& frame) {
    if (frame.library == kAbsent) return builder_.object(frame.resource, {}, frame.kernel);
    const Library& library = file_.libraries[frame.library];
    return builder_.object(library.path, library.build_id, frame.kernel || is_kernel_object(library.path));
  }

  Resolved named(const FileFrame& frame, std::string_view symbol) {
    const StringId text = builder_.string(symbol);
    StringId& name = names_[text];
    if (!name) name = file_.own && text ? text : builder_.string(shown_name(symbol));
    const StringId file = builder_.string(frame.file);
    const FunctionId function = builder_.function({name, text, object_of(frame), file, frame.function_line});
    return {function, frame.line == 0 ? LocationId() : builder_.location({function, file, frame.line})};
  }

  Binary& binary_of(int64_t index) {
    Binary& binary = binaries_[index];
    if (!binary.problem.empty()) return binary;
    const Library& library = file_.libraries[index];
    if (is_kernel_object(library.path)) {
      binary.problem = "The profile has no names for the kernel's functions: record where /proc/kallsyms is readable.";
      return binary;
    }
    symbols::FoundBinary found = finder_.find({library.path, whole_build_id(library)});
    binary.problem = std::move(found.problem);
    if (!binary.problem.empty()) return binary;
    binary.problem = library.path + " is stripped: give --symbols a folder with its debug file.";
    if (found.file->elf().load_segments().empty()) return binary;
    binary.file = std::move(found.file);
    binary.symbolizer = std::make_unique<symbols::Symbolizer>(*binary.file, builder_);
    return binary;
  }

  // Where only the first 16 bytes are known, a file of that name whose id starts with them has the rest.
  std::string whole_build_id(const Library& library) const {
    if (library.build_id.size() != 32) return library.build_id;
    for (const sys::Path& place :
         {sys::Path(library.path), finder_.find_by_name(base_name(library.path)).value_or("")}) {
      std::error_code ignored;
      const auto file = std::filesystem::is_regular_file(place, ignored) ? symbols::ElfFile::open(place) : nullptr;
      if (file && file->build_id().starts_with(library.build_id)) return file->build_id();
    }
    return library.build_id;
  }

  std::string_view sidecar_symbol(const FileFrame& frame) {
    if (!sidecar_) sidecar_ = sidecar_of(name_);
    const auto symbols = sidecar_->find(file_.libraries[frame.library].breakpad_id);
    if (symbols == sidecar_->end()) return {};
    const auto address = static_cast<uint64_t>(frame.address);
    const auto after = symbols->second.upper_bound(address);
    if (after == symbols->second.begin()) return {};
    const auto& [start, symbol] = *std::prev(after);
    return symbol.size == 0 || address - start < symbol.size ? std::string_view(symbol.name) : std::string_view();
  }

  const File& file_;
  const std::string& name_;
  Builder& builder_;
  symbols::BinaryFinder finder_;
  std::vector<Binary> binaries_;
  std::optional<Sidecar> sidecar_;
  HashMap<StringId, StringId> names_;
  std::string no_library_ =
      "Some addresses are in no library, as those of JIT code are: have the runtime write a jitdump file.";
};

class ProfileReader {
 public:
  ProfileReader(const File& file, const std::string& name, const ReadOptions& options)
      : file_(file), name_(name), sink_(builder_), resolver_(file, name, options, builder_) {
    if (!file.own) return;
    for (const Event& event : file.own->events) builder_.event(event.name, event.unit);
  }

  Profile read() && {
    std::optional<size_t> converted;
    for (const FileThread& thread : file_.threads) {
      if (thread.stacks.empty()) continue;
      if (std::exchange(converted, thread.tables) != thread.tables) convert(file_.tables[thread.tables]);
      if (file_.own && thread.times.empty()) {
        add_counted(thread);
      } else {
        add_sampled(thread);
      }
    }
    if (!converted && !file_.own) {
      throw input_error(name_ + " holds no samples", "Record for longer, or at a higher frequency.");
    }
    sink_.finish();
    if (file_.own) {
      restore(*file_.own);
    } else {
      report_quality(quality_, builder_);
      describe_interval();
    }
    if (!file_.command.empty()) builder_.set_metadata(metadata::kCommand, file_.command);
    if (file_.rounded) {
      builder_.traits().approximate = true;
      builder_.warn(WarningCode::kRounded,
                    name_ + ": fractional weights were rounded, so each sample may be off by less than 1.");
    }
    if (file_.version > kNewestVersion) {
      builder_.warn(WarningCode::kUnknownFormatVersion,
                    fmt::format("{} is of version {}, and was read as version {}, the newest that this whyslow knows.",
                                name_, file_.version, kNewestVersion));
    }
    return std::move(builder_).finish();
  }

 private:
  struct Place {
    StackId stack;
    LocationId location;
    uint32_t inline_depth = 0;
    const std::string* unknown_since = nullptr;
  };

  void convert(const FileTables& tables) {
    std::vector<FrameResolver::Resolved> frames(tables.frames.size());
    places_.clear();
    for (size_t row = 0; row < tables.stack_frames.size(); ++row) {
      const FileFrame& frame = tables.frames[tables.stack_frames[row]];
      FrameResolver::Resolved& resolved = frames[tables.stack_frames[row]];
      if (!resolved.function) resolved = resolver_.resolve(frame);
      const Place caller = tables.stack_prefixes[row] == kAbsent ? Place() : places_[tables.stack_prefixes[row]];
      if (!frame.inlined || !caller.stack || caller.inline_depth == kMaxInlinedFrames) {
        places_.push_back({builder_.stack(caller.stack, resolved.function, caller.location), resolved.location, 0,
                           resolved.unknown_since});
        continue;
      }
      const LocationId site =
          caller.location ? caller.location : builder_.location({builder_.peek().stacks[caller.stack].function});
      const LocationId location = builder_.location({resolved.function, builder_.string(frame.file), frame.line, site});
      places_.push_back({caller.stack, location, caller.inline_depth + 1, caller.unknown_since});
    }
  }

  Place place_of(int64_t stack) {
    return stack == kAbsent ? Place{builder_.stack({}, builder_.function("[no stack]"))} : places_[stack];
  }

  void add_sampled(const FileThread& thread) {
    TakenSample sample{.thread = sink_.add_thread(thread.pid, thread.tid, thread.name,
                                                  thread.process_name.empty() && thread.pid == thread.tid
                                                      ? thread.name
                                                      : thread.process_name)};
    const std::vector<int64_t>* counts = &thread.weights;
    const std::vector<int64_t>* costs = nullptr;
    for (const auto& [event, column] : thread.own_costs) {
      (event == events::kSamples ? counts : costs) = &column;
      if (event != events::kSamples) sample.event = sink_.event(event);
    }
    if (!file_.own && (thread.weight_type == "tracing-ms" || thread.weight_type == "bytes")) {
      const bool durations = thread.weight_type == "tracing-ms";
      builder_.event(durations ? "time" : "bytes", durations ? "nanoseconds" : "bytes");
      sample.event = sink_.event(durations ? "time" : "bytes");
      costs = &thread.weights;
      if (durations) counts = nullptr;
      if (!weighed_) weighed_ = sample.event;
    }
    const bool by_interval = !sample.event && file_.interval > 0;
    if (by_interval) {
      builder_.event(kSampledTime, "nanoseconds");
      sample.event = sink_.event(kSampledTime);
    }
    for (size_t row = 0; row < thread.stacks.size(); ++row) {
      const Place place = place_of(thread.stacks[row]);
      sample.stack = place.stack;
      sample.location = place.location;
      sample.samples = counts == nullptr ? 1 : (*counts)[row];
      if (costs != nullptr) sample.period = (*costs)[row];
      if (by_interval) sample.period = checked_mul(sample.samples, file_.interval);
      sample.time = thread.times.empty() || sample.samples <= 0 ? std::nullopt : std::optional(thread.times[row]);
      sink_.add(sample);
      if (place.unknown_since != nullptr) add_to((*quality_.unknown_symbols)[*place.unknown_since], sample.samples);
    }
  }

  // The file's own weight stays the default, as it is what the viewer shows.
  void describe_interval() {
    if (!builder_.peek().find_event(kSampledTime)) return;
    builder_.set_default_event(weighed_ ? weighed_ : builder_.event(events::kSamples));
    builder_.set_metadata(metadata::kFrequency, fmt::format("{:g}", 1e9 / static_cast<double>(file_.interval)));
  }

  void add_counted(const FileThread& thread) {
    const LabelSetId labels = builder_.labels({{builder_.string("process"), builder_.string(thread.process_name)},
                                               {builder_.string("thread"), builder_.string(thread.name)}});
    const auto add_column = [&](EventId event, const std::vector<int64_t>& costs) {
      for (size_t row = 0; row < costs.size(); ++row) {
        if (costs[row] == 0) continue;
        const Place place = place_of(thread.stacks[row]);
        builder_.add_sample({place.stack, labels}, event, costs[row]);
        if (place.location) builder_.add_line(place.location, event, costs[row]);
      }
    };
    for (const auto& [event, costs] : thread.own_costs) add_column(builder_.event(event), costs);
    const std::string samples(events::kSamples);
    if (!thread.own_costs.contains(samples)) add_column(builder_.event(samples), thread.weights);
  }

  void restore(const OwnMeta& own) {
    builder_.traits() = own.traits;
    builder_.set_period(builder_.event(events::kSamples), 0);
    for (const Event& event : own.events) {
      builder_.set_period(builder_.event(event.name), event.period);
      if (event.name == own.default_event) builder_.set_default_event(builder_.event(event.name));
    }
    for (const auto& [key, value] : own.facts) builder_.set_metadata(key, value);
    for (const std::string& note : file_.notes) builder_.warn(WarningCode::kThinned, note);
    if (!file_.notes.empty()) builder_.mark_thinned();
  }

  const File& file_;
  const std::string& name_;
  Builder builder_;
  SampleSink sink_;
  FrameResolver resolver_;
  SampleQuality quality_{.unknown_symbols = SamplesByCause()};
  EventId weighed_;            // The first event that a thread has as its weight, in place of samples.
  std::vector<Place> places_;  // By row of the current stack table.
};

}  // namespace
}  // namespace firefox

bool sniff_firefox(std::string_view head) {
  if (firefox::is_json_slabs(head)) return true;
  // Enough to see through UTF-16, which a redirection in PowerShell makes.
  std::string narrowed;
  if (head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff")) {
    std::ranges::remove_copy(head.substr(2), std::back_inserter(narrowed), '\0');
    head = narrowed;
  }
  head = without_byte_order_mark(head);
  constexpr std::array<std::string_view, 7> kKeys{R"("preprocessedProfileVersion")",
                                                  R"("breakpadId")",
                                                  R"("stackTable")",
                                                  R"("frameTable")",
                                                  R"("funcTable")",
                                                  R"("stringArray")",
                                                  R"("stackwalk")"};
  return trim(head).starts_with('{') &&
         std::ranges::any_of(kKeys, [head](std::string_view key) { return contains(head, key); });
}

Document read_firefox(sys::ByteStream input, const ReadOptions& options) {
  const std::string name = input.name();
  const bool binary = firefox::is_json_slabs(input.peek(sys::ByteStream::kPadding));
  const firefox::File file =
      firefox::parse_file(binary ? input.read_rest() : as_utf8(std::move(input)).read_rest(), name);
  return {.profile = firefox::ProfileReader(file, name, options).read()};
}

}  // namespace whyslow::formats

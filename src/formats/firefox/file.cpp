#include "formats/firefox/file.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/checked.h"
#include "base/error.h"
#include "base/text.h"
#include "formats/common/limits.h"
#include "formats/firefox/json_slabs.h"
#include "formats/firefox/schema.h"

namespace whyslow::formats::firefox {
namespace {

using Column = std::vector<int64_t>;

// From versions 71 and 75 on, bits of a column `flags` say which of a row's other values are present.
enum FrameFlag : uint8_t { kIsInlined = 1, kHasAddress = 2, kHasCategory = 4, kHasLine = 16 };
enum FuncFlag : uint8_t { kHasResource = 4, kHasSource = 8, kHasLineNumber = 16 };

// Without dashes, and with the age that samply leaves out when it is 0.
std::string plain_breakpad_id(std::string_view id) {
  std::string plain = in_lower_case(replace_all(id, "-", ""));
  return plain.size() == 32 ? plain + '0' : plain;
}

// An id that was used before has a suffix: "123.1".
int64_t leading_number(JsonValue id) {
  const std::string text = id.spelling();
  int64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

uint32_t as_line(int64_t line) { return line > 0 && line <= UINT32_MAX ? static_cast<uint32_t>(line) : 0; }

class FileParser {
 public:
  FileParser(std::string_view bytes, const std::string& name) : json_(bytes, name), name_(name) {}

  File parse() && {
    const JsonValue meta = json_.member(json_.root(), "meta");
    check_version(meta);
    read_meta(meta);
    for (const JsonValue library : json_.member(json_.root(), "libs").elements()) read_library(library);
    shared_ = json_.member(json_.root(), "shared");
    shared_strings_ = strings_of(shared_);
    sources_ = json_.integers(json_.member(shared_, "sources")["filename"], kAbsent);
    if (shared_["stackTable"]) read_tables(shared_);
    for (const JsonValue thread : json_.member(json_.root(), "threads").elements()) read_thread(json_.follow(thread));
    return std::move(file_);
  }

 private:
  // The columns of one table, each made as long as the table.
  class Table {
   public:
    Table(const FileParser& parser, JsonValue holder, std::string_view name, std::string_view main_column)
        : parser_(parser), json_(parser.json_.member(holder, name)), name_(name) {
      size_ = parser.json_.integers(json_[main_column], kAbsent).size();
      if (json_["length"].integer().value_or(static_cast<int64_t>(size_)) != static_cast<int64_t>(size_)) {
        throw parser.damaged(fmt::format("{}.{} is not as long as the table says", name, main_column));
      }
      flags_ = parser.json_.integers(json_["flags"], 0);
      flags_.resize(flags_.empty() ? 0 : size_);
    }

    size_t size() const { return size_; }
    JsonValue operator[](std::string_view key) const { return json_[key]; }
    bool has_flag(size_t row, int64_t flag) const { return !flags_.empty() && (flags_[row] & flag) != 0; }

    Column numbers(std::string_view key, int64_t flag = 0) const {
      Column values = parser_.json_.integers(json_[key], kAbsent);
      values.resize(size_, kAbsent);
      for (size_t row = 0; flag != 0 && row < flags_.size(); ++row) {
        if (!has_flag(row, flag)) values[row] = kAbsent;
      }
      return values;
    }

    Column indexes(std::string_view key, size_t limit, int64_t flag = 0) const {
      Column values = numbers(key, flag);
      const auto bad = std::ranges::find_if(
          values, [limit](int64_t index) { return index < kAbsent || index >= static_cast<int64_t>(limit); });
      if (bad == values.end()) return values;
      throw parser_.damaged(
          fmt::format("{}.{}[{}] is {}, but there are {}", name_, key, bad - values.begin(), *bad, limit));
    }

    Column required_indexes(std::string_view key, size_t limit) const {
      Column values = indexes(key, limit);
      const auto bad = std::ranges::find(values, kAbsent);
      if (bad == values.end()) return values;
      throw parser_.damaged(fmt::format("{}.{}[{}] is missing", name_, key, bad - values.begin()));
    }

   private:
    const FileParser& parser_;
    JsonValue json_;
    std::string_view name_;
    size_t size_ = 0;
    Column flags_;
  };

  Error damaged(std::string_view cause) const {
    const std::string where =
        shared_["stackTable"] && file_.tables.empty() ? "" : fmt::format("thread {}: ", file_.threads.size());
    return input_error(fmt::format("{}: {}{}", name_, where, cause),
                       file_.version > kNewestVersion
                           ? fmt::format("The profile is of version {}, and this whyslow knows up to {}: update it.",
                                         file_.version, kNewestVersion)
                           : "Get the file again from the tool that wrote it, whole and unchanged.");
  }

  void check_version(JsonValue meta) {
    constexpr const char* kUpgrade =
        "Open it in the Firefox Profiler, and give whyslow the file that Upload Local Profile, then Download, saves: "
        "that is in the current processed format, which samply writes too.";
    const auto version = meta["preprocessedProfileVersion"].integer();
    if (!version && !json_.root()["threads"]) {
      throw input_error(name_ + ": this JSON is in no format that whyslow knows",
                        "Give a profile of samply or of the Firefox Profiler.");
    }
    if (!version) {
      throw input_error(name_ + " is in the Gecko profile format, Firefox's raw one, which whyslow does not read",
                        kUpgrade);
    }
    if (*version < kOldestVersion) {
      throw input_error(fmt::format("{} is a processed profile of version {}, and whyslow reads {} and later", name_,
                                    *version, kOldestVersion),
                        kUpgrade);
    }
    file_.version = *version;
  }

  void read_meta(JsonValue meta) {
    file_.command = meta["arguments"].text();
    for (const JsonValue category : meta["categories"].elements())
      kernel_categories_.push_back(category["name"].text() == "Kernel");
    const JsonValue own = meta["whyslow"];
    // What whyslow writes as the interval is only for the viewer's axis.
    const double interval = own ? 0 : meta["interval"].number().value_or(0) * 1e6;
    if (interval >= 1 && interval < 0x1p62) file_.interval = std::llround(interval);
    if (!own || file_.version != kWrittenVersion) return;
    file_.own = {.default_event = std::string(own["default"].text()),
                 .traits = {own["flat"].is_true() ? profile::Shape::kFlat : profile::Shape::kStacks,
                            own["truncated"].is_true(), own["deltas_only"].is_true(), own["approximate"].is_true()}};
    for (const JsonValue event : own["events"].elements()) {
      file_.own->events.push_back({std::string(event["name"].text()), std::string(event["unit"].text()),
                                   std::max<int64_t>(event["period"].integer().value_or(0), 0)});
    }
    for (const auto& [key, value] : own["facts"].members()) file_.own->facts.emplace(key, value.text());
    if (file_.own->events.size() > kMaxEvents) throw damaged("there are too many events");
    for (const JsonValue section : meta["extra"].elements()) {
      for (const JsonValue entry : section["entries"].elements()) {
        if (entry["label"].text() == "Note") file_.notes.emplace_back(entry["value"].text());
      }
    }
  }

  void read_library(JsonValue json) {
    Library library{std::string((json["path"].text().empty() ? json["name"] : json["path"]).text()),
                    in_lower_case(json["codeId"].text()), plain_breakpad_id(json["breakpadId"].text())};
    const bool has_id =
        library.breakpad_id.size() > 32 && library.breakpad_id.find_first_not_of('0') != std::string::npos;
    if (library.build_id.empty() && has_id) library.build_id = swap_guid_bytes(library.breakpad_id.substr(0, 32));
    file_.libraries.push_back(std::move(library));
  }

  std::vector<std::string_view> strings_of(JsonValue holder) {
    std::vector<std::string_view> strings;
    // Some versions of samply got the key wrong.
    json_.member(holder, holder["stringArray"] ? "stringArray" : "stringTable").for_each([&](JsonValue text) {
      strings.push_back(file_.strings[file_.strings.add(text.text())]);
    });
    return strings;
  }

  // Each function as a frame that lacks only what frames add.
  std::vector<FileFrame> read_functions(JsonValue holder) {
    const bool has_own_strings = !shared_["stringArray"];
    const std::vector<std::string_view> own_strings =
        has_own_strings ? strings_of(holder) : std::vector<std::string_view>();
    const std::vector<std::string_view>& strings = has_own_strings ? own_strings : shared_strings_;
    const auto text = [&](int64_t index) {
      return index >= 0 && index < std::ssize(strings) ? strings[index] : std::string_view();
    };
    const Table resources(*this, holder, "resourceTable", "name");
    const Column resource_names = resources.numbers("name");
    const Column resource_types = resources.numbers("type");
    const Column resource_libraries = resources.indexes("lib", file_.libraries.size());

    const Table table(*this, holder, "funcTable", "name");
    const Column names = table.required_indexes("name", strings.size());
    const Column resource = table.indexes("resource", resources.size(), kHasResource);
    const Column files = table.indexes("fileName", strings.size());
    const Column sources = table.indexes("source", sources_.size(), kHasSource);
    const Column lines = table.numbers("lineNumber", kHasLineNumber);
    std::vector<FileFrame> functions(table.size());
    for (size_t row = 0; row < table.size(); ++row) {
      functions[row] = {.name = text(names[row]),
                        .file = text(sources[row] == kAbsent ? files[row] : sources_[sources[row]]),
                        .function_line = as_line(lines[row])};
      constexpr int64_t kLibraryResource = 1;
      if (resource[row] == kAbsent || resource_types[resource[row]] != kLibraryResource) continue;
      functions[row].resource = text(resource_names[resource[row]]);
      functions[row].library = resource_libraries[resource[row]];
    }
    return functions;
  }

  std::vector<FileFrame> read_frames(JsonValue holder) {
    const std::vector<FileFrame> functions = read_functions(holder);
    const Table table(*this, holder, "frameTable", "func");
    const Column function = table.required_indexes("func", functions.size());
    const Column libraries = table.indexes("lib", file_.libraries.size(), kHasAddress);
    const Column addresses = table.numbers("address", kHasAddress);
    const Column categories = table.numbers("category", kHasCategory);
    const Column lines = table.numbers("line", kHasLine);
    const Column depths = table.numbers("inlineDepth");
    std::vector<FileFrame> frames;
    frames.reserve(table.size());
    for (size_t row = 0; row < table.size(); ++row) {
      FileFrame& frame = frames.emplace_back(functions[function[row]]);
      if (libraries[row] != kAbsent) frame.library = libraries[row];
      frame.address = std::max(addresses[row], kAbsent);
      frame.line = as_line(lines[row]);
      frame.inlined = depths[row] > 0 || table.has_flag(row, kIsInlined);
      frame.kernel =
          static_cast<uint64_t>(categories[row]) < kernel_categories_.size() && kernel_categories_[categories[row]];
    }
    return frames;
  }

  void read_tables(JsonValue holder) {
    FileTables tables{.frames = read_frames(holder)};
    const Table stacks(*this, holder, "stackTable", "frame");
    tables.stack_frames = stacks.required_indexes("frame", tables.frames.size());
    const bool relative = bool(stacks["prefixOffset"]);
    if (stacks.size() > 0 && !relative && !stacks["prefix"]) throw damaged("stackTable has no prefixes");
    tables.stack_prefixes = stacks.indexes(relative ? "prefixOffset" : "prefix", stacks.size());
    for (int64_t row = 0; row < std::ssize(tables.stack_prefixes); ++row) {
      int64_t& prefix = tables.stack_prefixes[row];
      if (relative && prefix > row) throw damaged(fmt::format("the caller of stack {} is not in the table", row));
      if (relative) prefix = prefix <= 0 ? kAbsent : row - prefix;
      if (prefix >= row) throw damaged(fmt::format("stack {} does not come after its caller", row));
    }
    file_.tables.push_back(std::move(tables));
  }

  Column times_of(const Table& samples) const {
    const bool deltas = !samples["time"];
    Column times;
    double time = 0;
    for (const double value : json_.reals(samples[deltas ? "timeDeltas" : "time"], 0)) {
      time = deltas ? time + value : value;
      constexpr double kMostMilliseconds = 4e12;
      if (!(std::abs(time) < kMostMilliseconds)) return {};
      times.push_back(std::llround(time * 1e6));
    }
    return times.size() == samples.size() ? times : Column();
  }

  Column weights_of(const Table& samples, bool durations) {
    if (!samples["weight"]) return Column(samples.size(), 1);
    const std::vector<double> reals = json_.reals(samples["weight"], 1);
    if (reals.size() != samples.size()) throw damaged("samples.weight is not as long as the table says");
    const auto is_whole = [](double weight) { return weight == std::trunc(weight) && std::abs(weight) < 0x1p63; };
    if (!durations && std::ranges::all_of(reals, is_whole)) return json_.integers(samples["weight"], 1);
    // Rounding the running sum keeps the total within a half.
    file_.rounded |= !durations;
    Column weights;
    double sum = 0;
    for (const double weight : reals) {
      const int64_t before = std::llround(sum);
      sum += durations ? weight * 1e6 : weight;
      if (!(std::abs(sum) < 0x1p62)) throw_overflow();
      weights.push_back(std::llround(sum) - before);
    }
    return weights;
  }

  void read_own_costs(JsonValue own, FileThread& thread) const {
    if (!own["timed"].is_true()) thread.times.clear();
    for (const auto& [event, json] : own["costs"].members()) {
      Column costs = json.integer() ? thread.weights : json_.integers(json, 0);
      if (const auto factor = json.integer()) {
        for (int64_t& cost : costs) cost = checked_mul(cost, *factor);
      }
      if (costs.size() != thread.stacks.size() ||
          std::ranges::count(file_.own->events, event, &profile::Event::name) == 0) {
        throw damaged(fmt::format("the costs of {} do not fit its samples", printable(event)));
      }
      thread.own_costs.emplace(event, std::move(costs));
    }
  }

  void read_thread(JsonValue json) {
    if (!shared_["stackTable"]) read_tables(json);
    const Table samples(*this, json, "samples", "stack");
    FileThread thread{.name = std::string(json["name"].text()),
                      .process_name = std::string(json["processName"].text()),
                      .pid = leading_number(json["pid"]),
                      .tid = leading_number(json["tid"]),
                      .tables = file_.tables.size() - 1,
                      .stacks = samples.indexes("stack", file_.tables.back().stack_frames.size()),
                      .times = times_of(samples),
                      .weight_type = samples["weight"] ? std::string(samples["weightType"].text()) : "samples"};
    thread.weights = weights_of(samples, thread.weight_type == "tracing-ms");
    if (file_.own) read_own_costs(json["whyslow"], thread);
    file_.threads.push_back(std::move(thread));
  }

  JsonSlabs json_;
  const std::string& name_;
  File file_;
  JsonValue shared_;
  std::vector<std::string_view> shared_strings_;
  Column sources_;  // Their names, as indexes of strings.
  std::vector<bool> kernel_categories_;
};

}  // namespace

bool is_json_slabs(std::string_view head) { return JsonSlabs::sniff(head); }

File parse_file(std::string_view bytes, const std::string& name) { return FileParser(bytes, name).parse(); }

Sidecar parse_sidecar(std::string_view bytes, const std::string& name) {
  JsonDocument document;
  const JsonValue root = document.parse(bytes, name);
  const std::vector<JsonValue> strings = root["string_table"].elements();
  Sidecar sidecar;
  for (const JsonValue library : root["data"].elements()) {
    auto& symbols = sidecar[plain_breakpad_id(library["debug_id"].text())];
    for (const JsonValue symbol : library["symbol_table"].elements()) {
      const auto index = static_cast<uint64_t>(symbol["symbol"].integer().value_or(kAbsent));
      if (index >= strings.size()) continue;
      symbols[symbol["rva"].integer().value_or(0)] = {static_cast<uint64_t>(symbol["size"].integer().value_or(0)),
                                                      std::string(strings[index].text())};
    }
  }
  return sidecar;
}

}  // namespace whyslow::formats::firefox

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <protozero/pbf_reader.hpp>

#include "base/error.h"
#include "base/hash.h"
#include "base/numbers.h"
#include "formats/common/foreign_function.h"
#include "formats/common/limits.h"
#include "formats/pprof/pprof.h"
#include "formats/pprof/schema.h"
#include "profile/builder.h"

namespace whyslow::formats {
namespace pprof {
namespace {

using namespace profile;
using protozero::pbf_reader;
using protozero::pbf_wire_type;

pbf_reader reader_of(std::string_view message) { return {message.data(), message.size()}; }

std::string_view take_bytes(pbf_reader& reader) {
  const protozero::data_view view = reader.get_view();
  return {view.data(), view.size()};
}

bool holds_bytes(const pbf_reader& reader) { return reader.wire_type() == pbf_wire_type::length_delimited; }

// A repeated number may be packed or not.
void take_numbers(pbf_reader& reader, std::vector<uint64_t>& numbers) {
  if (reader.wire_type() == pbf_wire_type::varint) {
    numbers.push_back(reader.get_uint64());
  } else if (holds_bytes(reader)) {
    for (const uint64_t number : reader.get_packed_uint64()) numbers.push_back(number);
  } else {
    throw protozero::unknown_pbf_wire_type_exception();
  }
}

// A message's plain numbers by field. One that is absent is 0.
std::array<uint64_t, 8> numbers_of(std::string_view message) {
  std::array<uint64_t, 8> numbers{};
  for (pbf_reader reader = reader_of(message); reader.next();) {
    if (reader.tag() < numbers.size() && reader.wire_type() == pbf_wire_type::varint) {
      numbers[reader.tag()] = reader.get_uint64();
    } else {
      reader.skip();
    }
  }
  return numbers;
}

bool is_message_field(uint32_t field) { return field <= kStringTable || field == kPeriodType; }
uint32_t as_line(uint64_t number) { return number <= INT32_MAX ? static_cast<uint32_t>(number) : 0; }

// Fields come in any order, so they are indexed first, and decoded once what they refer to is known.
class PprofDecoder {
 public:
  PprofDecoder(std::string_view name, std::string_view bytes) : name_(name), bytes_(bytes), at_(bytes.data()) {}

  Profile decode() && {
    try {
      index_fields();
      read_settings();
      each(kSampleType, &PprofDecoder::read_sample_type);
      choose_default_event();
      each(kMapping, &PprofDecoder::read_mapping);
      each(kFunction, &PprofDecoder::read_function);
      each(kLocation, &PprofDecoder::read_location);
      each(kSample, &PprofDecoder::read_sample);
    } catch (const protozero::end_of_buffer_exception&) {
      fail("a field runs past the end, so the pprof profile is cut off or corrupt");
    } catch (const protozero::exception&) {
      fail("this is no valid protobuf field");
    }
    return std::move(builder_).finish();
  }

 private:
  struct Mapping {
    ObjectId object;
    uint64_t bias = 0;  // Turns an address into an offset in the file.
  };
  struct Frame {
    LocationId location;
    bool dropped = false;
  };

  [[noreturn]] void fail(std::string_view cause) const {
    throw input_error(fmt::format("{}: byte {}: {}", name_, at_ - bytes_.data(), cause),
                      "Get the file again from the tool that wrote it, whole and in binary mode.");
  }

  void each(uint32_t field, void (PprofDecoder::*read)(std::string_view)) {
    for (const std::string_view message : messages_[field]) {
      at_ = message.data();
      (this->*read)(message);
    }
  }

  void index_fields() {
    for (pbf_reader reader = reader_of(bytes_); reader.next(); at_ = reader.data().data()) {
      const uint32_t field = reader.tag();
      if (field > kLastProfileField) {
        builder_.warn(WarningCode::kUnknownFormatVersion,
                      fmt::format("{}: fields that the pprof format does not define were skipped. If the file is "
                                  "corrupt, samples may be missing.",
                                  name_));
        reader.skip();
      } else if (is_message_field(field) != holds_bytes(reader) && field != kComment) {
        fail(fmt::format("field {} has the wrong type", field));
      } else if (is_message_field(field)) {
        messages_[field].push_back(take_bytes(reader));
      } else {
        take_numbers(reader, numbers_[field]);
      }
    }
    if (messages_[kStringTable].empty()) fail("the pprof profile has no strings, so it is cut off");
    if (messages_[kSampleType].empty()) fail("the pprof profile has no sample type");
    if (!messages_[kStringTable].front().empty()) fail("the first string of a pprof profile must be empty");
  }

  std::string_view text(uint64_t index) const {
    const auto& strings = messages_[kStringTable];
    if (index >= strings.size()) {
      fail(fmt::format("string {} is missing, as there are {}, so the file is cut off or corrupt", index,
                       strings.size()));
    }
    return strings[index];
  }
  std::string_view setting(uint32_t field) const { return numbers_[field].empty() ? "" : text(numbers_[field].back()); }

  void read_settings() {
    for (const uint64_t comment : numbers_[kComment]) builder_.traits().deltas_only |= text(comment) == kDeltasComment;
    for (const auto& [field, pattern] : {std::pair(kDropFrames, &drop_), std::pair(kKeepFrames, &keep_)}) {
      if (!setting(field).empty()) pattern->emplace(std::string(setting(field)), RE2::Quiet);
    }
  }

  void read_sample_type(std::string_view message) {
    const auto fields = numbers_of(message);
    const size_t index = builder_.peek().events.size();
    if (index == kMaxEvents) fail(fmt::format("there are more than {} sample types", kMaxEvents));
    const std::string_view unit = text(fields[kTypeUnit]).empty() ? "count" : text(fields[kTypeUnit]);
    std::string name(text(fields[kTypeName]).empty() ? unit : text(fields[kTypeName]));
    // Two types may share a name, and must not share a column.
    while (builder_.event(name, unit).index() != index) name += fmt::format("_{}", index + 1);
  }

  void choose_default_event() {
    const EventId named = builder_.peek().find_event(setting(kDefaultSampleType));
    builder_.set_default_event(named ? named : EventId(builder_.peek().events.size() - 1));
  }

  template <class Value>
  void define(HashMap<uint64_t, Value>& table, uint64_t id, Value value, std::string_view kind) {
    if (!table.emplace(id, std::move(value)).second) fail(fmt::format("{} {} is defined twice", kind, id));
  }
  template <class Value>
  const Value& find(const HashMap<uint64_t, Value>& table, uint64_t id, std::string_view kind) const {
    const auto found = table.find(id);
    if (found == table.end()) fail(fmt::format("{} {} is missing, so the file is cut off or corrupt", kind, id));
    return found->second;
  }

  void read_mapping(std::string_view message) {
    const auto fields = numbers_of(message);
    const ObjectId object = builder_.object(text(fields[kMappingFile]), text(fields[kMappingBuildId]));
    define(mappings_, fields[kId], {object, fields[kMappingOffset] - fields[kMappingStart]}, "mapping");
  }

  void read_function(std::string_view message) {
    const auto fields = numbers_of(message);
    const std::string_view name = text(fields[kFunctionName]);
    const std::string_view system_name = text(fields[kFunctionSystemName]);
    const std::string_view symbol = system_name.empty() ? name : system_name;
    define(functions_, fields[kId],
           {.name = builder_.string(shown_name(name.empty() ? symbol : name)),
            .symbol = builder_.string(symbol),
            .file = builder_.string(text(fields[kFunctionFile])),
            .line = as_line(fields[kFunctionLine])},
           "function");
  }

  Frame frame_in(Function function, ObjectId object, uint32_t line) {
    function.object = object;
    const std::string_view name = builder_.peek().text(function.name);
    const auto matches = [name](const std::optional<RE2>& pattern) {
      return pattern && pattern->ok() && RE2::FullMatch(re2::StringPiece(name.data(), name.size()), *pattern);
    };
    return {builder_.location({builder_.function(function), function.file, line}), matches(drop_) && !matches(keep_)};
  }

  void read_location(std::string_view message) {
    const auto fields = numbers_of(message);
    // Some writers refer to a mapping that they leave out, and pprof lets them.
    const auto found = mappings_.find(fields[kLocationMapping]);
    const Mapping mapping = found == mappings_.end() ? Mapping() : found->second;
    std::vector<Frame> frames;
    for (pbf_reader reader = reader_of(message); reader.next(kLocationLine, pbf_wire_type::length_delimited);) {
      const auto line = numbers_of(take_bytes(reader));
      if (line[kLineFunction] == 0 && !functions_.contains(0)) continue;
      if (frames.size() == kMaxInlinedFrames) fail(fmt::format("a location has more than {} lines", kMaxInlinedFrames));
      frames.push_back(
          frame_in(find(functions_, line[kLineFunction], "function"), mapping.object, as_line(line[kLineNumber])));
    }
    if (frames.empty()) {
      // The offset, unlike the address, is the same in every run.
      const StringId offset = builder_.string(fmt::format("{:#x}", fields[kLocationAddress] + mapping.bias));
      frames.push_back(frame_in({.name = offset, .symbol = offset}, mapping.object, 0));
    }
    std::ranges::reverse(frames);
    define(locations_, fields[kId], std::move(frames), "location");
  }

  Label read_label(std::string_view message) {
    const auto fields = numbers_of(message);
    // pprof marks the negated samples of a -diff_base profile so.
    builder_.traits().deltas_only |= text(fields[kLabelKey]) == "pprof::base";
    const StringId value = builder_.string(text(fields[kLabelText]));
    return {builder_.string(text(fields[kLabelKey])), value, value ? 0 : static_cast<int64_t>(fields[kLabelNumber])};
  }

  // A frame that the profile asks to drop goes with all that it called, unless nothing would be left.
  std::pair<StackId, LocationId> add_stack(std::span<const uint64_t> leaf_first) {
    StackId stack;
    LocationId location;
    bool kept_any = false;
    size_t depth = 0;
    for (const uint64_t id : std::views::reverse(leaf_first)) {
      for (const Frame& frame : find(locations_, id, "location")) {
        if (frame.dropped && kept_any) return {stack, location};
        if (++depth > kMaxStackDepth)
          fail(fmt::format("a stack has more than {} frames", format_count(kMaxStackDepth)));
        kept_any |= !frame.dropped;
        stack = builder_.stack(stack, builder_.peek().locations[frame.location].function, location);
        location = frame.location;
      }
    }
    return {stack ? stack : builder_.stack({}, add_foreign_function(builder_, {})), location};
  }

  void read_sample(std::string_view message) {
    ids_.clear();
    values_.clear();
    std::vector<Label> labels;
    for (pbf_reader reader = reader_of(message); reader.next();) {
      if (reader.tag() == kSampleLocations || reader.tag() == kSampleValues) {
        take_numbers(reader, reader.tag() == kSampleLocations ? ids_ : values_);
      } else if (reader.tag() == kSampleLabel && holds_bytes(reader)) {
        labels.push_back(read_label(take_bytes(reader)));
      } else {
        reader.skip();
      }
    }
    if (const size_t types = builder_.peek().events.size(); values_.size() != types) {
      fail(fmt::format("a sample has {} values for {} sample types", values_.size(), types));
    }
    costs_.assign(values_.begin(), values_.end());
    const auto [stack, leaf] = add_stack(ids_);
    builder_.add_sample({stack, builder_.labels(std::move(labels))}, costs_);
    if (leaf) builder_.add_line(leaf, costs_);
  }

  std::string_view name_;
  std::string_view bytes_;
  const char* at_;  // For messages.
  std::array<std::vector<std::string_view>, kLastProfileField + 1> messages_;
  std::array<std::vector<uint64_t>, kLastProfileField + 1> numbers_;
  std::optional<RE2> drop_;
  std::optional<RE2> keep_;
  HashMap<uint64_t, Mapping> mappings_;
  HashMap<uint64_t, Function> functions_;
  HashMap<uint64_t, std::vector<Frame>> locations_;  // Outermost frame first.
  std::vector<uint64_t> ids_;
  std::vector<uint64_t> values_;
  std::vector<int64_t> costs_;
  Builder builder_;
};

}  // namespace
}  // namespace pprof

// Protobuf has no magic number. But some message near the start begins with a control character, as no text does,
// and the fields before it must all be of this format. What follows may be damaged, which the reader will report.
bool sniff_pprof(std::string_view head) {
  using namespace pprof;
  try {
    for (auto reader = reader_of(head); reader.next();) {
      const uint32_t field = reader.tag();
      if (field > kLastProfileField || (is_message_field(field) != holds_bytes(reader) && field != kComment)) break;
      if (!is_message_field(field) || field == kStringTable) {
        reader.skip();
        continue;
      }
      const std::string_view message = take_bytes(reader);
      if (message.empty()) continue;
      numbers_of(message);
      const auto is_control = [](char byte) { return static_cast<unsigned char>(byte) < '\t'; };
      if (std::ranges::any_of(message, is_control) && message.front() < ' ') return true;
    }
  } catch (const protozero::exception&) {
    return false;
  }
  return false;
}

Document read_pprof(sys::ByteStream input) {
  const std::string bytes = input.read_rest();
  return {.profile = pprof::PprofDecoder(input.name(), bytes).decode()};
}

}  // namespace whyslow::formats

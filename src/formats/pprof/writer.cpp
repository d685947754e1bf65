#include <algorithm>
#include <protozero/pbf_writer.hpp>

#include "base/hash.h"
#include "formats/common/costs_by_line.h"
#include "formats/common/foreign_function.h"
#include "formats/pprof/pprof.h"
#include "formats/pprof/schema.h"
#include "sys/compression.h"

namespace whyslow::formats {
namespace pprof {
namespace {

using namespace profile;
using protozero::pbf_writer;

// Ids in the file are the model's plus one, since 0 is none.
class PprofEncoder {
 public:
  PprofEncoder(const Profile& profile, std::span<const EventId> events) : profile_(profile), events_(events) {
    string("");
  }

  std::string encode() && {
    for (const EventId event : events_) {
      pbf_writer type(out_, kSampleType);
      type.add_uint64(kTypeName, string(profile_.events[event].name));
      type.add_uint64(kTypeUnit, string(profile_.events[event].unit));
    }
    // A sample of the model has a stack or a line, never both. Where stacks say nothing, lines say more.
    if (profile_.traits.shape != Shape::kStacks && profile_.label_sets.empty()) {
      write_samples_by_line();
    } else {
      write_samples_by_stack();
    }
    write_unattributed();
    write_mappings();
    write_functions();
    write_locations();
    out_.add_uint64(kDefaultSampleType, string(profile_.events[events_.front()].name));
    if (profile_.traits.deltas_only) out_.add_uint64(kComment, string(kDeltasComment));
    for (const std::string_view text : strings_) out_.add_string(kStringTable, text.data(), text.size());
    return std::move(message_);
  }

 private:
  // A place in a function, which may be in code that was inlined into it.
  using Place = std::pair<FunctionId, LocationId>;

  uint64_t string(std::string_view text) {
    const auto [entry, added] = string_ids_.try_emplace(text, strings_.size());
    if (added) strings_.push_back(text);
    return entry->second;
  }

  uint64_t location(FunctionId function, LocationId at) {
    const auto [entry, added] = place_ids_.try_emplace({function, at}, places_.size() + 1);
    if (added) places_.emplace_back(function, at);
    return entry->second;
  }

  FunctionId unlisted() const { return FunctionId(profile_.functions.size()); }

  void write_sample(std::span<const uint64_t> leaf_first, std::span<const int64_t> costs, LabelSetId labels = {}) {
    if (std::ranges::count(costs, 0) == std::ssize(costs)) return;
    pbf_writer sample(out_, kSample);
    sample.add_packed_uint64(kSampleLocations, leaf_first.begin(), leaf_first.end());
    sample.add_packed_int64(kSampleValues, costs.begin(), costs.end());
    if (!labels) return;
    for (const Label& label : profile_.label_sets[labels]) {
      pbf_writer pair(sample, kSampleLabel);
      pair.add_uint64(kLabelKey, string(profile_.text(label.key)));
      if (label.text) {
        pair.add_uint64(kLabelText, string(profile_.text(label.text)));
      } else {
        pair.add_int64(kLabelNumber, label.number);
      }
    }
  }

  void write_samples_by_line() {
    const CostsByLine lines(profile_, events_);
    for (const FunctionId function : profile_.functions.ids()) {
      for (const auto& row : lines.rows_of(function))
        write_sample(std::array{location(function, row.location)}, row.costs);
    }
  }

  void write_samples_by_stack() {
    IdVector<StackId, uint64_t> callers;
    for (const Stack& stack : profile_.stacks) {
      callers.add(stack.parent ? location(profile_.stacks[stack.parent].function, stack.call_site) : 0);
    }
    std::vector<uint64_t> frames;
    std::vector<int64_t> costs;
    for (size_t row = 0; row < profile_.samples.size(); ++row) {
      const SampleKey key = profile_.samples.keys[row];
      frames = {location(profile_.stacks[key.stack].function, {})};
      for (StackId id = key.stack; callers[id] != 0; id = profile_.stacks[id].parent) frames.push_back(callers[id]);
      costs.clear();
      for (const EventId event : events_) costs.push_back(profile_.samples[event][row]);
      write_sample(frames, costs, key.labels);
    }
  }

  void write_unattributed() {
    std::vector<int64_t> costs;
    for (const EventId event : events_) costs.push_back(profile_.unattributed[event]);
    if (std::ranges::count(costs, 0) == std::ssize(costs)) return;
    write_sample(std::array{location(unlisted(), {})}, costs);
    pbf_writer function(out_, kFunction);
    function.add_uint64(kId, unlisted().index() + 1);
    function.add_uint64(kFunctionName, string(kUnlistedFunction));
  }

  void write_mappings() {
    for (const ObjectId id : profile_.objects.ids()) {
      pbf_writer mapping(out_, kMapping);
      mapping.add_uint64(kId, id.index() + 1);
      mapping.add_uint64(kMappingFile, string(profile_.text(profile_.objects[id].path)));
      mapping.add_uint64(kMappingBuildId, string(profile_.text(profile_.objects[id].build_id)));
      // Otherwise pprof looks for the binary.
      mapping.add_bool(kMappingHasFunctions, true);
    }
  }

  void write_functions() {
    for (const FunctionId id : profile_.functions.ids()) {
      const Function& function = profile_.functions[id];
      pbf_writer message(out_, kFunction);
      message.add_uint64(kId, id.index() + 1);
      message.add_uint64(kFunctionName, string(profile_.text(function.name)));
      message.add_uint64(kFunctionSystemName, string(profile_.text(function.symbol)));
      message.add_uint64(kFunctionFile, string(profile_.text(function.file)));
      message.add_uint64(kFunctionLine, function.line);
    }
  }

  // In pprof a line lies in its function's file. A line of another file would point at the wrong source, so it is 0.
  void write_line(pbf_writer& location, FunctionId function, LocationId at) {
    pbf_writer line(location, kLocationLine);
    line.add_uint64(kLineFunction, function.index() + 1);
    if (at && profile_.locations[at].file == profile_.functions[function].file) {
      line.add_uint64(kLineNumber, profile_.locations[at].line);
    }
  }

  void write_locations() {
    for (size_t index = 0; index < places_.size(); ++index) {
      auto [function, at] = places_[index];
      pbf_writer location(out_, kLocation);
      location.add_uint64(kId, index + 1);
      if (function != unlisted() && profile_.functions[function].object) {
        location.add_uint64(kLocationMapping, profile_.functions[function].object.index() + 1);
      }
      for (; at && profile_.locations[at].inlined_into; at = profile_.locations[at].inlined_into) {
        write_line(location, profile_.locations[at].function, at);
      }
      write_line(location, function, at);
    }
  }

  const Profile& profile_;
  std::span<const EventId> events_;
  std::string message_;
  pbf_writer out_{message_};
  std::vector<std::string_view> strings_;
  HashMap<std::string_view, uint64_t> string_ids_;
  std::vector<Place> places_;
  HashMap<Place, uint64_t> place_ids_;
};

}  // namespace
}  // namespace pprof

std::string write_pprof(const profile::Profile& profile, std::span<const profile::EventId> events) {
  return sys::compress_gzip(pprof::PprofEncoder(profile, events).encode());
}

}  // namespace whyslow::formats

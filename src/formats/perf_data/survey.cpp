#include "formats/perf_data/survey.h"

#include <sys/sysmacros.h>

#include <algorithm>

#include "base/encodings.h"
#include "base/text.h"

namespace whyslow::formats::perf {
namespace {

constexpr size_t kLongestBuildId = 20;

bool is_of_guest(uint16_t misc) {
  const int mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
  return mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER;
}

uint64_t saturated_sum(uint64_t a, uint64_t b) {
  return std::min<uint64_t>(a + std::min<uint64_t>(b, INT64_MAX), INT64_MAX);
}

class Surveyor {
 public:
  void visit(const Record& record) {
    ++position_;
    Cursor body(record.body);
    switch (record.type) {
      case PERF_RECORD_MMAP:
      case PERF_RECORD_MMAP2:
        return read_mapping(record);
      case PERF_RECORD_COMM:
        return add_change(record, Naming{body.take<int32_t>(), body.take<int32_t>(), std::string(body.text()),
                                         (record.misc & PERF_RECORD_MISC_COMM_EXEC) != 0});
      case PERF_RECORD_FORK:
        return read_fork(record);
      case PERF_RECORD_LOST:
        body.u64();
        lost_records_ = saturated_sum(lost_records_, body.u64());
        return;
      case PERF_RECORD_LOST_SAMPLES:
        // The top bit marks those that a filter dropped on purpose.
        if (record.misc >> 15 == 0) lost_samples_ = saturated_sum(lost_samples_, body.u64());
        return;
      case PERF_RECORD_THROTTLE:
        ++found_.throttles;
        return;
      case PERF_RECORD_KSYMBOL:
        return read_kernel_code(body);
      case kDeferredCallchain:
        return read_deferred_callchain(body);
      case kAttributes:
        return found_.events.add(body);
      case kEventType:
        return read_event_type(body);
      case kTracingData:
        return read_feature(kTracingFeature, body);
      case kBuildId:
        return read_build_id(record.misc, body);
      case kEventUpdate:
        return read_event_update(body);
      case kFeature: {
        const uint64_t feature = body.u64();
        return read_feature(feature, body);
      }
      default:
        return;
    }
  }

  // For the next record of the data.
  void restart_positions() { position_ = 0; }

  Survey finish() && {
    const auto has_time = [](const RecordedEvent& event) {
      return event.has(PERF_SAMPLE_TIME) && event.attributes.sample_id_all != 0;
    };
    found_.timed = std::ranges::all_of(found_.events.all(), has_time);
    for (size_t i = 0; i < positions_.size() && !found_.timed; ++i) found_.changes[i].time = positions_[i];
    // Since 6.1 perf ends with the kernel's own count, which the earlier records are a part of.
    const bool counted_twice = std::ranges::any_of(
        found_.events.all(), [](const RecordedEvent& event) { return (event.attributes.read_format >> 4 & 1) != 0; });
    found_.lost = counted_twice ? std::max(lost_records_, lost_samples_) : saturated_sum(lost_records_, lost_samples_);
    for (RecordedEvent& event : found_.events.all()) {
      const auto tracepoint = found_.tracepoints.find(event.attributes.config);
      const bool traced = event.attributes.type == PERF_TYPE_TRACEPOINT && tracepoint != found_.tracepoints.end();
      if (event.name.empty() && traced) event.name = tracepoint->second.name;
      if (event.name.empty()) event.name = event.usual_name();
    }
    return std::move(found_);
  }

 private:
  template <class What>
  void add_change(const Record& record, What what) {
    Change& change = found_.changes.emplace_back();
    change.time = found_.events.time_of(record.body).value_or(0);
    change.what.emplace<What>(std::move(what));
    positions_.push_back(position_);
  }

  void read_mapping(const Record& record) {
    if ((record.misc & PERF_RECORD_MISC_MMAP_DATA) != 0 || is_of_guest(record.misc)) return;
    Cursor body(record.body);
    Mapping mapping{.pid = body.take<int32_t>()};
    if ((record.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL) mapping.pid = Processes::kKernel;
    body.u32();
    mapping.start = body.u64();
    mapping.end = mapping.start + std::min(body.u64(), ~mapping.start);
    mapping.offset = body.u64();
    MappedFile file;
    if (record.type == PERF_RECORD_MMAP2) {
      Cursor identity(body.bytes(24));
      body.u64();  // Protection and flags.
      if ((record.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) != 0) {
        const size_t size = identity.u32() & 0xff;
        file.build_id = in_hex(identity.rest().substr(0, size));
      } else {
        const uint32_t major_number = identity.u32();
        file.device = makedev(major_number, identity.u32());
        file.inode = identity.u64();
        file.generation = identity.u64();
      }
    }
    file.path = body.text();
    mapping.file = &*found_.files.insert(std::move(file)).first;
    add_change(record, mapping);
  }

  void read_fork(const Record& record) {
    Cursor body(record.body);
    const auto fork = body.take<Fork>();
    // perf makes one up for each thread that ran before it, which inherits nothing.
    if (body.u64() != 0 && (record.misc & PERF_RECORD_MISC_FORK_EXEC) == 0) add_change(record, fork);
  }

  void read_kernel_code(Cursor body) {
    const uint64_t start = body.u64();
    const uint32_t size = body.u32();
    const bool removed = (body.u32() >> 16 & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER) != 0;
    if (!removed) found_.kernel_code.push_back({start, start + size, std::string(body.text())});
  }

  void read_deferred_callchain(Cursor body) {
    const uint64_t cookie = body.u64();
    const std::string_view chain = body.array(body.u64(), sizeof(uint64_t));
    body.u32();  // The process. The thread follows.
    found_.deferred_callchains[{body.take<int32_t>(), cookie}] = chain;
  }

  void read_build_id(uint16_t misc, Cursor body) {
    body.u32();
    const std::string_view field = body.bytes(24);
    const bool sized = misc >> 15 != 0;
    const size_t size = sized ? std::min<size_t>(field[kLongestBuildId] & 0xff, kLongestBuildId) : kLongestBuildId;
    if (!is_of_guest(misc)) found_.build_ids[std::string(body.text())] = in_hex(field.substr(0, size));
  }

  // Old pipes name a tracepoint so, and other events without regard to their type.
  void read_event_type(Cursor body) {
    const uint64_t config = body.u64();
    const std::string_view name = body.text();
    for (RecordedEvent& event : found_.events.all()) {
      if (event.attributes.type == PERF_TYPE_TRACEPOINT && event.attributes.config == config) event.name = name;
    }
  }

  void read_event_update(Cursor body) {
    constexpr uint64_t kName = 2;
    const uint64_t kind = body.u64();
    const auto index = found_.events.index_of(body.u64());
    if (kind == kName && index) found_.events.all()[*index].name = body.text();
  }

  void read_event_names(Cursor body) {
    const uint32_t count = body.u32();
    const uint32_t attribute_size = body.u32();
    for (size_t position = 0; position < count; ++position) {
      body.bytes(attribute_size);
      const uint32_t ids = body.u32();
      const std::string_view name = body.sized_text();
      Cursor list(body.array(ids, sizeof(uint64_t)));
      const size_t index = ids == 0 ? position : found_.events.index_of(list.u64()).value_or(position);
      if (index < found_.events.all().size()) found_.events.all()[index].name = name;
    }
  }

  void read_feature(uint64_t feature, Cursor body) {
    if (body.rest().empty()) return;
    if (feature == kTracingFeature) found_.tracepoints.merge(parse_tracepoints(body.rest()));
    if (feature == kHostFeature) found_.host = body.sized_text();
    if (feature == kKernelReleaseFeature) found_.kernel_release = body.sized_text();
    if (feature == kArchitectureFeature) found_.architecture = body.sized_text();
    if (feature == kCpuFeature) found_.cpu = body.sized_text();
    if (feature == kEventNamesFeature) read_event_names(body);
    if (feature == kCommandFeature) {
      std::vector<std::string> words;
      for (uint32_t count = body.u32(); count > 0; --count) words.emplace_back(body.sized_text());
      found_.command = shell_join(words);
    }
    while (feature == kBuildIdsFeature && !body.rest().empty()) {
      const auto header = body.take<perf_event_header>();
      read_build_id(header.misc, Cursor(body.bytes(header.size - sizeof header)));
    }
  }

  Survey found_;
  uint64_t position_ = 0;
  std::vector<uint64_t> positions_;  // Of the changes.
  uint64_t lost_records_ = 0;
  uint64_t lost_samples_ = 0;
};

}  // namespace

Survey survey(const RecordFile& file) {
  Surveyor surveyor;
  const auto visit = [&surveyor](const Record& record) { surveyor.visit(record); };
  file.visit_sections(visit);
  surveyor.restart_positions();
  file.visit_records(visit, RecordFile::SampleBodies::kMayBeSkipped);
  return std::move(surveyor).finish();
}

}  // namespace whyslow::formats::perf

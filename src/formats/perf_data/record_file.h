#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "sys/byte_stream.h"

namespace whyslow::formats::perf {

// Those that perf itself adds to the kernel's PERF_RECORD_*, and one that older headers lack.
enum RecordType : uint32_t {
  kDeferredCallchain = 22,
  kAttributes = 64,
  kEventType = 65,
  kTracingData = 66,
  kBuildId = 67,
  kAuxiliaryTrace = 71,
  kEventUpdate = 78,
  kFeature = 80,
  kCompressed = 81,
  kCompressedAndPadded = 83,
};

enum Feature : uint64_t {
  kTracingFeature = 1,
  kBuildIdsFeature = 2,
  kHostFeature = 3,
  kKernelReleaseFeature = 4,
  kArchitectureFeature = 6,
  kCpuFeature = 8,
  kCommandFeature = 11,
  kEventNamesFeature = 12,
  kFolderFeature = 24,
};

struct Record {
  uint32_t type = 0;
  uint16_t misc = 0;
  std::string_view body;  // Valid during the visit. For tracing data, the payload that follows the record.
};

// The container: the header, the sections and the records, compressed or not, in file or pipe mode.
class RecordFile {
 public:
  using Visitor = std::function<void(const Record&)>;

  // What cannot be read twice is first copied to a temporary file.
  explicit RecordFile(sys::ByteStream input);

  const std::string& name() const { return input_.name(); }
  // What file mode keeps in sections, as the records that pipe mode has for the same.
  void visit_sections(const Visitor& visit) const;
  // In the order of the file, which is not that of time.
  enum class SampleBodies { kRead, kMayBeSkipped };
  void visit_records(const Visitor& visit, SampleBodies bodies = SampleBodies::kRead) const;

 private:
  struct Extent {
    uint64_t offset = 0;
    uint64_t size = 0;
  };

  void read_header();
  std::string read(Extent extent, std::string_view what) const;
  void visit_extent(int fd, Extent extent, const Visitor& visit, SampleBodies bodies) const;
  Error damaged(uint64_t offset, std::string_view cause) const;

  sys::ByteStream input_;
  sys::Fd copy_;
  int fd_ = -1;
  uint64_t size_ = 0;
  uint64_t attribute_size_ = 0;
  Extent attributes_;
  Extent data_;
  std::map<uint64_t, Extent> features_;
};

}  // namespace whyslow::formats::perf

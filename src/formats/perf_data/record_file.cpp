#include "formats/perf_data/record_file.h"

#include <fmt/core.h>
#include <linux/perf_event.h>
#include <unistd.h>
#include <zstd.h>

#include <algorithm>
#include <cerrno>
#include <memory>

#include "formats/perf_data/cursor.h"

namespace whyslow::formats::perf {
namespace {

constexpr size_t kPipeHeaderSize = 16;
constexpr size_t kLargestRecord = 65536;
// Small enough to stay in the cache between the kernel's copy and our reading.
constexpr size_t kBufferSize = 4 * kLargestRecord;

size_t read_some_at(int fd, uint64_t offset, char* into, size_t size, std::string_view name) {
  size_t done = 0;
  while (done < size) {
    const ssize_t got = ::pread(fd, into + done, size - done, static_cast<off_t>(offset + done));
    if (got == 0) break;
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) throw input_error(fmt::format("cannot read {}: {}", name, sys::last_error()), "Check its disk.");
    done += static_cast<size_t>(got);
  }
  return done;
}

sys::Fd copy_to_disk(sys::ByteStream& input) {
  const sys::TemporaryFolder folder;
  const sys::Fd out = sys::open_for_writing(folder.path() / "copy");
  for (std::string_view piece = input.peek(1); !piece.empty(); piece = input.peek(1)) {
    if (!sys::write_all(out.get(), piece)) {
      throw input_error(fmt::format("cannot keep a temporary copy of {}: {}", input.name(), sys::last_error()),
                        "Set TMPDIR to a folder with room, or name the unpacked file itself.");
    }
    input.skip(piece.size());
  }
  return sys::open_for_reading(folder.path() / "copy");
}

perf_event_header header_of(std::string_view bytes) { return Cursor(bytes).take<perf_event_header>(); }

bool starts_large_sample(std::string_view bytes) {
  constexpr size_t kLarge = 8192;
  return bytes.size() >= sizeof(perf_event_header) && header_of(bytes).type == PERF_RECORD_SAMPLE &&
         header_of(bytes).size >= kLarge;
}

// All compressed records are one zstd stream, in which a record may start in one and end in the next.
class Unpacker {
 public:
  // False if the data is corrupt.
  bool unpack(std::string_view packed, const RecordFile::Visitor& visit) {
    buffer_.resize(kBufferSize);
    ZSTD_inBuffer in{packed.data(), packed.size(), 0};
    for (bool more = true; more;) {
      ZSTD_outBuffer out{buffer_.data(), buffer_.size(), held_};
      if (ZSTD_isError(ZSTD_decompressStream(stream_.get(), &out, &in)) != 0) return false;
      more = in.pos < in.size || out.pos == out.size;
      std::string_view rest(buffer_.data(), out.pos);
      while (rest.size() >= sizeof(perf_event_header)) {
        const perf_event_header header = header_of(rest);
        if (header.size < sizeof header) return false;
        if (header.size > rest.size()) break;
        visit({header.type, header.misc, rest.substr(sizeof header, header.size - sizeof header)});
        rest.remove_prefix(header.size);
      }
      held_ = rest.size();
      std::memmove(buffer_.data(), rest.data(), held_);
    }
    return true;
  }

 private:
  std::unique_ptr<ZSTD_DStream, decltype(&ZSTD_freeDStream)> stream_{ZSTD_createDStream(), &ZSTD_freeDStream};
  std::string buffer_;
  size_t held_ = 0;
};

}  // namespace

RecordFile::RecordFile(sys::ByteStream input) : input_(std::move(input)), fd_(input_.regular_file()) {
  if (fd_ < 0) {
    copy_ = copy_to_disk(input_);
    fd_ = copy_.get();
  }
  size_ = copy_ ? input_.offset() : input_.size();
  try {
    read_header();
  } catch (const ShortRecord&) {
    throw damaged(8, "the header is too short");
  }
}

Error RecordFile::damaged(uint64_t offset, std::string_view cause) const {
  return input_error(fmt::format("{}: byte {}: {}", name(), offset, cause),
                     "Copy the file again, or record it again and let perf end by itself or with Ctrl-C.");
}

std::string RecordFile::read(Extent extent, std::string_view what) const {
  if (extent.offset > size_ || extent.size > size_ - extent.offset) {
    throw damaged(size_, fmt::format("the recording is cut off before the end of {}", what));
  }
  if (extent.size > sys::ByteStream::kMaxWholeSize) throw damaged(extent.offset, fmt::format("{} is too large", what));
  std::string bytes(extent.size, '\0');
  read_some_at(fd_, extent.offset, bytes.data(), bytes.size(), name());
  return bytes;
}

void RecordFile::read_header() {
  const uint64_t header_size = Cursor(read({8, 8}, "its header")).u64();
  if (header_size == kPipeHeaderSize) {
    data_ = {kPipeHeaderSize, size_ - kPipeHeaderSize};
    return;
  }
  const std::string header = read({kPipeHeaderSize, std::clamp<uint64_t>(header_size, 16, 104) - 16}, "its header");
  Cursor fields(header);
  attribute_size_ = fields.u64();
  attributes_ = fields.take<Extent>();
  data_ = fields.take<Extent>();
  fields.take<Extent>();  // Event types, which nothing reads any more.
  if (attribute_size_ < PERF_ATTR_SIZE_VER0 + sizeof(Extent)) throw damaged(16, "the size of an event is impossible");
  if (data_.size == 0) throw damaged(48, "perf was killed before it finished the recording, or is still running");
  if (data_.offset > size_ || data_.size > size_ - data_.offset) {
    throw damaged(size_, "the recording is cut off among its samples");
  }

  uint64_t entry = data_.offset + data_.size;
  for (uint64_t feature = 0; feature < 8 * fields.rest().size(); ++feature) {
    if ((fields.rest()[feature / 8] >> (feature % 8) & 1) == 0) continue;
    features_[feature] = Cursor(read({entry, sizeof(Extent)}, "its list of sections")).take<Extent>();
    entry += sizeof(Extent);
  }
}

void RecordFile::visit_sections(const Visitor& visit) const {
  uint64_t position = attributes_.offset;
  try {
    const std::string attributes = read(attributes_, "its events");
    uint64_t id_bytes = 0;
    for (Cursor list(attributes); !list.rest().empty();) {
      std::string body(list.bytes(attribute_size_ - sizeof(Extent)));
      const auto size = static_cast<uint32_t>(body.size());
      std::memcpy(body.data() + offsetof(perf_event_attr, size), &size, sizeof size);
      body += read(list.take<Extent>(), "its events' ids");
      id_bytes += body.size() - size;
      if (id_bytes > size_) throw damaged(position, "the events' ids overlap");
      visit({kAttributes, 0, body});
    }
    for (const auto& [feature, extent] : features_) {
      position = extent.offset;
      const std::string body = std::string(reinterpret_cast<const char*>(&feature), sizeof feature) +
                               read(extent, "the sections that follow its samples");
      visit({kFeature, 0, body});
    }
  } catch (const ShortRecord&) {
    throw damaged(position, "a section is shorter than its contents");
  }
}

void RecordFile::visit_records(const Visitor& visit, SampleBodies bodies) const {
  visit_extent(fd_, data_, visit, bodies);
  if (!features_.contains(kFolderFeature)) return;
  // `perf record --threads` leaves the samples in numbered files beside this one.
  for (size_t number = 0;; ++number) {
    const sys::Path path = fmt::format("{}.{}", name(), number);
    if (number > 0 && !std::filesystem::exists(path)) return;
    const sys::Fd part = sys::open_for_reading(path);
    visit_extent(part.get(), {0, std::filesystem::file_size(path)}, visit, bodies);
  }
}

void RecordFile::visit_extent(int fd, Extent extent, const Visitor& visit, SampleBodies bodies) const {
  const uint64_t end = extent.offset + extent.size;
  const auto buffer = std::make_unique_for_overwrite<char[]>(kBufferSize);
  std::string_view held;
  Unpacker unpacker;
  for (uint64_t position = extent.offset; position < end;) {
    // Stepping from header to header is quicker than having the kernel copy stack dumps that nobody reads.
    if (bodies == SampleBodies::kMayBeSkipped && starts_large_sample(held) && header_of(held).size <= end - position) {
      visit({.type = PERF_RECORD_SAMPLE});
      position += header_of(held).size;
      const size_t size = std::min<uint64_t>(sizeof(perf_event_header), end - position);
      held = {buffer.get(), read_some_at(fd, position, buffer.get(), size, name())};
      continue;
    }
    if (held.size() < sizeof(perf_event_header) || held.size() < header_of(held).size) {
      const size_t size = std::min<uint64_t>(kBufferSize, end - position);
      held = {buffer.get(), read_some_at(fd, position, buffer.get(), size, name())};
      if (held.size() < sizeof(perf_event_header) || held.size() < header_of(held).size) {
        throw damaged(position, "the recording is cut off inside a record");
      }
    }
    const perf_event_header header = header_of(held);
    if (header.size < sizeof header) throw damaged(position, "a record has an impossible size");
    Cursor body(held.substr(sizeof header, header.size - sizeof header));
    uint64_t payload = 0;  // Follows the record, outside its size.
    try {
      if (header.type == kCompressed || header.type == kCompressedAndPadded) {
        const std::string_view packed = header.type == kCompressed ? body.rest() : body.bytes(body.u64());
        if (!unpacker.unpack(packed, visit)) throw damaged(position, "a compressed record is corrupt");
      } else if (header.type == kTracingData) {
        payload = body.u32();
        visit({header.type, header.misc, read({position + header.size, payload}, "its tracepoints")});
      } else if (header.type == kAuxiliaryTrace) {
        payload = body.u64();
      } else {
        visit({header.type, header.misc, body.rest()});
      }
    } catch (const ShortRecord&) {
      throw damaged(position, fmt::format("a record of type {} is shorter than its contents", header.type));
    }
    if (payload > end - position - header.size) throw damaged(position, "the recording is cut off inside a trace");
    position += header.size + payload;
    held.remove_prefix(std::min<uint64_t>(held.size(), header.size + payload));
  }
}

}  // namespace whyslow::formats::perf

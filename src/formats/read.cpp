#include "formats/read.h"

#include <fmt/core.h>

#include <array>

#include "formats/benchfiles/result_readers.h"
#include "formats/common/text_input.h"
#include "formats/common/unreadable.h"
#include "formats/firefox/firefox.h"
#include "formats/folded/folded.h"
#include "formats/native/native.h"
#include "formats/perf_data/perf_data.h"
#include "formats/perf_text/perf_text.h"
#include "formats/pprof/pprof.h"
#include "formats/valgrind/callgrind.h"
#include "formats/valgrind/listing.h"
#include "sys/compression.h"

namespace whyslow::formats {
namespace {

struct BinaryFormat {
  std::string_view name;
  bool (*sniff)(std::string_view head);
  Document (*read)(sys::ByteStream input, const ReadOptions& options);
};

struct TextFormat {
  std::string_view name;
  // The line where the format starts, below any title or log.
  std::optional<size_t> (*sniff)(TextHead head);
  Document (*read)(TextInput& input);
};

template <Document (*kRead)(sys::ByteStream)>
Document without_options(sys::ByteStream input, const ReadOptions& /*options*/) {
  return kRead(std::move(input));
}

constexpr std::array kBinaryFormats{
    BinaryFormat{"whyslow", sniff_native, without_options<read_native>},
    BinaryFormat{"firefox", sniff_firefox, read_firefox},
    BinaryFormat{"perf-data", sniff_perf_data, read_perf_data},
    BinaryFormat{"pprof", sniff_pprof, without_options<read_pprof>},
};

// The first that matches is taken, so the less a format demands, the later it comes.
constexpr std::array kTextFormats{
    TextFormat{"callgrind", sniff_callgrind, read_callgrind},
    TextFormat{"annotate", sniff_annotate, read_annotate},
    TextFormat{"perf report", sniff_perf_report, read_perf_report},
    TextFormat{"perf script", sniff_perf_script, read_perf_script},
};

// A reader may have named a dialect.
Document named(Document document, std::string_view format) {
  if (document.format.empty()) document.format = format;
  return document;
}

Contents read_stream(sys::ByteStream packed, const ReadOptions& options) {
  sys::ByteStream bytes = sys::decompress_twice(std::move(packed));
  constexpr size_t kBinaryHeadSize = size_t{1} << 20;
  const std::string_view head = bytes.peek(kBinaryHeadSize).substr(0, kBinaryHeadSize);
  for (const BinaryFormat& format : kBinaryFormats) {
    if (format.sniff(head)) return named(format.read(std::move(bytes), options), format.name);
  }
  refuse_by_signature(head, bytes.name());
  TextInput text(std::move(bytes));
  for (const TextFormat& format : kTextFormats) {
    if (const auto start = format.sniff(text.head())) {
      text.start_at(*start);
      return named(format.read(text), format.name);
    }
  }
  // Many a table has the form of folded stacks, and the other way round.
  if (auto results = read_results_if_any(text, Sniffing::kStrict)) return std::move(*results);
  if (const auto start = sniff_folded(text.head())) {
    text.start_at(*start);
    return named(read_folded(text), "folded");
  }
  if (auto results = read_results_if_any(text, Sniffing::kLenient)) return std::move(*results);
  throw unknown_text(text);
}

std::string name_for(const sys::Path& path) { return path == "-" ? "standard input" : path.string(); }

Document only_profile(Contents contents, std::string_view name) {
  if (auto* document = std::get_if<Document>(&contents)) return std::move(*document);
  throw input_error(fmt::format("{} is in no format that whyslow knows for profiles: it holds benchmark results ({})",
                                name, std::get<ResultFile>(contents).format),
                    "Compare two such files with `whyslow diff`, or store one with `whyslow track REV --from FILE`.");
}

}  // namespace

Document read_file(const sys::Path& path, const ReadOptions& options) {
  return only_profile(read_profile_or_results(path, options), name_for(path));
}

Contents read_profile_or_results(const sys::Path& path, const ReadOptions& options) {
  std::error_code ignored;
  // `perf record --threads` writes a folder, and so does Criterion.
  const bool threaded = std::filesystem::exists(path / "data.0", ignored);
  if (!threaded && std::filesystem::is_directory(path, ignored)) return read_result_file(path);
  try {
    return read_stream(sys::ByteStream::open(threaded ? path / "data" : path), options);
  } catch (const std::bad_alloc&) {
    throw input_error(name_for(path) + " does not fit in the memory that whyslow may use",
                      "If you trust the file, allow more memory (`ulimit -v`), or record a shorter run.");
  }
}

Document read_bytes(std::string_view bytes, std::string_view name) {
  return only_profile(read_stream(sys::ByteStream::of_bytes(bytes, name), {}), name);
}

}  // namespace whyslow::formats

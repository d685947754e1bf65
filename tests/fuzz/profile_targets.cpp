// The readers of src/formats. Each is called by name, so that a mutation does not stray into another format.
#include "diff/compare_profiles.h"
#include "formats/benchfiles/result_readers.h"
#include "formats/firefox/file.h"
#include "formats/firefox/firefox.h"
#include "formats/folded/folded.h"
#include "formats/native/native.h"
#include "formats/native/schema.h"
#include "formats/perf_data/perf_data.h"
#include "formats/perf_text/perf_text.h"
#include "formats/pprof/pprof.h"
#include "formats/valgrind/callgrind.h"
#include "formats/valgrind/listing.h"
#include "sys/compression.h"
#include "tests/fuzz/profile_uses.h"
#include "tests/fuzz/target.h"

namespace whyslow::fuzz {
namespace {

using namespace formats;

sys::ByteStream stream_of(std::string_view bytes) { return sys::ByteStream::of_bytes(bytes, "input"); }

void refuse_unless(bool recognised) {
  if (!recognised) throw input_error("the input is in another format", "Give it to that format's target.");
}

template <auto kSniff, auto kRead>
void fuzz_text_format(std::string_view bytes) {
  TextInput text(stream_of(bytes));
  const std::optional<size_t> start = kSniff(text.head());
  refuse_unless(start.has_value());
  text.start_at(start.value_or(0));
  use_briefly(kRead(text));
}

void fuzz_perf_text(std::string_view bytes) {
  try_each({[&] { fuzz_text_format<sniff_perf_script, read_perf_script>(bytes); },
            [&] { fuzz_text_format<sniff_perf_report, read_perf_report>(bytes); }});
}

// The input is the unpacked message, since no mutation of a whole file would pass its checksum.
void fuzz_native(std::string_view message) {
  const std::string file =
      std::string(native::kMagic) + static_cast<char>(native::kVersion) + sys::compress_zstd(message);
  const Document document = read_native(stream_of(file));
  use_briefly(document);
  // Only this format can put any value in any field of the model.
  show_and_export(document.profile);
}

void fuzz_perf_data(std::string_view bytes) {
  refuse_unless(sniff_perf_data(bytes));
  const MemoryFile file(bytes);
  const ReadOptions options{.symbol_folders = {sys::Path(WHYSLOW_FUZZ_SAMPLE).parent_path()}};
  use_briefly(read_perf_data(sys::ByteStream::open(file.path()), options));
}

// A profile, or the symbols that samply puts beside one.
void fuzz_firefox(std::string_view bytes) {
  if (sniff_firefox(bytes)) return use_briefly(read_firefox(stream_of(bytes), {}));
  refuse_unless(!firefox::parse_sidecar(bytes, "input").empty());
}

void fuzz_pprof(std::string_view bytes) {
  refuse_unless(sniff_pprof(bytes));
  use_briefly(read_pprof(stream_of(bytes)));
}

// A base and a candidate. Without the separator, the one file is both.
std::array<std::string_view, 2> two_files_in(std::string_view bytes) {
  constexpr std::string_view kSeparator = "\n<versus>\n";
  const size_t end = bytes.find(kSeparator);
  return {bytes.substr(0, end), end == std::string_view::npos ? bytes : bytes.substr(end + kSeparator.size())};
}

void fuzz_result_files(std::string_view bytes) {
  const auto [base, candidate] = two_files_in(bytes);
  compare(read_result_file(MemoryFile(base).path()), read_result_file(MemoryFile(candidate).path()));
}

// Unpacking, text encodings and the choice of a format; then every view, diff and export.
void fuzz_any_profile(std::string_view bytes) {
  const auto [first, second] = two_files_in(bytes);
  const Document base = read_bytes(first, "base");
  const Document candidate = read_bytes(second, "candidate");
  show_and_export(candidate.profile);
  if (base.profile.traits.deltas_only) {
    const auto [decreases, increases] = diff::split_deltas(base.profile);
    compare(decreases, increases);
  } else if (!candidate.profile.traits.deltas_only) {
    compare(base.profile, base.candidate ? *base.candidate : candidate.profile);
  }
}

}  // namespace

std::vector<Target> profile_targets() {
  return {{"native", fuzz_native},
          {"callgrind", fuzz_text_format<sniff_callgrind, read_callgrind>},
          {"annotate", fuzz_text_format<sniff_annotate, read_annotate>},
          {"folded", fuzz_text_format<sniff_folded, read_folded>},
          {"perf_text", fuzz_perf_text},
          {"perf_data", fuzz_perf_data},
          {"firefox", fuzz_firefox},
          {"pprof", fuzz_pprof},
          {"result_files", fuzz_result_files},
          {"any_profile", fuzz_any_profile}};
}

}  // namespace whyslow::fuzz

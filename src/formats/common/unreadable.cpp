#include "formats/common/unreadable.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "formats/common/words.h"

namespace whyslow::formats {
namespace {

using namespace std::string_view_literals;

constexpr const char* kReadable =
    "whyslow reads its own profiles, callgrind and cachegrind files, the text of callgrind_annotate and cg_annotate, "
    "the text of `perf script` and `perf report`, Firefox Profiler JSON, folded stacks and pprof; plain, gzip or zstd. "
    "`diff` also compares results of Google Benchmark, hyperfine and Criterion, and CSV with a name and a count a row.";

struct Lookalike {
  std::string_view mark;
  const char* what;
  const char* remedy;
  size_t offset = 0;
};

constexpr const char* kUnpack = "Unpack it, and name the profile inside.";
constexpr const char* kCollapse = "Turn it into folded stacks first, as stackcollapse-perf.pl does with `perf script`.";

constexpr const char* kGperftools = "a gperftools CPU profile, in pprof's legacy binary format";
constexpr const char* kLegacyText = "a pprof profile in the legacy text form";
constexpr const char* kConvertLegacy = "Convert it with Go's pprof: `pprof -proto PROGRAM FILE > profile.pb.gz`.";

constexpr std::array kSignatures{
    Lookalike{"\177ELF", "a program", "To profile it, run `whyslow record -o FILE -- PROGRAM`."},
    Lookalike{"2ELIFREP", "perf.data from a big-endian machine", "Give the output of `perf script`."},
    Lookalike{"PK\3\4", "a zip archive", kUnpack},
    Lookalike{"ustar\0"sv, "a tar archive", kUnpack, 257},
    Lookalike{"ustar  \0"sv, "a tar archive", kUnpack, 257},
    Lookalike{"\3757zXZ", "packed with xz", "Pipe it through `xz -dc`, and name the file -."},
    Lookalike{"1AY&SY", "packed with bzip2", "Pipe it through `bzip2 -dc`, and name the file -.", 4},
    Lookalike{"gmon\1"sv, "a gprof profile", kReadable},
    // The words 0, 3 and 0, of either size and byte order.
    Lookalike{"\0\0\0\0\0\0\0\0\3\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"sv, kGperftools, kConvertLegacy},
    Lookalike{"\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\3\0\0\0\0\0\0\0\0"sv, kGperftools, kConvertLegacy},
    Lookalike{"\0\0\0\0\3\0\0\0\0\0\0\0"sv, kGperftools, kConvertLegacy},
    Lookalike{"\0\0\0\0\0\0\0\3\0\0\0\0"sv, kGperftools, kConvertLegacy},
    // Lines of these end in numbers, as folded stacks do.
    Lookalike{"heap profile: ", kLegacyText, kConvertLegacy},
    Lookalike{"goroutine profile: total ", kLegacyText, kConvertLegacy},
    Lookalike{"threadcreate profile: total ", kLegacyText, kConvertLegacy},
    Lookalike{"--- contention", kLegacyText, kConvertLegacy},
    Lookalike{"--- mutex:", kLegacyText, kConvertLegacy},
    Lookalike{"--- threadz", kLegacyText, kConvertLegacy},
    Lookalike{"--- symbol\n", "a symbolised profile of gperftools", "Give the output of its `pprof --collapsed`."},
    Lookalike{"heap_v2/", "a jemalloc heap profile", "Give the output of `jeprof --collapsed PROGRAM FILE`."},
    Lookalike{"version https://git-lfs", "a Git LFS pointer", "Fetch the file itself with `git lfs pull`."},
};

// Looked for anywhere in the first lines.
constexpr std::array kPhrases{
    Lookalike{"<svg", "a picture", "Give the folded stacks that the flame graph was drawn from."},
    Lookalike{"<html", "a web page", "Download the raw file, not the page that shows it."},
    Lookalike{"mem_heap_B=", "a massif profile", "For allocations, run `whyslow record --measure allocations`."},
    Lookalike{"dhatFileVersion", "a DHAT profile", "For allocations, run `whyslow record --measure allocations`."},
    Lookalike{"heap profile: ", kLegacyText, kConvertLegacy},
};

Error lookalike_error(const Lookalike& kind, std::string_view name) {
  return input_error(fmt::format("{} is {}, which whyslow does not read", name, kind.what), kind.remedy);
}

}  // namespace

void refuse_by_signature(std::string_view head, std::string_view name) {
  for (const Lookalike& kind : kSignatures) {
    if (head.substr(std::min(kind.offset, head.size())).starts_with(kind.mark)) throw lookalike_error(kind, name);
  }
}

bool starts_as_binary(TextHead head) {
  // Not further down, where it is damage to a text.
  constexpr size_t kStart = 3;
  return std::ranges::any_of(head.first(std::min(head.size(), kStart)),
                             [](std::string_view line) { return contains(line, "\0"sv); });
}

Error unknown_text(const TextInput& input) {
  const TextHead head = input.head();
  const auto first = std::ranges::find_if(head, [](std::string_view line) { return !line.empty(); });
  if (first == head.end()) {
    return input_error(input.name() + " is empty",
                       "Check that the profiler ran to its end: most write their file only as the program exits.");
  }
  for (const Lookalike& kind : kPhrases) {
    const auto has_mark = [&kind](std::string_view line) { return contains(line, kind.mark); };
    if (std::ranges::any_of(head, has_mark)) return lookalike_error(kind, input.name());
  }
  if (has_control_character(*first) || starts_as_binary(head)) {
    return input_error(
        fmt::format("{}: line {} holds a control character: this binary data is in no format that whyslow knows",
                    input.name(), std::ranges::find_if(head, has_control_character) - head.begin() + 1),
        std::string("If it is text in UTF-16, it lacks a byte-order mark: save it as UTF-8. ") + kReadable);
  }
  constexpr size_t kQuoted = 100;
  const bool json = first->starts_with('{') || first->starts_with("[{") || *first == "[";
  return input_error(fmt::format("{}: line {}: this {} is in no format that whyslow knows", input.name(),
                                 first - head.begin() + 1, json ? "JSON" : "text"),
                     kReadable, printable(first->substr(0, kQuoted)));
}

}  // namespace whyslow::formats

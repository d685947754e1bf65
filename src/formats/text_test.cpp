// Folded stacks, and what is done to any text on its way to a reader.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>

#include "formats/common/text_input.h"
#include "sys/compression.h"
#include "tests/support/formats.h"

namespace whyslow::formats {
namespace {

using namespace profile;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(Folded, TheCountIsTheLastFieldAndRepeatsAddUp) {
  const Profile p = parsed("# mode: 5\nmain;worker 2 3\n\nmain;b\t4\nmain;worker 2  1\nmain 6\n 7\n");
  EXPECT_THAT(rows(p), ElementsAre("main 6", "main;worker 2 4", "main;b 4", "[unknown] 7"));
  EXPECT_EQ(p.events[p.default_event].name, "samples");
  EXPECT_THAT(p.warnings.texts(), IsEmpty());
}

TEST(Folded, OnlyARustArrayTypeKeepsItsSemicolon) {
  EXPECT_THAT(symbols(parsed("f<[[u8; 2]; 3]>;[unknown];g([I;h[1];Ljava/A;::run 1\n")),
              ElementsAre("f<[[u8; 2]; 3]>", "[unknown]", "g([I", "h[1]", "Ljava/A", "::run"));
}

TEST(Folded, AFrameMayNameItsFileAndObject) {
  const Profile p = parsed("ns::a [/bin/app];src/b.rs:m::b [/bin/app];c [inlined] 1\n");
  EXPECT_THAT(rows(p), ElementsAre("ns::a;m::b@src/b.rs;c [inlined] 1"));
  EXPECT_EQ(p.object_path(FunctionId(1)), "/bin/app");
}

TEST(Folded, FractionsAreRoundedSoThatTheTotalHolds) {
  const Profile p = parsed("a;b 0.4\na;c 0.4\na;d 0.4\na;e 2.\na;f 1.5e2\na;g 9007199254740993.4\n");
  EXPECT_THAT(totals(p), ElementsAre(9007199254740993 + 154));
  EXPECT_TRUE(p.traits.approximate);
  EXPECT_FALSE(parsed("a;b 31.0\n").traits.approximate);
}

TEST(Folded, DamageIsRefusedOrWarnedOf) {
  EXPECT_THAT(refusal("a;b 1\na;c\na;d 1\n"), HasSubstr("line 2: expected a stack, a space and a count"));
  EXPECT_THAT(refusal("a;b 1\na;c nan\na;d 1\n"), HasSubstr("line 2"));
  EXPECT_THAT(refusal("a;b 9223372036854775807\na;c 1\n"), HasSubstr("line 2: the total does not fit"));
  EXPECT_THAT(parsed("a;b 1\na;c").warnings.texts(), ElementsAre(HasSubstr("looks cut off")));
  EXPECT_THAT(parsed("a;b 1x\na;c 2\n").warnings.texts(), ElementsAre(HasSubstr("line 1 was taken for a title")));
  EXPECT_THAT(parsed("a;b 1 2\na;c 3 4\n").warnings.texts(), ElementsAre(HasSubstr("difffolded")));
}

TEST(Folded, ACutInsideALineIsNeverQuiet) {
  const std::string file = "main;worker 2 120\nmain;b 3456\n";
  for (size_t size = 1; size < file.size(); ++size) {
    const std::string cut = file.substr(0, size);
    EXPECT_TRUE(cut.ends_with('\n') || !refusal(cut).empty() || parsed(cut).warnings.has(WarningCode::kCutOff)) << cut;
  }
}

TEST(UnknownText, LegacyProfilesAreNamedThoughTheirMapsEndInNumbers) {
  const std::string maps = "\n00400000-00500000 r-xp 00000000 00:00 0\n00500000-00600000 rw-p 00000000 00:00 0\n";
  const auto bytes_of = [](auto words) {
    return std::string(reinterpret_cast<const char*>(words.data()), sizeof words);
  };
  EXPECT_THAT(refusal(bytes_of(std::array<uint64_t, 5>{0, 3, 0, 10000, 0}) + maps),
              HasSubstr("a gperftools CPU profile"));
  EXPECT_THAT(refusal(bytes_of(std::array<uint32_t, 5>{0, 3, 0, 10000, 0}) + maps),
              HasSubstr("a gperftools CPU profile"));
  EXPECT_THAT(refusal(bytes_of(std::array<uint32_t, 2>{7, 9}) + maps), HasSubstr("this binary data"));
  EXPECT_THAT(refusal("heap profile: 1: 8 [1: 8] @ heapprofile" + maps), HasSubstr("legacy text form"));
  EXPECT_THAT(refusal("heap_v2/524288" + maps), HasSubstr("jemalloc"));
}

TEST(Folded, ATitleThatEndsInANumberIsNotCounted) {
  const Profile p = parsed("Results of run 42\na;b 1\n");
  EXPECT_THAT(totals(p), ElementsAre(1));
  EXPECT_THAT(p.warnings.texts(), ElementsAre(HasSubstr("taken for a title")));
  EXPECT_THAT(totals(parsed("GC thread 42\nGC thread;mark 1\n")), ElementsAre(43));
}

TEST(Folded, TwoMarkdownBlocksAreNotAddedQuietly) {
  EXPECT_THAT(parsed("```\na;b 1\n```\nafter\n```\na;b 2\n```\n").warnings.texts(),
              ElementsAre(HasSubstr("line 6: another Markdown block")));
}

TEST(UnknownText, IsNotTakenForStacks) {
  for (const char* text : {"Dear all,\nwe met on day 3\nand then\nwe left.\n", "1 2\n3 4\n", "a: 1\nb: 2\n",
                           "int main() {\n  return 0;\n}\n", "name,cost\nf,1\n", "\n{\"a\": 1}\n"}) {
    EXPECT_THAT(refusal(text), HasSubstr("in no format that whyslow knows")) << text;
  }
  EXPECT_THAT(refusal(" \n"), HasSubstr("is empty"));
  EXPECT_THAT(refusal("\177ELF\2\1"), HasSubstr("is a program"));
}

std::string each_line(std::string_view text, std::string_view before, std::string_view after = "") {
  std::string changed;
  for (const std::string_view line : split_lines(text)) changed += fmt::format("{}{}{}\n", before, line, after);
  return changed;
}

std::string widened(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    for (const int shift : {big_endian ? 8 : 0, big_endian ? 0 : 8}) bytes += static_cast<char>(unit >> shift);
  }
  return bytes;
}

class PassedOn : public testing::TestWithParam<std::string> {};

TEST_P(PassedOn, GivesTheSameProfile) {
  const std::string& text = GetParam();
  const std::u16string wide(text.begin(), text.end());
  const std::string logged = "Run cat out\n" + text + "##[endgroup]\n";
  const std::map<std::string, std::string> variants{
      {"CRLF", each_line(text, "", "\r")},
      {"CR", replace_all(text, "\n", "\r")},
      {"double spaced", each_line(text, "", "\n")},
      {"byte-order mark", "\xef\xbb\xbf" + text},
      {"UTF-16LE", widened(u"\ufeff" + wide, false)},
      {"UTF-16BE", widened(u"\ufeff" + wide, true)},

      {"title", "Profile of the parser\n=====\n\n" + text},
      {"prompts", "me@box:~/app$ head -n 500\n" + text + "me@box:~/app$ echo 5\n$ "},
      {"fence", "See run 7\n```text\n" + text + "```\nThat is bug 12\n"},
      {"indented", each_line(text, "    ", " ")},
      {"quoted", "You wrote:\n" + each_line(text, "> ")},
      {"colours", each_line(text, "\x1b[1;32m", "\x1b[0m")},
      {"hard spaces", replace_all(text, " ", "\xc2\xa0")},
      {"web page",
       "<html><body><pre>" + replace_all(replace_all(text, "<", "&lt;"), ">", "&gt;") + "</pre></body></html>\n"},
      {"GitHub log", "\xef\xbb\xbf" + each_line(logged, "2025-03-04T05:06:07.1234567Z ", "\r")},
      {"gh run view", each_line(logged, "bench\tRun it\t2025-03-04T05:06:07.1234567Z ")},
      {"GitLab log", each_line(text, "2025-03-04T05:06:07.123456Z 01O ")},
      {"Jenkins log", each_line(text, "[2025-03-04T05:06:07.123Z] ")},
      {"clock", each_line(text, "05:06:07  ")},
      {"ts", each_line(text, "Mar 04 05:06:07 ")},
      {"docker", each_line(text, "#12 0.345 ")},
      {"gzip", sys::compress_gzip(text)},
      {"gzip in two members", sys::compress_gzip(text.substr(0, 9)) + sys::compress_gzip(text.substr(9)) + '\n'},
      {"zstd in two frames", sys::compress_zstd(text.substr(0, 9)) + sys::compress_zstd(text.substr(9))},
      {"zstd over gzip", sys::compress_zstd(sys::compress_gzip(text))},
  };
  const Profile clean = parsed(text);
  ASSERT_THAT(totals(clean), ElementsAre(30));
  EXPECT_EQ(rows(parsed(text.substr(0, text.size() - 1))), rows(clean));
  for (const auto& [name, bytes] : variants) {
    ASSERT_EQ(refusal(bytes), "") << name;
    EXPECT_EQ(describe(parsed(bytes)), describe(clean)) << name;
  }
}

INSTANTIATE_TEST_SUITE_P(
    Text, PassedOn,
    testing::Values(
        "main;f<int> 10\nmain 20\n", "f 10\ng 15\nh 5\n",
        "events: Ir\nfl=a.c\nfn=(1) f<int>\n1 10\ncfn=(2) g\ncalls=1 2\n+1 20\nfn=(2)\n2 20\n",
        "desc: I1 cache: 1\ncmd: a\nevents: Ir\nfl=a.c\nfn=f\n1 30\nsummary: 30\n",
        "Events shown: Ir\n-----\nIr\n-----\n30  PROGRAM TOTALS\n\n-----\nIr  file:function\n-----\n25  a.c:f<int>\n"));

TEST(Text, WideCharactersBecomeUtf8) {
  const std::string bytes = widened(u"\ufeffcaf\u00e9;\U0001F600 1\n", false);
  EXPECT_THAT(symbols(parsed(bytes)), ElementsAre("caf\xc3\xa9", "\xf0\x9f\x98\x80"));
  EXPECT_THAT(refusal(bytes.substr(0, 9)), HasSubstr("byte 8: the UTF-16 text is cut off"));
}

TEST(Text, LinesMayStraddleEveryBuffer) {
  std::string text;
  int64_t total = 0;
  for (int line = 0; text.size() < 2 * TextInput::kHeadSize; ++line) {
    text += fmt::format("main;{} {}\n", std::string(line == 50 ? TextInput::kHeadSize : 1 + line % 700, 'f'), line);
    total += line;
  }
  EXPECT_THAT(totals(parsed(text)), ElementsAre(total));
  EXPECT_THAT(totals(parsed(sys::compress_zstd(text))), ElementsAre(total));
}

TEST(Text, AnOverlongLineIsRefused) {
  EXPECT_THAT(refusal("a;b 1\n" + std::string(TextInput::kMaxLineSize + TextInput::kHeadSize, 'x')),
              HasSubstr("line 2: the line is longer than the limit of 64 MiB"));
}

TEST(Packed, DataThatIsCutOffOrChangedIsRefused) {
  for (const std::string& packed : {sys::compress_gzip("a;b 1\na;c 2\n"), sys::compress_zstd("a;b 1\na;c 2\n")}) {
    for (size_t size = 4; size < packed.size(); ++size) {
      EXPECT_THAT(refusal(packed.substr(0, size)), HasSubstr(fmt::format("byte {}:", size)));
    }
    std::string changed = packed;
    changed[changed.size() - 2] ^= 1;
    EXPECT_THAT(refusal(changed), HasSubstr("data is corrupt"));
    EXPECT_THAT(refusal(packed + "more"), HasSubstr("is followed by something else"));
  }
}

TEST(Packed, ABombIsRefused) {
  const std::string frame = sys::compress_zstd("# " + std::string(size_t{4} << 20, 'x') + '\n');
  std::string bomb = sys::compress_zstd("a;b 1\n");
  for (int copy = 0; copy < 1000; ++copy) bomb += frame;
  EXPECT_THAT(refusal(bomb), HasSubstr("expands more than 1,000 times"));
}

}  // namespace
}  // namespace whyslow::formats

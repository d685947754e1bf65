#include "formats/write.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "formats/firefox/firefox.h"
#include "formats/valgrind/piece_rows.h"
#include "profile/merge.h"
#include "sys/compression.h"
#include "tests/support/formats.h"
#include "tests/support/profiles.h"

namespace whyslow::formats {
namespace {

using namespace profile;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

Profile exported(std::string_view format, const Profile& profile, std::string_view event = "") {
  return parsed(export_profiles(format, {&profile, 1}, event));
}

std::vector<Profile> both(Profile first, Profile second) {
  std::vector<Profile> profiles;
  profiles.push_back(std::move(first));
  profiles.push_back(std::move(second));
  return profiles;
}

RC_GTEST_PROP(Export, KeepsTotalsAndReadsBackWithoutWarnings, (uint32_t seed)) {
  const Profile written = random_profile(seed);
  for (const char* format : {"callgrind", "pprof"}) {
    const Profile read = exported(format, written);
    for (const EventId event : written.events.ids()) {
      const EventId same = read.find_event(written.events[event].name);
      RC_ASSERT(read.totals[same] == written.totals[event]);
      RC_ASSERT(read.events[same].unit == written.events[event].unit);
    }
    RC_ASSERT(read.events[read.default_event].name == written.events[written.default_event].name);
    RC_ASSERT(read.traits.deltas_only == written.traits.deltas_only);
    RC_ASSERT(read.warnings.empty());
  }
  RC_ASSERT(totals(exported("folded", written)) == std::vector{written.totals[written.default_event]});
}

TEST(Export, StacksSurviveInPprofAndFolded) {
  const Profile written = test::profile_of({"main;a;main 1", "main;b 2", "other 4"});
  EXPECT_EQ(rows(exported("pprof", written)), rows(written));
  EXPECT_EQ(export_profiles("folded", {&written, 1}, ""), "main;a;main 1\nmain;b 2\nother 4\n");
}

TEST(Export, StacksBecomeEdgesThatCountRecursionOnce) {
  const Profile read = exported("callgrind", test::profile_of({"main;a 1 x2", "main;a;b 2 x3", "main;a;b;a 4 x5"}));
  EXPECT_THAT(rows(read), ElementsAre("a 5", "b 2"));
  EXPECT_THAT(edges(read), ElementsAre("main>a x2 7", "a>b x3 6", "b>a x5 0"));
}

TEST(Export, LinesSurviveInCallgrind) {
  const Profile written = parsed("events: A\nob=app\nfl=a.c\nfn=(1) (1) odd\n1 1\nfi=x.h\n7 2\n");
  EXPECT_THAT(lines(exported("callgrind", written)), ElementsAre("(1) odd a.c:1 1", "(1) odd x.h:7 2"));
}

TEST(Export, NamesCannotBreakALine) {
  Builder builder;
  builder.add_sample({builder.stack({}, builder.function(" #a;b\n1 9")), {}}, builder.event("two words"), 3);
  const Profile written = std::move(builder).finish();
  EXPECT_THAT(rows(exported("folded", written)), ElementsAre("_a:b 1 9 3"));
  EXPECT_THAT(rows(exported("callgrind", written)), ElementsAre("#a;b 1 9 3"));
}

TEST(Export, TakesOneEventOrNamesThoseThereAre) {
  const Profile written = parsed("events: A B\nfn=f\n1 1 2\n");
  EXPECT_THAT(totals(exported("pprof", written, "B")), ElementsAre(2));
  EXPECT_THAT([&] { exported("pprof", written, "C"); }, ThrowsMessage<Error>(HasSubstr("no event named C")));
  const auto unrelated = both(parsed("events: A B\nfn=f\n1 1\n"), parsed("a;b 1\n"));
  EXPECT_THAT([&] { export_profiles("pprof", unrelated, ""); },
              ThrowsMessage<Error>(HasSubstr("no event in common: one has A, B; another has samples")));
}

TEST(Merge, StacksAddUp) {
  EXPECT_THAT(
      rows(profile::merge_profiles(both(test::profile_of({"main;a 1"}), test::profile_of({"b 2", "main;a 4"})))),
      ElementsAre("main;a 5", "b 2"));
}

TEST(Merge, AGraphAndStacksMakeAGraphAndIrIsInstructions) {
  const Profile merged = profile::merge_profiles(
      both(test::profile_of({"main;a 1 x2"}), parsed("events: Ir\nfn=other\n1 4\ncfn=b\ncalls=3 1\n1 8\nfn=b\n1 8\n")));
  EXPECT_EQ(merged.traits.shape, Shape::kGraph);
  EXPECT_THAT(totals(merged), ElementsAre(13));
  EXPECT_THAT(edges(merged), ElementsAre("main>a x2 1", "other>b x3 8"));
}

RC_GTEST_PROP(PieceRows, AgreeWithAMap, (uint32_t seed)) {
  using Key = std::pair<uint32_t, uint32_t>;
  using Detail = decltype([](const Key& key) { return uint64_t{key.second}; });
  std::mt19937 random(seed);
  PieceRows<Key, Detail> table;
  table.set_column_count(1);
  std::map<Key, int64_t> expected;
  for (int run = 0; run < 12; ++run) {
    const auto piece = static_cast<uint32_t>(random() % 8);
    for (auto left = random() % (run % 6 == 0 ? 2500 : 30); left > 0; --left) {
      const Key key{piece, random() % 3000};
      table.add(PieceId(piece), key, std::array{int64_t{run}});
      expected[key] += run;
    }
  }
  RC_ASSERT(table.table().size() == expected.size());
  for (size_t row = 0; row < expected.size(); ++row) {
    if (table.table()[EventId(0)][row] != expected.at(table.table().keys[row])) RC_FAIL("a cost differs");
  }
}

// Most telling under the sanitizers.
TEST(Damage, NeverGivesABrokenProfileOrAnotherException) {
  std::vector<std::string> samples{
      "cmd: a\nevents: A B\nfl=a.c\nfn=f\n1 5 .\nfl=x.h\nfn=f\n0x2 -1\nsummary: 4\n",
      "Events shown: Ir\nThresholds: 99\n-----\nIr\n-----\n1,030 (100.0%)  PROGRAM TOTALS\n-----\nIr  "
      "file:function\n-----\n"
      "< 25 (2.4%, 2.4%)  a.c:\n 20  f'2 [/x]\nIr  function:file\n> 25  f:\n 20  a.c\n> 5  g:b.c\n",
      "Base: ---------- Profile data file 'x' (creator: callgrind-3) Events shown: Ir ---------- 9 PROGRAM TOTALS Ir "
      "file:function ---------- 5 a.c:f [/x] 3 ???:g\n"};
  samples.emplace_back(
      "a b 7/8 [001] 1.000001:  5 cycles:u: \n\t12 f+0x1 (inlined)\n\t12 g (/x)\n  a.c:3\n\t9f [unknown] "
      "([unknown])\n\n"
      "a 7/7 [000] 1.000002: probe:m: (7f) size=0x18 s=\"a b\"\n\t12 A->B (/tmp/perf-7.map)\n");
  samples.emplace_back(
      "# Samples: 1K of events 'a, b'\n# Event count (approx.): 99\n# Overhead  Samples  Command  Symbol\n"
      " 60.00%  1.00%  6  1  app  [.] f\n 40.01%  99.00%  4  99  app  [k] g\n");
  for (uint32_t seed = 0; seed < 4; ++seed) {
    const Profile profile = random_profile(seed);
    for (const std::string& format : export_formats()) {
      const std::string file = format == kFirefoxFormat ? write_firefox(std::array{Track{"", &profile}}).bytes
                                                        : export_profiles(format, {&profile, 1}, "");
      samples.push_back(sys::decompress(sys::ByteStream::of_bytes(file, "x")).read_rest());
    }
  }
  std::mt19937 random(1);
  int read = 0;
  for (size_t round = 0; round < 3000; ++round) {
    std::string bytes = samples[round % samples.size()];
    for (auto left = 1 + random() % 3; left > 0; --left) {
      const size_t at = random() % bytes.size();
      const std::string other = bytes.substr(random() % bytes.size(), random() % 12);
      bytes.replace(at, random() % 4, random() % 2 == 0 ? other : std::string(1, static_cast<char>(random())));
    }
    if (!refusal(bytes).empty()) continue;
    ++read;
    ASSERT_EQ(broken_invariant(parsed(bytes)), "") << printable(bytes);
  }
  EXPECT_GT(read, 300);
}

}  // namespace
}  // namespace whyslow::formats

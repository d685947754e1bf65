#include "formats/valgrind/callgrind.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "profile/metadata.h"
#include "tests/support/formats.h"

namespace whyslow::formats {
namespace {

using namespace profile;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

// A whole file as callgrind writes it.
std::string from_callgrind(std::string_view body, int total, int pid = 7) {
  return fmt::format(
      "# callgrind format\nversion: 1\ncreator: callgrind-3.19.0\npid: {}\ncmd: ./app\npart: 1\n\n"
      "positions: line\nevents: Ir\nsummary: {}\n\n{}\ntotals: {}\n",
      pid, total, body, total);
}

std::string from_cachegrind(std::string_view body, int total) {
  return fmt::format("cmd: ./app\nevents: Ir\n{}summary: {}\n", body, total);
}

TEST(Callgrind, TheLineAfterACallIsNotSelfCostEvenWithNoCalls) {
  const Profile p = parsed("events: Ir\nfl=a.c\nfn=main\n1 5\ncfn=f\ncalls=0 9\n2 100\n3 1\nfn=f\n9 100\n");
  EXPECT_THAT(rows(p), UnorderedElementsAre("main@a.c 6", "f@a.c 100"));
  EXPECT_THAT(edges(p), ElementsAre("main>f x0 100"));
  EXPECT_EQ(p.traits.shape, Shape::kGraph);
  EXPECT_EQ(p.functions[p.edges.keys[0].callee].line, 9);
}

TEST(Callgrind, NamesMayBeDefinedAnywhereAndMayStartWithABracket) {
  const Profile p = parsed(
      "events: Ir\nfl=(1) a.c\nfn=(top)\n1 1\njfi=(2) b.c\njfn=(90000000000) far\njump=1 5\n*\n"
      "cfi=(2)\ncfn=(3) (below main)\ncalls=2 1\n1 4\nfl=(2)\nfn=(3)\n1 4\nfn=(90000000000)\n1 2\n");
  EXPECT_THAT(rows(p), UnorderedElementsAre("(top)@a.c 1", "(below main)@b.c 4", "far@b.c 2"));
}

TEST(Callgrind, PositionsMayBeHexOrRelativeAndCostsMayBeLeftOut) {
  const Profile p = parsed(
      "positions: instr line\nevents: A B\nfl=a.c\nfn=f\n0x1000 10 1 2\n+4 +2 0x10\njcnd=1/2 +9 +9\n* *\n"
      "-2\t*  3 .\n+1 -12 7\n");
  EXPECT_THAT(lines(p), ElementsAre("f a.c:10 1", "f a.c:12 19", "f a.c:0 7"));
  EXPECT_THAT(totals(p), ElementsAre(27, 2));
}

TEST(Callgrind, AddressesAreNotLines) {
  EXPECT_THAT(lines(parsed("positions: instr\nevents: A\nfl=a.c\nfn=f\n0x10 1\n+1 2\n")), ElementsAre("f a.c:0 3"));
}

TEST(Callgrind, OnlyOtherWritersMeasurePositionsFromACall) {
  const std::string body = "fl=a.c\nfn=f\n10 1\ncfn=g\ncalls=1 1\n+5 0\n+1 2\n";
  EXPECT_THAT(lines(parsed(from_callgrind(body, 3))), ElementsAre("f a.c:10 1", "f a.c:11 2"));
  EXPECT_THAT(lines(parsed("events: Ir\n" + body)), ElementsAre("f a.c:10 1", "f a.c:16 2"));
}

TEST(Callgrind, InlinedLinesStayInTheirFunction) {
  const Profile p =
      parsed(from_callgrind("fl=a.c\nfn=f\n1 1\nfi=x.h\n7 2\nfe=a.c\n1 4\nfi=x.h\n8 8\nfn=g\n3 16\n", 31));
  EXPECT_THAT(rows(p), ElementsAre("f@a.c 15", "g@a.c 16"));
  EXPECT_THAT(lines(p), ElementsAre("f a.c:1 5", "f x.h:7 2", "f x.h:8 8", "g a.c:3 16"));
}

TEST(Callgrind, FiStandsForFlWhereThereIsNone) {
  EXPECT_THAT(rows(parsed("events: T\nfi=a.py\nfn=init\n1 1\nfi=b.py\nfn=init\n1 2\n")),
              ElementsAre("init@a.py 1", "init@b.py 2"));
}

TEST(Callgrind, RecursionIsFoldedAndCountedOnce) {
  const Profile p =
      parsed(from_callgrind("fl=a.c\nfn=main\n1 1\ncfn=a\ncalls=1 5\n1 14\nfn=a\n5 2\ncfn=b\ncalls=1 9\n5 12\n"
                            "fn=b\n9 4\ncfn=a'2\ncalls=3 5\n9 8\nfn=a'2\n5 8\n",
                            15));
  EXPECT_THAT(rows(p), ElementsAre("main@a.c 1", "a@a.c 10", "b@a.c 4"));
  EXPECT_THAT(edges(p), ElementsAre("main>a x1 14", "a>b x1 12", "b>a x3 0"));
}

TEST(Callgrind, CallersInNamesAreFoldedButLifetimesAreNot) {
  const Profile p = parsed(from_callgrind("fn=f'main\n1 1\nfn=f'2'g'main\n1 2\nfn=g<&'a u8, 'x'>\n1 4\n", 7));
  EXPECT_THAT(symbols(p), ElementsAre("f", "g<&'a u8, 'x'>"));
  EXPECT_THAT(symbols(parsed("events: T\nfn=foldl'go\n1 1\n")), ElementsAre("foldl'go"));
}

TEST(Callgrind, QuestionMarksAreUnknown) {
  const Profile p = parsed("events: Ir\nob=???\nfl=???\nfn=???\n0 3\n");
  EXPECT_THAT(rows(p), ElementsAre("[unknown] 3"));
  EXPECT_TRUE(p.objects.empty());
}

TEST(Callgrind, TheCalleesFileAndObjectHoldForOneCall) {
  const Profile p = parsed(from_callgrind(
      "ob=app\nfl=a.c\nfn=main\n1 1\ncob=lib\ncfi=b.c\ncfn=f\ncalls=1 1\n1 2\ncfn=f\ncalls=5 1\n1 4\nfn=f\n1 4\n"
      "ob=lib\nfl=b.c\nfn=f\n1 2\n",
      7));
  ASSERT_THAT(edges(p), ElementsAre("main>f x1 2", "main>f x5 4"));
  EXPECT_EQ(p.object_path(p.edges.keys[0].callee), "lib");
  EXPECT_EQ(p.object_path(p.edges.keys[1].callee), "app");
  EXPECT_EQ(p.functions.size(), 3);
}

TEST(Callgrind, ACalleeWithoutItsFileIsStillFound) {
  const Profile p =
      parsed("events: T\nob=x\nfl=a.php\nfn=main\n1 1\ncfn=f\ncalls=1 0 0\n1 2\nob=y\nfl=b.php\nfn=f\n1 2\n");
  EXPECT_EQ(p.functions.size(), 2);
  EXPECT_EQ(p.text(p.functions[p.edges.keys[0].callee].file), "b.php");
}

TEST(Callgrind, AFunctionEnteredInTheMiddleIsOneFunction) {
  const Profile p = parsed(
      from_callgrind("fl=a.c\nfn=main\n1 1\ncfn=f\ncalls=1 5\n1 3\nfn=f\n5 1\nfi=x.h\n7 2\nfl=x.h\nfn=f\n7 4\n", 8));
  EXPECT_THAT(rows(p), ElementsAre("main@a.c 1", "f@a.c 7"));
  EXPECT_THAT(lines(p), ElementsAre("main a.c:1 1", "f a.c:5 1", "f x.h:7 6"));
}

TEST(Callgrind, PartsAddUpByEventName) {
  const Profile p =
      parsed("events: A B\nfn=(1) f\n1 1 2\ntotals: 1 2\npart: 2\nevents: C A\nfn=(1)\n1 10 20\ntotals: 10 20\n");
  EXPECT_THAT(totals(p), ElementsAre(21, 2, 10));
  EXPECT_THAT(p.warnings.texts(), IsEmpty());
}

TEST(Callgrind, ConcatenatedFilesHaveTheirOwnNamesAndProcesses) {
  const Profile p = parsed(from_callgrind("fn=(1) f\n1 3\n", 3, 10) + from_callgrind("fn=(1) g\n1 4\n", 4, 11));
  ASSERT_THAT(rows(p), ElementsAre("f 3", "g 4"));
  EXPECT_EQ(p.find_label(p.samples.keys[1].labels, "pid")->number, 11);
  EXPECT_EQ(p.fact(metadata::kCommand), "./app");
  EXPECT_THAT(p.warnings.texts(), IsEmpty());
  const Profile nameless = parsed(from_callgrind("fn=(1) f\n1 3\n", 3) + from_callgrind("fn=(1)\n1 4\n", 4));
  EXPECT_THAT(rows(nameless), ElementsAre("f 3", "[unknown] 4"));
  EXPECT_THAT(nameless.warnings.texts(), ElementsAre(HasSubstr("line 27: the function (1) was given no name")));
}

TEST(Callgrind, AnObjectOrFileWithoutANameIsUnknown) {
  const Profile p =
      parsed(from_callgrind("ob=(1) app\nfl=(1) a.c\nfn=main\n3 60\ncob=(2)\ncfi=(2)\ncfn=hook\ncalls=1 7\n4 "
                            "40\nob=(2)\nfl=(2)\nfn=hook\n7 40\n",
                            100));
  EXPECT_THAT(rows(p), ElementsAre("main@a.c 60", "hook 40"));
  EXPECT_THAT(edges(p), ElementsAre("main>hook x1 40"));
  EXPECT_EQ(p.object_path(p.edges.keys[0].callee), "");
  EXPECT_THAT(p.warnings.texts(), IsEmpty());
}

TEST(Callgrind, WithoutATotalALostCalleeOrLineEndShowsTheCut) {
  const std::string file = "events: T\nfn=f\n1 120\ncfn=g\ncalls=1 5\n1 34\nfn=g\n5 34\n";
  EXPECT_THAT(parsed(file).warnings.texts(), IsEmpty());
  for (size_t size = file.find("cfn=") + 6 + 1; size < file.size(); ++size) {
    const std::string cut = file.substr(0, size);
    EXPECT_TRUE(!refusal(cut).empty() || parsed(cut).warnings.has(WarningCode::kCutOff)) << cut;
  }
}

TEST(Callgrind, TheBodyOutranksItsTotalsWithAWarning) {
  const Profile p = parsed(from_callgrind("fn=f\n1 3\n", 5));
  EXPECT_THAT(totals(p), ElementsAre(3));
  EXPECT_THAT(p.warnings.texts(), ElementsAre(HasSubstr("line 15: `totals:` says 5 Ir, but the costs add up to 3")));
}

TEST(Callgrind, ALargerSummaryIsNoFaultWhereTheTotalsAgree) {
  EXPECT_THAT(parsed("events: Ir\nsummary: 9\nfn=f\n1 3\ntotals: 3\n").warnings.texts(), IsEmpty());
}

TEST(Callgrind, NoPrefixGivesAQuietWrongTotal) {
  const std::string body = "fl=(1) a.c\nfn=(1) f\n1 120\ncfn=(2) g\ncalls=1 5\n+1 34\nfn=(2)\n5 34\n";
  const std::string flat = "fl=a.c\nfn=f\n1 120\nfn=g\n5 34\n";
  for (const std::string& file : {from_callgrind(body, 154), from_cachegrind(flat, 154)}) {
    for (size_t size = 0; size < file.size(); ++size) {
      if (!refusal(file.substr(0, size)).empty()) continue;
      const Profile p = parsed(file.substr(0, size));
      EXPECT_TRUE(p.totals[EventId(0)] == 154 || !p.warnings.empty()) << file.substr(0, size);
    }
  }
}

TEST(Callgrind, SaysHowMuchACutOffFileLacks) {
  const std::string file = from_callgrind("fn=f\n1 3\n2 1000\n", 1003);
  EXPECT_THAT(parsed(file.substr(0, file.find("2 1000"))).warnings.texts(),
              ElementsAre(HasSubstr("cut off, and 1,000 of the 1,003 Ir")));
}

TEST(Callgrind, RefusesDamageWithItsLine) {
  EXPECT_THAT(refusal("events: A\nfn=f\n1 2x\n2 2\n"), HasSubstr("in: line 3: expected a position and whole numbers"));
  EXPECT_THAT(refusal("events: A\nfn=f\n1 1\nwhat\n2 2\n"), HasSubstr("line 4: this is no line"));
  EXPECT_THAT(refusal("events: A\nfn=f\n1 2 3\n"), HasSubstr("line 3: the line has more costs"));
  EXPECT_THAT(refusal("events: A\n1 2\n"), HasSubstr("line 2: a cost comes before any `fn=`"));
  EXPECT_THAT(refusal("4 4\nfn=f\n1 2\n"), HasSubstr("line 3: a cost comes before any `events:`"));
  EXPECT_THAT(refusal("events: A\nfn=f\ncfn=g\ncalls=1 1\nfn=g\n1 1\n"),
              HasSubstr("line 5: expected the cost of the call"));
  EXPECT_THAT(refusal("events: A\nfn=f\ncfn=g\ncalls=1 1\n"), HasSubstr("cut off"));
  EXPECT_THAT(refusal("on: push\nevents: all\n"), HasSubstr("ends before its first cost"));
  EXPECT_THAT(refusal("events: A A\n"), HasSubstr("named twice"));
  EXPECT_THAT(refusal("version: 2\nevents: A\n"), HasSubstr("version 2"));
}

TEST(Callgrind, CountsNearTheLimitNeverWrap) {
  EXPECT_THAT(totals(parsed("events: A\nfn=f\n1 9223372036854775807\n")), ElementsAre(INT64_MAX));
  EXPECT_THAT(refusal("events: A\nfn=f\n1 9223372036854775808\n"), HasSubstr("line 3: a number does not fit"));
  EXPECT_THAT(refusal("events: A\nfn=f\n1 18446744073709551617\n"), HasSubstr("line 3: a number does not fit"));
  EXPECT_THAT(refusal("events: A\nfn=f\n1 9223372036854775807\n2 1\n"), HasSubstr("line 4: a cost does not fit"));
}

TEST(Cachegrind, AFunctionUnderManyFilesIsOneFunction) {
  const Document read = read_bytes(
      from_cachegrind("fl=/usr/include/vector\nfn=f\n9 100\nfl=a.cpp\nfn=f\n1 1\nfl=x.h\nfn=f\n2 10\n", 111), "in");
  EXPECT_EQ(read.format, "cachegrind");
  EXPECT_EQ(read.profile.traits.shape, Shape::kFlat);
  EXPECT_THAT(rows(read.profile), ElementsAre("f@a.cpp 111"));
  EXPECT_THAT(lines(read.profile), ElementsAre("f /usr/include/vector:9 100", "f a.cpp:1 1", "f x.h:2 10"));
}

TEST(Cachegrind, StaticFunctionsStayApartAndNeitherGetsWhatMayBeTheOthers) {
  EXPECT_THAT(rows(parsed(from_cachegrind("fl=a.c\nfn=init\n1 1\nfl=b.c\nfn=init\n1 2\nfl=x.h\nfn=init\n1 4\n", 7))),
              ElementsAre("init@a.c 1", "init@b.c 2", "init@x.h 4"));
}

TEST(Cachegrind, LinesThatOtherFunctionsShareWereInlined) {
  EXPECT_THAT(rows(parsed(from_cachegrind("fl=arena.c\nfn=free\n5 1\nfn=grow\n5 2\nfl=heap.c\nfn=free\n1 4\n", 7))),
              ElementsAre("free@heap.c 5", "grow@arena.c 2"));
}

TEST(Cachegrind, ARustFunctionBelongsToTheFileOfItsModule) {
  const Profile p = parsed(
      from_cachegrind("fl=/rustc/ab/library/core/src/ptr/mod.rs\nfn=app::net::send\n1 50\n2 50\nfn=core::ptr::drop\n3 "
                      "1\nfn=app::run\n4 9\n"
                      "fl=src/main.rs\nfn=app::net::send\n1 20\n2 20\nfn=core::ptr::drop\n3 5\nfn=app::run\n4 1\n"
                      "fl=src/net.rs\nfn=app::net::send\n1 1\nfn=app::run\n7 5\n8 5\n",
                      167));
  EXPECT_THAT(rows(p),
              ElementsAre("app::net::send@src/net.rs 141", "core::ptr::drop@/rustc/ab/library/core/src/ptr/mod.rs 6",
                          "app::run@src/main.rs 20"));
}

TEST(Cachegrind, TheOutputOfCgDiffHoldsDeltas) {
  const Profile p = parsed("desc: Files compared:   a; b\n" + from_cachegrind("fl=a.c\nfn=f\n0 -5\nfn=g\n0 2\n", -3));
  EXPECT_TRUE(p.traits.deltas_only);
  EXPECT_THAT(rows(p), ElementsAre("f@a.c -5", "g@a.c 2"));
  EXPECT_THAT(p.warnings.texts(), IsEmpty());
}

}  // namespace
}  // namespace whyslow::formats

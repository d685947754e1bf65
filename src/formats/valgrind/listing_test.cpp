#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <re2/re2.h>

#include "profile/metadata.h"
#include "tests/support/formats.h"

namespace whyslow::formats {
namespace {

using namespace profile;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::string with_rules(std::string_view text) { return replace_all(text, "~\n", std::string(80, '-') + '\n'); }

std::string callgrind_listing(std::string_view table, std::string_view total = "1,000 (100.0%)") {
  return with_rules(fmt::format(
      "~\nProfile data file 'out' (creator: callgrind-3.19.0)\n~\nI1 cache: \nProfiled target:  ./app 1 (PID 5, part "
      "1)\n"
      "Events recorded:  Ir\nEvents shown:     Ir\nEvent sort order: Ir\nThresholds:       90\nInclude dirs:     \n\n"
      "~\nIr\n~\n{}  PROGRAM TOTALS\n\n~\nIr    file:function\n~\n{}",
      total, table));
}

constexpr std::string_view kRows =
    "600 (60.00%)  a.cpp:ns::f<std::array<int, 3> >(int) [/bin/app]\n"
    "200 (20.00%)  ???:<[u8] as T>::g [/bin/app]\n"
    "100 (10.00%)  x.h:ns::f<std::array<int, 3> >(int)\n"
    " 50 ( 5.00%)  ???:<[u8] as T>::g'2 [/bin/app]\n";

std::string nested_listing(std::string_view options = "") {
  return with_rules(fmt::format(R"(~
-- Metadata
~
Invocation:       cg_annotate {} --show=Dw,Ir out
Command:          ./app
Events recorded:  Ir Dr Dw
Events shown:     Dw Ir
Event sort order: Ir
Threshold:        0.1%

~
-- Summary
~
Dw_______ Ir____________

0 (n/a) 1,000 (100.0%)  PROGRAM TOTALS

~
-- File:function summary
~
  Dw__________ Ir________________  file:function

< 0 (n/a, n/a) 800 (80.0%, 80.0%)  a.c:
  0            500 (50.0%)           f
  0            290 (29.0%)           ns::v<w<int> >

< 0 (n/a, n/a) 100 (10.0%, 90.0%)  x.h:f

~
-- Function:file summary
~
  Dw__________ Ir________________  function:file

> 0 (n/a, n/a) 607 (60.7%, 60.7%)  f:
  0            500 (50.0%)           a.c
  0            100 (10.0%)           x.h

> 0 (n/a, n/a) 290 (29.0%, 89.7%)  ns::v<w<int> >:a.c

~
-- Annotated source file: a.c
~
Dw Ir

.  500 (50.0%)  label: f();
)",
                                options));
}

std::string as_a_browser_shows_it(std::string text) {
  RE2::GlobalReplace(&text, R"(\s+)", " ");
  return text;
}

TEST(Annotate, RowsAndARemainderMakeUpTheTotal) {
  const Profile p = parsed(callgrind_listing(kRows));
  EXPECT_THAT(rows(p), ElementsAre("ns::f<std::array<int, 3>>@a.cpp 700", "<[u8] as T>::g 250"));
  EXPECT_THAT(totals(p), ElementsAre(1000));
  EXPECT_EQ(p.unattributed[EventId(0)], 50);
  EXPECT_TRUE(p.traits.truncated);
  EXPECT_EQ(p.object_path(FunctionId(0)), "/bin/app");
  EXPECT_EQ(p.fact(metadata::kCommand), "./app 1");
  EXPECT_THAT(p.warnings.texts(), IsEmpty());
}

TEST(Annotate, AWholeListingIsNotTruncated) {
  EXPECT_FALSE(parsed(callgrind_listing("1,000  a.c:f\n", "1,000")).traits.truncated);
}

TEST(Annotate, TheNewLayoutCountsEachCostOnce) {
  const Profile p = parsed(nested_listing());
  ASSERT_THAT(totals(p), ElementsAre(0, 1000));
  EXPECT_THAT(p.samples[p.find_event("Ir")], ElementsAre(607, 290));
  EXPECT_THAT(symbols(p), ElementsAre("f", "ns::v<w<int> >"));
  EXPECT_THAT(p.warnings.texts(), IsEmpty());
}

TEST(Annotate, LostLineBreaksChangeNothing) {
  std::string plain = callgrind_listing(kRows);
  RE2::GlobalReplace(&plain, R"( \( ?[\d.]+%\))", "");
  for (const std::string& text : {callgrind_listing(kRows), plain, nested_listing()}) {
    EXPECT_EQ(describe(parsed(as_a_browser_shows_it(text))), describe(parsed(text)));
  }
  EXPECT_EQ(describe(parsed("Results " + as_a_browser_shows_it(callgrind_listing(kRows)) + "Sign in")),
            describe(parsed(callgrind_listing(kRows))));
}

TEST(Annotate, APasteMayStartAtTheTotals) {
  const std::string text = callgrind_listing(kRows);
  const std::string pasted = text.substr(text.find("\nIr\n"));
  EXPECT_EQ(rows(parsed(pasted)), rows(parsed(text)));
  EXPECT_EQ(rows(parsed(as_a_browser_shows_it(pasted))), rows(parsed(text)));
  EXPECT_THAT(refusal(text.substr(text.find("Ir    file"))), HasSubstr("line 1: the PROGRAM TOTALS line"));
}

TEST(Annotate, TwoListingsAreABaseAndACandidate) {
  const std::string small = callgrind_listing("10 (100.0%)  a.c:f\n", "10 (100.0%)");
  const std::string large = callgrind_listing("20 (100.0%)  a.c:f\n", "20 (100.0%)");
  const std::string labelled = "Base output:\n" + small + "=====\nCandidate output:\n" + large;
  for (const std::string& text : {small + large, labelled, as_a_browser_shows_it(labelled),
                                  fmt::format("## After\n```\n{}```\n## Before\n```\n{}```\n", large, small)}) {
    const Document read = read_bytes(text, "in");
    EXPECT_THAT(rows(read.profile), ElementsAre("f@a.c 10")) << text;
    EXPECT_THAT(rows(read.candidate.value()), ElementsAre("f@a.c 20")) << text;
    EXPECT_THAT(read.profile.warnings.texts(), IsEmpty()) << text;
  }
  EXPECT_THAT(refusal(small + small + small), HasSubstr("a third listing"));
  EXPECT_THAT(refusal(small + large.substr(0, large.find("20 ("))), HasSubstr("cut off"));
}

TEST(Annotate, DifferencesAreKnownByTheirHeader) {
  const Profile p =
      parsed(with_rules("~\nFiles compared:   a; b\nEvents shown: Ir\nThresholds: 0.1\n~\nIr\n~\n"
                        "0  PROGRAM TOTALS\n~\nIr  file:function\n~\n1,200  a.c:f\n-1,200  a.c:g\n"));
  EXPECT_THAT(rows(p), ElementsAre("f@a.c 1200", "g@a.c -1200"));
  EXPECT_TRUE(p.traits.deltas_only && p.traits.truncated);
  EXPECT_TRUE(parsed(nested_listing("--diff")).traits.deltas_only);
  EXPECT_FALSE(parsed(nested_listing()).traits.deltas_only);
}

TEST(Annotate, OnlyAFunctionsOwnRowCountsInATree) {
  EXPECT_THAT(
      rows(parsed(callgrind_listing("\n900 (90.00%)  < a.c:main (1x) [app]\n900 (90.00%)  *  a.c:f [app]\n"
                                    "\n100 (10.00%)  *  a.c:main [app]\n900 (90.00%)  >   a.c:f (1x) [app]\n"))),
      ElementsAre("f@a.c 900", "main@a.c 100"));
}

TEST(Annotate, InclusiveCostsAreRefused) {
  EXPECT_THAT(refusal(callgrind_listing("1,000 (100.0%)  a.c:main\n900 (90.00%)  a.c:f\n")),
              HasSubstr("the rows add up to 1,900 Ir, more than the total of 1,000"));
}

TEST(Annotate, AFlatListingShowsACutByItsThresholdOrLastLine) {
  const auto warnings = [](const char* threshold, const char* last) {
    return parsed(with_rules(fmt::format("~\nEvents shown: Ir\nThresholds: {}\n~\nIr\n~\n100  PROGRAM TOTALS\n~\n"
                                         "Ir  file:function\n~\n60  a.c:f\n{}",
                                         threshold, last)))
        .warnings.texts();
  };
  EXPECT_THAT(warnings("0.1", "30  a.c:grow\n"), IsEmpty());
  EXPECT_THAT(warnings("20", "30  a.c:grow"), IsEmpty());
  EXPECT_THAT(warnings("0", "40  a.c:grow\n"), IsEmpty());
  EXPECT_THAT(warnings("0.1", "30  a.c:gr"), ElementsAre(HasSubstr("its last row has no line end")));
  EXPECT_THAT(warnings("0", "30  a.c:grow\n"), ElementsAre(HasSubstr("its threshold is 0")));
}

TEST(Annotate, WarnsOfMissingAndDamagedRows) {
  EXPECT_THAT(parsed(callgrind_listing("600 (60.00%)  a.c:f\n")).warnings.texts(),
              ElementsAre(HasSubstr("its rows cover 60.00% of the total, not 90%")));
  EXPECT_THAT(parsed(callgrind_listing("900 (90.00%)  a.c:f\n8 ( 8.00%)  a.c:g\n")).warnings.texts(),
              ElementsAre(HasSubstr("line 21: 8 is not 8% of the total")));
  EXPECT_THAT(parsed(callgrind_listing("900 (90.00%)  a.c:f\n...\n8 ( 0.80%)  a.c:g\n")).warnings.texts(),
              ElementsAre(HasSubstr("line 21: this is no row")));
  const std::string nested = nested_listing();
  const Profile p = parsed(nested.substr(0, nested.find("-- Function:file")));
  EXPECT_THAT(p.warnings.texts(), ElementsAre(HasSubstr("its second table is missing")));
  EXPECT_THAT(p.samples[p.find_event("Ir")], ElementsAre(600, 290));
}

}  // namespace
}  // namespace whyslow::formats

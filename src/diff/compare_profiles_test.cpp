#include "diff/compare_profiles.h"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <set>

#include "base/enum_names.h"
#include "base/error.h"
#include "diff/lines/source_text.h"
#include "profile/metadata.h"
#include "tests/support/profiles.h"

namespace whyslow::diff {
namespace {

using profile::Profile;
using test::profile_of;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::UnorderedElementsAre;
using Stacks = std::initializer_list<std::string_view>;

std::vector<std::string> rows_of(const Diff& diff) {
  std::vector<std::string> rows;
  for (const Row& row : diff.rows) {
    const bool renamed = !row.base_name.empty() && row.base_name != row.name;
    rows.push_back(fmt::format("{}{} {} {}", renamed ? row.base_name + " = " : "", row.name, row.cost.delta(),
                               enum_name(row.match)));
  }
  return rows;
}

std::vector<std::string> rows_of(Stacks base, Stacks candidate, const Options& options = {}) {
  return rows_of(compare_profiles(profile_of(base), profile_of(candidate), options));
}

TEST(Matching, VersionStampsAreNormalizedAway) {
  const Stacks base{"main;lib_0_17_0_foo 500"};
  const Stacks candidate{"main;lib_0_18_0_foo 900"};
  EXPECT_THAT(rows_of(base, candidate), ElementsAre("lib_0_17_0_foo = lib_0_18_0_foo 400 normalized"));
  EXPECT_THAT(rows_of(base, candidate, {.mode = diff::Mode::kRaw}),
              ElementsAre("lib_0_18_0_foo 900 added", "lib_0_17_0_foo -500 removed"));
}

TEST(Matching, RenamedAndSlowerIsOneRow) {
  EXPECT_THAT(rows_of({"main;net::encode 5000 x10"}, {"main;wire::encode 7000 x10"}),
              ElementsAre("net::encode = wire::encode 2000 renamed"));
  EXPECT_THAT(rows_of({"main;parse_header 5000"}, {"main;parse_http_header 7000"}),
              ElementsAre("parse_header = parse_http_header 2000 renamed"));
}

TEST(Matching, AReplacementIsNotARename) {
  EXPECT_THAT(rows_of({"main;encode_gzip@io.c 5000 x10"}, {"main;encode_zstd@io.c 6000 x10"}),
              ElementsAre("encode_zstd 6000 added", "encode_gzip -5000 removed"));
}

TEST(Matching, EqualCostAloneIsNoEvidence) {
  EXPECT_THAT(rows_of({"load;checksum 153000", "save 1"}, {"save;compress 153000", "save 1", "load 0"}),
              ElementsAre("compress 153000 added", "checksum -153000 removed"));
}

TEST(Matching, RenumberedLambdasPairByCostNotByName) {
  EXPECT_THAT(rows_of({"f;g<{lambda#1}> 800", "f;g<{lambda#2}> 300"},
                      {"f;g<{lambda#1}> 7", "f;g<{lambda#2}> 800", "f;g<{lambda#3}> 300"}),
              ElementsAre("g<{lambda#1}> 7 added", "g<{lambda#1}> = g<{lambda#2}> 0 renamed",
                          "g<{lambda#2}> = g<{lambda#3}> 0 renamed"));
}

TEST(Matching, OneRenameTeachesTheNext) {
  EXPECT_THAT(rows_of({"main;Msg::size 4000", "main;a;drop<Msg> 100", "main;a;drop<Key> 120"},
                      {"main;Payload::size 4000", "main;a;drop<Payload> 900", "main;a;drop<Other> 2"}),
              testing::Contains("drop<Msg> = drop<Payload> 800 renamed"));
}

TEST(Matching, StaticFunctionsOfOneNameStayApart) {
  EXPECT_THAT(rows_of({"init@a.c 10", "init@b.c 20"}, {"init@a.c 20", "init@b.c 10"}),
              UnorderedElementsAre("init 10 same", "init -10 same"));
}

TEST(Matching, RulesRenameAndGroup) {
  const Rules rules{.renames = {{"^old_(.*)", R"(brand_new_\1)"}}, .groups = {{"allocator", {"je_*", "malloc"}}}};
  EXPECT_THAT(rows_of({"old_x 10", "malloc 500"}, {"brand_new_x 90", "je_a 200", "je_b 330"}, {.rules = rules}),
              ElementsAre("old_x = brand_new_x 80 renamed", "allocator 30 same"));
}

TEST(Moves, InliningAndExtractionLeaveOnlyTheNetChange) {
  EXPECT_THAT(rows_of({"main;send 100", "main;send;mix 5000"}, {"main;send 5090"}),
              ElementsAre("mix -10 inlined", "send 0 inlined"));
  EXPECT_THAT(rows_of({"main;parse 5000"}, {"main;parse 2000", "main;parse;step;scan 4000", "main;parse;step 50"}),
              ElementsAre("scan 1050 inlined", "parse 0 inlined", "step 0 inlined"));
}

TEST(Moves, ANewCalleeIsNotExcusedByASmallSaving) {
  EXPECT_THAT(rows_of({"main;parse 5000"}, {"main;parse 4990", "main;parse;log 4000"}),
              ElementsAre("log 4000 added", "parse -10 same"));
}

TEST(Explanation, NamesTheCallerOfLibraryCode) {
  const Diff diff =
      compare_profiles(profile_of({"_start;main;a;memcpy 100 x10", "_start;main;b;std::copy;memcpy 100 x10"}),
                       profile_of({"_start;main;a;memcpy 100 x10", "_start;main;b;std::copy;memcpy 900 x90"}), {});
  const Explanation& explanation = diff.rows.at(0).explanation.value();
  EXPECT_THAT(explanation.path, ElementsAre("main", "b", "std::copy", "memcpy"));
  EXPECT_EQ(explanation.responsible.value().name, "b");
  EXPECT_EQ(explanation.calls, (CostPair{20, 100}));
}

Diff with_repeats(std::initializer_list<std::array<int, 4>> runs) {
  const auto make = [](int steady, int varying) {
    return profile_of({fmt::format("steady {}", steady), fmt::format("varying {}", varying)});
  };
  Repeats repeats{.limit = 0.002};
  for (const auto& run : std::span(runs).subspan(1)) {
    repeats.runs[kBase].emplace_back(make(run[0], run[1]), profile::EventId(0));
    repeats.runs[kCandidate].emplace_back(make(run[2], run[3]), profile::EventId(0));
  }
  const auto& first = *runs.begin();
  return compare_profiles(make(first[0], first[1]), make(first[2], first[3]), {}, ReseededRuns{&repeats});
}

TEST(Noise, IsKeptOutOfTheSteadyChange) {
  const Diff diff = with_repeats({{9000, 100, 9050, 400}, {9000, 350, 9050, 120}, {9000, 200, 9050, 260}});
  EXPECT_THAT(rows_of(diff), ElementsAre("varying 300 noise", "steady 50 same"));
  EXPECT_EQ(diff.noise->steady_delta, 50);
  EXPECT_EQ(diff.noise->spread, 280);
}

TEST(Noise, DoesNotHideAChangeThatEveryPairShows) {
  const Diff diff = with_repeats({{9000, 100, 9000, 190}, {9000, 350, 9000, 445}, {9000, 200, 9000, 292}});
  EXPECT_THAT(rows_of(diff), ElementsAre("varying 90 same"));
  EXPECT_EQ(diff.noise->steady_delta, 92);
}

TEST(Caveats, WarnOfAnotherCpuOrLibc) {
  const auto make = [](const char* cpu, const char* libc) {
    profile::Builder builder;
    test::add_row(builder, "main 1");
    builder.object("/usr/lib/x86_64-linux-gnu/libc.so.6", libc);
    builder.set_metadata(profile::metadata::kCpu, cpu);
    return std::move(builder).finish();
  };
  EXPECT_THAT(compare_profiles(make("A", "01"), make("B", "02"), {}).warnings.texts(),
              ElementsAre(HasSubstr("CPUs"), HasSubstr("libc.so")));
  EXPECT_THAT(compare_profiles(make("A", "01"), make("A", "01"), {}).warnings.texts(), IsEmpty());
}

TEST(Alignment, PairsEditedLinesAndSkipsInsertedOnes) {
  const Alignment alignment(hash_lines("a\nb\nc\nd\n"), hash_lines("new\n  a\r\n// Why.\nB\nc\n"),
                            [](Side side, uint32_t line) { return side == kBase || line != 3; });
  EXPECT_EQ(alignment.counterpart(kBase, 1), 2);
  EXPECT_FALSE(alignment.is_edited(kBase, 1));
  EXPECT_EQ(alignment.counterpart(kBase, 2), 4);
  EXPECT_TRUE(alignment.is_edited(kCandidate, 4));
  EXPECT_EQ(alignment.counterpart(kBase, 4), 0);
}

// Few names and few costs, so that renames, moves and ties all turn up.
Profile random_profile() {
  const auto name =
      rc::gen::element<std::string>("main", "parse@a.c", "parse@b.c", "parse_all@a.c", "net::send", "wire::send",
                                    "mix@a.c", "f<{lambda#1}>", "f<{lambda#2}>", "f<{lambda#3}>", "v_1_2_3_x",
                                    "v_1_2_4_x", "memcpy", "lib+0x10", "lib+0x20", "drop<A>", "drop<B>");
  profile::Builder builder;
  builder.event("instructions");
  for (int left = *rc::gen::inRange(0, 14); left > 0; --left) {
    std::vector<std::string> frames(*rc::gen::inRange(1, 4));
    for (std::string& frame : frames) frame = *name;
    test::add_row(builder, fmt::format("{} {} x{}", join(frames, ";"),
                                       *rc::gen::element(3, 400, 1000, 1050, 5000, 200000), *rc::gen::inRange(1, 4)));
  }
  return std::move(builder).finish();
}

Options random_options() {
  using By = analysis::View::By;
  return {.view = {.by = *rc::gen::element(By::kFunction, By::kLine, By::kObject, By::kStack)},
          .mode = *rc::gen::element(Mode::kMatched, Mode::kRaw)};
}

RC_GTEST_PROP(DiffProperty, RowsSumToTheTotalWithNoRemainder, ()) {
  const Diff diff = compare_profiles(random_profile(), random_profile(), random_options());
  int64_t sum = 0;
  for (const Row& row : diff.rows) {
    RC_ASSERT(row.match != Match::kRemainder);
    RC_ASSERT(row.cost.base >= 0 && row.cost.candidate >= 0);
    sum += row.cost.delta();
  }
  RC_ASSERT(sum == diff.total.delta());
}

RC_GTEST_PROP(DiffProperty, AProfileEqualsItself, ()) {
  const Profile profile = random_profile();
  RC_ASSERT(rows_of(compare_profiles(profile, profile, random_options())) == std::vector<std::string>());
}

RC_GTEST_PROP(DiffProperty, SwappingTheSidesOnlyChangesSigns, ()) {
  const auto facts = [](const Diff& diff, bool swapped) {
    std::multiset<std::string> rows;
    for (const Row& row : diff.rows) {
      const auto [first, second] = std::minmax({row.base_name.empty() ? row.name : row.base_name, row.name});
      rows.insert(fmt::format("{} {} {}|{}", swapped ? row.cost.candidate : row.cost.base,
                              swapped ? row.cost.base : row.cost.candidate, first, second));
    }
    return rows;
  };
  const Profile a = random_profile();
  const Profile b = random_profile();
  RC_ASSERT(facts(compare_profiles(a, b, {}), false) == facts(compare_profiles(b, a, {}), true));
}

}  // namespace
}  // namespace whyslow::diff

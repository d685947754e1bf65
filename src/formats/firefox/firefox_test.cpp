#include "formats/firefox/firefox.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>

#include "formats/common/sample_sink.h"
#include "tests/support/formats.h"

namespace whyslow::formats {
namespace {

using namespace profile;
using testing::ElementsAre;
using testing::HasSubstr;

Profile through_firefox(const Profile& profile, const FirefoxOptions& options = {}) {
  return parsed(write_firefox(std::array{Track{"t", &profile}}, options).bytes);
}

std::map<std::string, int64_t> self_by_name(const Profile& p, std::string_view event) {
  std::map<std::string, int64_t> costs;
  for (size_t row = 0; row < p.samples.size(); ++row) {
    costs[std::string(p.name(p.stacks[p.samples.keys[row].stack].function))] += p.samples[p.find_event(event)][row];
  }
  costs["[unlisted]"] += p.unattributed[p.find_event(event)];
  std::erase_if(costs, [](const auto& entry) { return entry.second == 0; });
  return costs;
}

TEST(FirefoxExport, EveryFunctionKeepsItsCostInEveryEventHoweverThinned) {
  for (uint32_t seed = 0; seed < 200; ++seed) {
    const Profile profile = random_profile(seed);
    const Profile back =
        through_firefox(profile, {.most_samples = seed % 7, .most_stacks = seed % 2 == 0 ? 100 : seed % 9});
    ASSERT_EQ(broken_invariant(back), "") << seed;
    ASSERT_EQ(back.events[back.default_event].name, profile.events[profile.default_event].name);
    for (const Event& event : profile.events)
      ASSERT_EQ(self_by_name(back, event.name), self_by_name(profile, event.name)) << seed;
  }
}

TEST(FirefoxExport, EachStackAndEachLineKeepsItsCost) {
  Builder builder;
  const EventId event = builder.event("instructions");
  const StringId file = builder.string("a.c");
  const auto function = [&](const char* name) {
    return builder.function({.name = builder.string(name), .file = file});
  };
  const FunctionId leaf = function("leaf");
  for (const auto& [caller, cost] : {std::pair("a", 700), {"b", 299}, {"c", 1}}) {
    builder.add_sample({builder.stack(builder.stack({}, function(caller)), leaf), {}}, event, cost);
  }
  const LocationId call = builder.location({leaf, file, 2});
  builder.add_line(call, event, 100);
  builder.add_line(builder.location({function("inlined"), file, 9, call}), event, 893);
  const Profile profile = std::move(builder).finish();
  for (const size_t most : {1, 1000}) {
    const Profile back = through_firefox(profile, {.most_samples = most});
    EXPECT_THAT(rows(back), testing::UnorderedElementsAreArray(rows(profile)));
    EXPECT_THAT(lines(back), testing::UnorderedElementsAre("leaf a.c:2 100", "inlined a.c:9 < leaf a.c:2 893"));
  }
}

Profile long_recording() {
  Builder builder;
  SampleSink sink(builder);
  const EventId event = sink.event("cycles");
  const ThreadId thread = sink.add_thread(1, 1, "main", "app");
  const StackId root = builder.stack({}, builder.function("main"));
  for (int64_t i = 0; i < 1000; ++i) {
    const StackId caller =
        builder.stack(root, builder.function(i % 2 == 0 ? "common" : fmt::format("rare{}", i % 100)));
    sink.add({.time = 5'000'000'000 + i * 1000,
              .thread = thread,
              .event = event,
              .period = 10 + i,
              .stack = builder.stack(builder.stack(caller, builder.function("middle")), builder.function("leaf"))});
  }
  sink.finish();
  return std::move(builder).finish();
}

TEST(FirefoxExport, ATimelineComesBack) {
  const Profile profile = long_recording();
  const Profile back = through_firefox(profile);
  EXPECT_EQ(rows(back), rows(profile));
  EXPECT_EQ(back.events[back.default_event].period, profile.events[profile.default_event].period);
  ASSERT_EQ(back.timeline.moments.size(), 1000);
  EXPECT_EQ(back.timeline.moments.back().time, 999'000);
  EXPECT_THAT(back.warnings.texts(), testing::IsEmpty());
}

TEST(FirefoxExport, ThinningKeepsTheTotalsAndSaysSo) {
  const Profile profile = long_recording();
  const Profile back = through_firefox(profile, {.most_samples = 100, .most_stacks = 10});
  EXPECT_EQ(totals(back), totals(profile));
  EXPECT_LE(back.timeline.moments.size(), 100);
  EXPECT_THAT(rows(back), testing::Contains("main;common;middle;leaf 254500"));
  EXPECT_THAT(rows(back), testing::Contains(HasSubstr("[thinned];leaf")));
  EXPECT_THAT(back.warnings.texts(), ElementsAre(HasSubstr("times are rough"), HasSubstr("[thinned] stands for")));
}

// main:3 > f:7, which has g:20 inlined; and main alone.
std::string newest_layout(std::string_view prefixes = "[0,1,1]", std::string_view weights = "[2,1,1]") {
  return fmt::format(
      R"({{"meta":{{"preprocessedProfileVersion":75,"categories":[{{"name":"Other"}},{{"name":"Kernel"}}]}},)"
      R"("libs":[{{"path":"/app"}}],"shared":{{"stringArray":["main","f","g","a.c"],"sources":{{"filename":[3]}},)"
      R"("resourceTable":{{"name":[],"length":0}},)"
      R"("funcTable":{{"name":[0,1,2],"flags":[0,8,8],"source":[0,0,0],"resource":[0,0,0],"length":3}},)"
      R"("frameTable":{{"func":[0,1,2],"flags":[2,18,19],"line":[3,7,20],"lib":[0,0,0],"address":[1,2,2],)"
      R"("category":[1,1,1],"length":3}},"stackTable":{{"frame":[0,1,2],"prefixOffset":{},"length":3}}}},)"
      R"("threads":[{{"name":"t","pid":"4.1","tid":5,"samples":{{"stack":[2,0,null],"timeDeltas":[1,0.5,0.5],)"
      R"("weight":{},"weightType":"samples","length":3}}}}]}})",
      prefixes, weights);
}

TEST(FirefoxReader, FlagsSayWhichValuesCount) {
  const Profile p = parsed(newest_layout());
  EXPECT_THAT(rows(p), ElementsAre("main 1", "main;f@a.c 2", "[no stack] 1"));
  EXPECT_THAT(lines(p), ElementsAre("g a.c:20 < f a.c:7 2"));
  EXPECT_FALSE(p.objects[ObjectId(0)].kernel);
  EXPECT_EQ(p.timeline.moments.back().time, 2'000'000);
  EXPECT_EQ(p.timeline.threads[ThreadId(0)].pid, 4);
}

TEST(FirefoxReader, ReadsTheBinaryContainer) {
  const std::string json = newest_layout(R"({"$s":1})");
  const auto size = static_cast<uint32_t>(json.size());
  const std::array<uint32_t, 12> words{1, 2, 0, 10, 56, size, 4, 44, 12, 0, 1, 1};
  const std::string file =
      std::string("\xdc\xdfJSLB\x01\x00", 8).append(reinterpret_cast<const char*>(words.data()), sizeof words) + json;
  EXPECT_EQ(rows(parsed(file)), rows(parsed(newest_layout())));
  EXPECT_THAT(refusal(file.substr(0, 60)), HasSubstr("cut off"));
}

TEST(FirefoxReader, RefusesWhatWouldGiveWrongCosts) {
  EXPECT_THAT(refusal(newest_layout("[0,2,1]")), HasSubstr("the caller of stack 1 is not in the table"));
  EXPECT_THAT(refusal(newest_layout("[0,1,1]", "[1]")), HasSubstr("samples.weight"));
  EXPECT_THAT(refusal(replace_all(newest_layout(), "[2,0,null]", "[2,0,3]")), HasSubstr("samples.stack[2] is 3"));
  EXPECT_THAT(refusal(newest_layout().substr(0, 300)), HasSubstr("cut off"));
  EXPECT_THAT(refusal(replace_all(newest_layout(), ":75", ":40")), HasSubstr("version 40"));
  EXPECT_THAT(parsed(replace_all(newest_layout(), ":75", ":99")).warnings.texts(),
              ElementsAre(HasSubstr("version 99")));
  const Profile rounded = parsed(newest_layout("[0,1,1]", "[0.4,0.4,1.3]"));
  EXPECT_THAT(totals(rounded), ElementsAre(2));
  EXPECT_TRUE(rounded.traits.approximate);
}

}  // namespace
}  // namespace whyslow::formats

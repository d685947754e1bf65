#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <protozero/pbf_writer.hpp>

#include "tests/support/formats.h"

namespace whyslow::formats {
namespace {

using namespace profile;
using testing::ElementsAre;
using testing::HasSubstr;

// Fields are given by their numbers in profile.proto, so that these tests do not share the reader's constants.
std::string numbers(std::initializer_list<std::pair<uint32_t, int64_t>> fields) {
  std::string bytes;
  for (const auto& [field, value] : fields) protozero::pbf_writer(bytes).add_int64(field, value);
  return bytes;
}

std::string nested(uint32_t field, const std::string& message) {
  std::string bytes;
  protozero::pbf_writer(bytes).add_bytes(field, message);
  return bytes;
}

// Location 1 is main at line 3; 2 is peek at line 7, inlined into parse at line 20; 3 is only an address.
std::string pprof_with(const std::string& more) {
  std::string bytes = nested(1, numbers({{1, 1}, {2, 2}})) + nested(1, numbers({{1, 3}, {2, 4}})) + more;
  bytes += nested(3, numbers({{1, 9}, {2, 0x5000}, {4, 0x100}, {5, 9}}));
  bytes += nested(4, numbers({{1, 1}, {2, 9}}) + nested(4, numbers({{1, 10}, {2, 3}})));
  bytes += nested(
      4, numbers({{1, 2}, {2, 9}}) + nested(4, numbers({{1, 30}, {2, 7}})) + nested(4, numbers({{1, 20}, {2, 20}})));
  bytes += nested(4, numbers({{1, 3}, {2, 9}, {3, 0x5020}}));
  for (const int id : {10, 20, 30}) bytes += nested(5, numbers({{1, id}, {2, 4 + id / 10}, {4, 8}}));
  for (const char* text :
       {"", "samples", "count", "cpu", "nanoseconds", "main", "parse", "peek", "a.go", "/app", "size"}) {
    bytes += nested(6, text);
  }
  return bytes;
}

std::string unpacked_sample() { return nested(2, numbers({{1, 2}, {1, 1}, {2, 1}, {2, -50}})); }

TEST(Pprof, InlinedFunctionsAreFramesAndValuesMayBePackedOrNot) {
  const Profile p = parsed(pprof_with(unpacked_sample() + nested(2, nested(1, "\2\1") + nested(2, "\2\x14"))));
  EXPECT_THAT(rows(p), ElementsAre("main@a.go;parse@a.go;peek@a.go -30"));
  EXPECT_THAT(lines(p), ElementsAre("peek a.go:7 -30"));
  EXPECT_THAT(totals(p), ElementsAre(3, -30));
  EXPECT_EQ(p.events[EventId(1)].unit, "nanoseconds");
  EXPECT_EQ(p.locations[p.stacks[StackId(2)].call_site].line, 20);
}

TEST(Pprof, TheDefaultTypeIsTheNamedOneOrElseTheLast) {
  EXPECT_EQ(parsed(pprof_with("")).default_event, EventId(1));
  EXPECT_EQ(parsed(pprof_with(numbers({{14, 1}}))).default_event, EventId(0));
}

TEST(Pprof, AnAddressIsNamedByItsOffsetAndAnEmptyStackIsUnknown) {
  const Profile p =
      parsed(pprof_with(nested(2, numbers({{1, 3}, {2, 1}, {2, 5}})) + nested(2, numbers({{2, 1}, {2, 6}}))));
  EXPECT_THAT(rows(p), ElementsAre("0x120 5", "[unknown] 6"));
  EXPECT_EQ(p.object_path(p.stacks[StackId(0)].function), "/app");
}

TEST(Pprof, LabelsAreTextsOrNumbers) {
  const Profile p =
      parsed(pprof_with(nested(2, numbers({{1, 1}, {2, 1}, {2, 5}}) + nested(3, numbers({{1, 10}, {3, 24}})) +
                                      nested(3, numbers({{1, 3}, {2, 5}})))));
  EXPECT_EQ(p.label_value(*p.find_label(p.samples.keys[0].labels, "size")), "24");
  EXPECT_EQ(p.label_value(*p.find_label(p.samples.keys[0].labels, "cpu")), "main");
}

TEST(Pprof, DroppedFramesGoWithTheirCallees) {
  EXPECT_THAT(rows(parsed(pprof_with(unpacked_sample() + numbers({{7, 6}})))), ElementsAre("main@a.go -50"));
  EXPECT_THAT(rows(parsed(pprof_with(unpacked_sample() + numbers({{7, 6}, {8, 6}})))),
              ElementsAre("main@a.go;parse@a.go;peek@a.go -50"));
}

TEST(Pprof, TypesOfOneNameStayApart) {
  const std::string sample = nested(2, numbers({{2, 1}, {2, 2}, {2, 4}}));
  EXPECT_THAT(totals(parsed(pprof_with(nested(1, numbers({{1, 3}, {2, 2}})) + sample))), ElementsAre(1, 2, 4));
}

TEST(Pprof, RefusesDamageWithItsOffset) {
  EXPECT_THAT(refusal(pprof_with(nested(2, numbers({{1, 8}, {2, 1}, {2, 1}})))),
              HasSubstr("byte 14: location 8 is missing"));
  EXPECT_THAT(refusal(pprof_with(nested(2, numbers({{1, 1}, {2, 1}})))), HasSubstr("1 values for 2 sample types"));
  const std::string whole = pprof_with(unpacked_sample());
  // The last string is not used.
  for (size_t size = 6; size < whole.size() - 6; ++size) {
    EXPECT_THAT(refusal(whole.substr(0, size)), HasSubstr("cut off")) << size;
  }
}

}  // namespace
}  // namespace whyslow::formats

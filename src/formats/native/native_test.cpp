#include "formats/native/native.h"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <protozero/pbf_writer.hpp>
#include <random>

#include "formats/native/schema.h"
#include "sys/compression.h"
#include "tests/support/formats.h"
#include "tests/support/profiles.h"

namespace whyslow::formats {
namespace {

using namespace profile;
using testing::HasSubstr;

constexpr size_t kHeaderSize = native::kMagic.size() + 1;

std::string message_of(const std::string& file) {
  return sys::decompress(sys::ByteStream::of_bytes(std::string_view(file).substr(kHeaderSize), "x")).read_rest();
}

std::string file_of(std::string_view message) {
  return std::string(native::kMagic) + static_cast<char>(native::kVersion) + sys::compress_zstd(message);
}

RC_GTEST_PROP(Native, KeepsEveryField, (uint32_t seed)) {
  const Profile written = random_profile(seed);
  const Document read = read_bytes(write_native(written), "x");
  RC_ASSERT(read.format == "whyslow");
  RC_ASSERT(describe(read.profile) == describe(written));
}

TEST(Native, RefusesANewerVersion) {
  std::string file = write_native(test::profile_of({"main 1"}));
  ++file[kHeaderSize - 1];
  EXPECT_THAT(refusal(file), HasSubstr("version 2 of whyslow's format"));
}

TEST(Native, SkipsFieldsThatItDoesNotKnow) {
  const Profile written = random_profile(1);
  std::string message = message_of(write_native(written));
  protozero::pbf_writer(message).add_string(500, "from a later whyslow");
  EXPECT_EQ(describe(read_bytes(file_of(message), "x").profile), describe(written));
}

TEST(Native, NoticesATransferInTextMode) {
  EXPECT_THAT(refusal(replace_all(write_native(random_profile(1)), "\r\n", "\n")), HasSubstr("text mode"));
}

TEST(Native, RefusesEveryPrefix) {
  const std::string file = write_native(random_profile(2));
  for (size_t size = 8; size < file.size(); ++size) {
    EXPECT_THAT(refusal(file.substr(0, size)), HasSubstr(fmt::format("byte {}:", size)));
  }
}

TEST(Native, AFlippedBitIsRefusedOrHarmless) {
  const Profile written = random_profile(3);
  const std::string file = write_native(written);
  for (size_t at = 0; at < file.size(); ++at) {
    std::string changed = file;
    changed[at] = static_cast<char>(changed[at] ^ (1 << (at % 8)));
    if (refusal(changed).empty()) {
      EXPECT_EQ(describe(read_bytes(changed, "x").profile), describe(written)) << at;
    }
  }
}

// The checksum stops accidents; this is a file with a good checksum and bad contents.
TEST(Native, ValidatesEveryIndex) {
  std::mt19937 random(4);
  int refused = 0;
  for (uint32_t round = 0; round < 1500; ++round) {
    std::string message = message_of(write_native(random_profile(round % 10)));
    message[random() % message.size()] = static_cast<char>(random() % 130);
    const std::string file = file_of(message);
    if (!refusal(file).empty()) {
      ++refused;
    } else {
      ASSERT_EQ(broken_invariant(read_bytes(file, "x").profile), "") << round;
    }
  }
  EXPECT_GT(refused, 500);
}

}  // namespace
}  // namespace whyslow::formats

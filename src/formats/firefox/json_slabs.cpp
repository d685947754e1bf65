#include "formats/firefox/json_slabs.h"

#include <array>
#include <cmath>
#include <cstring>

#include "base/error.h"

namespace whyslow::formats {
namespace {

// The magic number, then the version, the number of slabs and the root's index; then for each slab its type, offset
// and size. All are 32 bits, little-endian.
constexpr std::string_view kSlabsMagic{"\xdc\xdfJSLB\x01\x00", 8};
constexpr size_t kSlabsHeaderSize = 20;
constexpr size_t kSlabEntrySize = 12;
constexpr uint32_t kJsonSlab = 10;

template <class Number>
Number slab_number(std::string_view bytes, size_t offset) {
  Number value{};
  std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

template <class Number>
std::vector<double> widened(std::string_view bytes) {
  std::vector<double> values(bytes.size() / sizeof(Number));
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = static_cast<double>(slab_number<Number>(bytes, i * sizeof(Number)));
  return values;
}

// By type.
constexpr std::array kSlabReaders{widened<int8_t>,  widened<uint8_t>,  widened<int16_t>, widened<uint16_t>,
                                  widened<int32_t>, widened<uint32_t>, widened<float>,   widened<double>,
                                  widened<int64_t>, widened<uint64_t>};

int64_t whole_or(double value, int64_t absent) { return std::abs(value) < 0x1p63 ? std::llround(value) : absent; }

}  // namespace

bool JsonSlabs::sniff(std::string_view head) { return head.starts_with(kSlabsMagic); }

JsonSlabs::JsonSlabs(std::string_view bytes, std::string name) : name_(std::move(name)) {
  if (!sniff(bytes)) {
    root_ = documents_.emplace_back().parse(bytes, name_);
    return;
  }
  const auto require = [this](bool holds) {
    if (holds) return;
    throw input_error(name_ + ": the table of this JsonSlabs file is damaged, cut off or of a newer version",
                      "Save the profile again, or as JSON.");
  };
  const auto word = [&](size_t offset) -> size_t {
    require(offset + sizeof(uint32_t) <= bytes.size());
    return slab_number<uint32_t>(bytes, offset);
  };
  require(word(8) == 1);
  size_t taken = 0;
  for (size_t slab = 0; slab < word(12); ++slab) {
    const size_t entry = kSlabsHeaderSize + slab * kSlabEntrySize;
    taken += word(entry + 8);
    require(word(entry) <= kJsonSlab && word(entry + 4) + word(entry + 8) <= bytes.size() && taken <= bytes.size());
    slabs_.push_back({static_cast<uint32_t>(word(entry)), bytes.substr(word(entry + 4), word(entry + 8))});
    if (word(entry) == kJsonSlab) slabs_.back().parsed = documents_.emplace_back().parse(slabs_.back().bytes, name_);
  }
  require(word(16) < slabs_.size());
  root_ = follow(slabs_[word(16)].parsed);
}

const JsonSlabs::Slab* JsonSlabs::slab_of(JsonValue value) const {
  const auto index = static_cast<uint64_t>(value["$s"].integer().value_or(-1));
  return index < slabs_.size() ? &slabs_[index] : nullptr;
}

JsonValue JsonSlabs::follow(JsonValue value) const {
  const Slab* slab = slab_of(value);
  return slab != nullptr && slab->type == kJsonSlab ? slab->parsed : value;
}

std::vector<double> JsonSlabs::reals(JsonValue array, double absent) const {
  if (const Slab* slab = slab_of(array); slab != nullptr && slab->type != kJsonSlab)
    return kSlabReaders[slab->type](slab->bytes);
  std::vector<double> values;
  follow(array).for_each([&](JsonValue element) { values.push_back(element.number().value_or(absent)); });
  return values;
}

std::vector<int64_t> JsonSlabs::integers(JsonValue array, int64_t absent) const {
  std::vector<int64_t> values;
  if (!follow(array).is_array()) {
    for (const double value : reals(array, 0)) values.push_back(whole_or(value, absent));
    return values;
  }
  follow(array).for_each([&](JsonValue element) {
    const auto integer = element.integer();
    values.push_back(integer ? *integer : whole_or(element.number().value_or(NAN), absent));
  });
  return values;
}

}  // namespace whyslow::formats

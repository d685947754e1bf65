#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace whyslow {

enum class Side : uint8_t { kBase, kCandidate };

inline constexpr Side kBase = Side::kBase;
inline constexpr Side kCandidate = Side::kCandidate;
inline constexpr std::array kBothSides{kBase, kCandidate};

constexpr Side other(Side side) { return side == kBase ? kCandidate : kBase; }
constexpr std::string_view name_of(Side side) { return side == kBase ? "base" : "candidate"; }

// The base's value, then the candidate's. Only a Side can index it.
template <class Value>
struct BySide : std::array<Value, 2> {
  constexpr Value& operator[](Side side) { return side == kBase ? this->front() : this->back(); }
  constexpr const Value& operator[](Side side) const { return side == kBase ? this->front() : this->back(); }
};

template <class Value>
BySide(Value, Value) -> BySide<Value>;

}  // namespace whyslow

template <class Value>
struct std::tuple_size<whyslow::BySide<Value>> : std::integral_constant<size_t, 2> {};
template <size_t kIndex, class Value>
struct std::tuple_element<kIndex, whyslow::BySide<Value>> {
  using type = Value;
};

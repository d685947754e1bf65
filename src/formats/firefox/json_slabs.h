#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"

namespace whyslow::formats {

// A JSON document, plain or in a JsonSlabs container. There {"$s": N} stands for slab N: a typed array, or more JSON.
class JsonSlabs {
 public:
  static bool sniff(std::string_view head);
  // `bytes` must outlive this.
  JsonSlabs(std::string_view bytes, std::string name);

  JsonValue root() const { return root_; }
  // parent[key], after following a reference to more JSON.
  JsonValue member(JsonValue parent, std::string_view key) const { return follow(parent[key]); }
  JsonValue follow(JsonValue value) const;
  // The numbers of an array of either kind, with `absent` for anything else in it.
  std::vector<double> reals(JsonValue array, double absent) const;
  std::vector<int64_t> integers(JsonValue array, int64_t absent) const;

 private:
  struct Slab {
    uint32_t type = 0;
    std::string_view bytes;
    JsonValue parsed;
  };

  const Slab* slab_of(JsonValue value) const;

  std::string name_;
  std::vector<Slab> slabs_;
  std::deque<JsonDocument> documents_;
  JsonValue root_;
};

}  // namespace whyslow::formats

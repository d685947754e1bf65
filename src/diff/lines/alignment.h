#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>
#include "base/side.h"

namespace whyslow::diff {

using LineHashes = std::vector<uint32_t>;

// Which lines of two versions of a file are the same. Lines count from 1, and 0 is none.
class Alignment {
 public:
  using IsCode = std::function<bool(Side side, uint32_t line)>;

  Alignment(const LineHashes& base, const LineHashes& candidate, const IsCode& is_code);

  // An edited line has a counterpart too: the lines of code in one hunk are paired in order.
  uint32_t counterpart(Side side, uint32_t line) const { return at(side, line).counterpart; }
  bool is_edited(Side side, uint32_t line) const { return at(side, line).edited; }

 private:
  struct Line {
    uint32_t counterpart = 0;
    bool edited = false;
  };
  Line at(Side side, uint32_t line) const { return line - 1 < lines_[side].size() ? lines_[side][line - 1] : Line(); }

  BySide<std::vector<Line>> lines_;
};

}  // namespace whyslow::diff

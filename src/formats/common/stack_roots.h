#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace whyslow::formats {

// A stack that reaches such a function is whole.
inline bool starts_threads(std::string_view symbol) {
  constexpr std::array<std::string_view, 13> kSymbols{"main",
                                                      "_start",
                                                      "__libc_start_main",
                                                      "__libc_start_call_main",
                                                      "start_thread",
                                                      "clone",
                                                      "clone3",
                                                      "__clone",
                                                      "__clone3",
                                                      "_dl_start",
                                                      "_dl_start_user",
                                                      "runtime.goexit.abi0",
                                                      "runtime.goexit"};
  return std::ranges::find(kSymbols, symbol) != kSymbols.end();
}

}  // namespace whyslow::formats

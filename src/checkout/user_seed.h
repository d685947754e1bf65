#pragma once

#include <cstdint>

namespace whyslow::checkout {

// A random number that is made once for each user and kept in the cache folder. As a seed it repeats a program's
// randomness, and nobody else can work out a key that the program made.
uint64_t user_seed();

}  // namespace whyslow::checkout

#include "channel.h"

enum { kStretchesForEachBit = 400 };

static const uint64_t kPrime = 4294967291U;

/* How long it takes depends on the exponent, so counts repeat only if the randomness does. */
static uint64_t power(uint64_t base, uint64_t exponent) {
  uint64_t result = 1;
  for (; exponent != 0; exponent >>= 1) {
    if (exponent & 1) result = result * base % kPrime;
    base = base * base % kPrime;
  }
  return result;
}

static uint64_t next_key(uint64_t key) { return (key ^ (key >> 29)) * 0xbf58476d1ce4e5b9U + 1; }

__attribute__((noinline)) static uint64_t stretch_key(uint64_t key, int bits) {
  for (int i = 0; i < bits * kStretchesForEachBit; i++) key = next_key(key);
  return key;
}

uint64_t public_share(uint64_t secret) { return power(2, secret); }

uint64_t agree_on_key(uint64_t secret, uint64_t peer_share, int bits) {
  return stretch_key(power(peer_share, secret), bits);
}

uint64_t apply_keystream(uint64_t key, uint64_t* words, size_t count) {
  for (size_t i = 0; i < count; i++) {
    key = next_key(key);
    words[i] ^= key;
  }
  return key;
}

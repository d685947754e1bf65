/* The library under test. It has the shape of a secure channel, and none of the security. */
#pragma once

#include <stddef.h>
#include <stdint.h>

uint64_t public_share(uint64_t secret);
uint64_t agree_on_key(uint64_t secret, uint64_t peer_share, int bits);
/* Both seals and opens. Returns the next record's key. */
uint64_t apply_keystream(uint64_t key, uint64_t* words, size_t count);

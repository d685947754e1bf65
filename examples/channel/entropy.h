#pragma once

#include <stdint.h>

/* Drawn from the jitter of the time stamp counter. Aborts if that fails its health test. */
uint64_t jitter_seed(void);

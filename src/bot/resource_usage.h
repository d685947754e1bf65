#pragma once

#include <sys/types.h>

#include <cstdint>

#include "sys/files.h"

// What a job has taken of the machine.
namespace whyslow::bot {

struct Usage {
  uint64_t memory = 0;  // Without the files that it maps, which the kernel can drop.
  uint64_t threads = 0;
};

Usage usage_below(pid_t ancestor);
// Follows no link, and stops counting once past `enough`.
uint64_t size_on_disk(const sys::Path& folder, uint64_t enough);

}  // namespace whyslow::bot

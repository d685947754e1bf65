#pragma once

#include <functional>

#include "store/database.h"
#include "sys/byte_stream.h"

// History as JSON Lines: one line for each commit on each machine, complete in itself. So files can be joined with
// `cat`, and merged in any order and any number of times. Profiles are left out.
namespace whyslow::store {

// Of every project, oldest first. Returns the number of lines.
size_t export_lines(Database& database, const std::function<void(std::string_view)>& write);

struct Merged {
  size_t lines = 0;
  size_t new_lines = 0;  // That changed something.
};

// All lines or none: a bad one is an input error that names it.
Merged merge_lines(Database& database, sys::ByteStream input);

}  // namespace whyslow::store

#pragma once

#include "sys/byte_stream.h"

namespace whyslow::formats {

// Converts UTF-16 and UTF-32, with or without a byte-order mark. Any other stream is returned as it is.
sys::ByteStream as_utf8(sys::ByteStream input);

}  // namespace whyslow::formats

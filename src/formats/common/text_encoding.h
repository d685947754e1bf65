#pragma once

#include "sys/byte_stream.h"

namespace whyslow::formats {

// Converts UTF-16 and UTF-32, which a byte-order mark announces. Any other stream is returned as it is.
sys::ByteStream as_utf8(sys::ByteStream input);

}  // namespace whyslow::formats

#pragma once

#include <string>
#include <string_view>

#include "formats/common/document.h"
#include "profile/profile.h"
#include "sys/byte_stream.h"

// whyslow's own format, which holds every field of the model. native_schema.h describes it.
namespace whyslow::formats {

std::string write_native(const profile::Profile& profile);

bool sniff_native(std::string_view head);
Document read_native(sys::ByteStream input);

}  // namespace whyslow::formats

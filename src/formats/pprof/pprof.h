#pragma once

#include <span>
#include <string>
#include <string_view>

#include "formats/common/document.h"
#include "sys/byte_stream.h"

// pprof's profile.proto. As in pprof itself, an inlined function is read as a frame of its own.
namespace whyslow::formats {

bool sniff_pprof(std::string_view head);
Document read_pprof(sys::ByteStream input);
// Packed with gzip, as the format asks.
std::string write_pprof(const profile::Profile& profile, std::span<const profile::EventId> events);

}  // namespace whyslow::formats

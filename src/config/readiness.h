#pragma once

#include <boost/describe/enum.hpp>
#include <cstdint>
#include <string>
#include <string_view>

namespace whyslow::config {

// The sign that a server can take its client.
struct Readiness {
  enum class Kind { kTcp, kUdp, kLog, kFile };
  BOOST_DESCRIBE_NESTED_ENUM(Kind, kTcp, kUdp, kLog, kFile)

  Kind kind = Kind::kTcp;
  std::string target;
  uint16_t port = 0;
};

// From "tcp:PORT", "udp:PORT", "log:REGEX" or "file:PATH". Anything else is an input error.
Readiness parse_readiness(std::string_view text);

// From "TERM", "SIGINT" and the like, or 0 for "none". Anything else is an input error.
int parse_stop_signal(std::string_view text);

}  // namespace whyslow::config

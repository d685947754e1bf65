#pragma once

#include <string>

#include "http/server.h"

namespace whyslow::server {

// Who may read the pages and the API, which show source and logs.
struct Access {
  enum class Readers { kThisMachine, kWithToken, kAnyone, kNobody };

  Readers readers = Readers::kThisMachine;
  std::string token;
  std::string url;  // Where others reach the server, if that was given.
  // Refuses a Host that is neither an address, localhost, nor that of `url`. Otherwise a web page could point a name of
  // its own at 127.0.0.1, and read the answers.
  bool only_known_hosts = true;

  // With the token in WHYSLOW_READ_TOKEN. Without one, a server that others can reach lets nobody read.
  static Access for_server_at(const http::Address& address, const std::string& url);
};

inline constexpr const char* kHowToAllowReading =
    "Start the server with a secret in WHYSLOW_READ_TOKEN, or with --public to let anyone read.";

http::Route guarded(http::Route route, const Access& access);

}  // namespace whyslow::server

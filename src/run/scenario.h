#pragma once

#include "base/warning.h"
#include "run/role_command.h"

namespace whyslow::run {

// How closely a scenario is watched. While it is counted everything is slower, and nothing is in a hurry.
struct PollPolicy {
  sys::Seconds poll;
  sys::Seconds patience;  // For a server to finish what it is doing.
};
inline constexpr PollPolicy kCountingPolls{sys::Seconds(0.025), sys::Seconds(10)};
inline constexpr PollPolicy kNativePolls{sys::Seconds(0.001), sys::Seconds(1)};

struct Scenario {
  RoleCommand server;
  RoleCommand client;
  bool linked = false;
  uint16_t port = 0;  // The value of {port}, or 0.
  PollPolicy polling;
};

// Starts the server, runs the client once that is ready, and stops the server when it has nothing left to do.
// Returns warnings. An error says which role failed, and quotes the server's log.
Warnings run_client_server(Scenario scenario, const Launcher& launch);

}  // namespace whyslow::run

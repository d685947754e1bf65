#pragma once

#include "base/error.h"
#include "config/config.h"
#include "sys/job.h"

namespace whyslow::run {

// One role of one run, ready to start.
struct RoleCommand {
  const config::Role& role;
  sys::Command command;  // Without an environment.
  sys::Path log;
  sys::WaitHook attend;  // Unset for a command that is simply waited for.
};

// Runs a role to its end under some measure, and throws unless it succeeded. A server's attendant calls it again,
// for the client.
using Launcher = std::function<void(const RoleCommand&)>;

// As an unmeasured role runs: with the user's own environment, and its program looked up.
sys::Command peer_command(const RoleCommand& launch);

// Sees a native job through: the attendant or the time-out, then the status.
void finish_natively(const RoleCommand& launch, sys::Job& job);
// After that, so that nothing runs on into the next run. Returns whether the command had left processes behind.
bool end_background(const RoleCommand& launch, sys::Job& job);
void run_unmeasured(const RoleCommand& launch);

}  // namespace whyslow::run

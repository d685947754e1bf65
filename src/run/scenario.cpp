#include "run/scenario.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "run/ready_watch.h"

namespace whyslow::run {
namespace {

constexpr sys::Seconds kNoWait{0};

// Unwinds the client's launch, which kills the client.
struct ServerFailed {};

bool has_failed(sys::Job& job) {
  const auto status = job.wait(kNoWait);
  return status && !status->succeeded();
}

std::string labelled_logs(const std::string& server, const std::string& client) {
  if (server.empty() && client.empty()) return {};
  const auto shown = [](const std::string& log) { return log.empty() ? " none" : "\n" + log; };
  return fmt::format("The server's log:{}\nThe client's log:{}", shown(server), shown(client));
}

// The client's whole run happens inside the server's, so the two need no threads.
class ClientServerRun {
 public:
  ClientServerRun(Scenario scenario, const Launcher& launch)
      : scenario_(std::move(scenario)), server_(scenario_.server.role), launch_(launch) {}

  Warnings run_client_server() && {
    if (scenario_.linked) link_roles();
    scenario_.server.attend = [this](sys::Job& server) { return attend_server(server); };
    try {
      watch_for_readiness();
      launch_(scenario_.server);
    } catch (const Error& error) {
      throw blame(error);
    }
    return std::move(warnings_);
  }

 private:
  void link_roles() {
    to_server_ = sys::make_pipe();
    to_client_ = sys::make_pipe();
    scenario_.server.command.input = to_server_.read.get();
    scenario_.server.command.output = to_client_.write.get();
    scenario_.client.command.input = to_client_.read.get();
    scenario_.client.command.output = to_server_.write.get();
  }

  void watch_for_readiness() {
    const auto watch = [&](const std::string& sign) {
      watches_.emplace_back(sign, scenario_.server.command.cwd, scenario_.server.log);
    };
    if (!server_.ready.empty()) return watch(server_.ready);
    if (scenario_.port == 0 || scenario_.linked) return;
    for (const char* transport : {"tcp", "udp"}) watch(fmt::format("{}:{}", transport, scenario_.port));
  }

  Error blame(const Error& error) const {
    if (client_error_ && !server_failed_) {
      return measurement_error(
          fmt::format("the client failed{}: {}", server_left_ ? " after the server had ended" : "", error.what()),
          error.remedy(), labelled_logs(sys::tail_of_file(scenario_.server.log), error.detail()));
    }
    if (!client_error_)
      return measurement_error(fmt::format("the server failed{}: {}", moment_, error.what()), error.remedy(),
                               error.detail());
    return measurement_error(
        fmt::format("the server failed: {}; so did the client: {}", error.what(), client_error_->what()),
        error.remedy(), labelled_logs(error.detail(), client_error_->detail()));
  }

  Error server_error(const std::string& cause, const std::string& remedy) const {
    return measurement_error(cause, remedy, sys::tail_of_file(scenario_.server.log));
  }

  sys::ExitStatus attend_server(sys::Job& server) {
    // Each role sees the end of its input only once we have let go too.
    to_server_.read.close();
    to_client_.write.close();
    moment_ = " before it was ready";
    if (!await_readiness(server)) return *server.wait(kNoWait);
    moment_ = " while the client ran";
    scenario_.client.attend = [&](sys::Job& client) { return attend_client(client, server); };
    try {
      launch_(scenario_.client);
    } catch (const ServerFailed&) {
      server_failed_ = true;
    } catch (const Error& error) {
      if (stopping_) throw;
      client_error_ = error;
      server_failed_ = !server_status_ && has_failed(server);
      if (!server_failed_) throw;
    }
    return server_failed_ ? *server.wait(kNoWait) : *server_status_;
  }

  // False if the server failed first.
  bool await_readiness(sys::Job& server) {
    constexpr double kDefaultSeconds = 30;
    const double seconds = server_.ready_timeout.value_or(std::min(kDefaultSeconds, *server_.settings.timeout));
    const sys::Deadline deadline{sys::Seconds(seconds)};
    for (bool ended = false; !watches_.empty() && std::ranges::none_of(watches_, &ReadyWatch::seen);) {
      if (has_failed(server)) return false;
      if (ended) throw server_error("it exited with status 0", "It must keep running. " + watches_[0].advice());
      if (*deadline.left() <= kNoWait) {
        moment_ = "";
        throw server_error(fmt::format("it was not ready after {:g} s ({} never came)", seconds,
                                       server_.ready.empty() ? "a socket on {port}" : server_.ready),
                           watches_[0].advice() + " If it is only slow, raise `ready_timeout`.");
      }
      ended = server.wait_for_all(scenario_.polling.poll);
    }
    // A client that finds the server still starting would make it take another path.
    const sys::Seconds most = scenario_.polling.patience / (watches_.empty() ? 1 : 10);
    if (!scenario_.linked) sys::wait_until_idle(server, scenario_.polling.poll, most);
    moment_ = " before the client started";
    if (has_failed(server)) return false;
    if (scenario_.linked || !server.wait_for_all(kNoWait)) return true;
    throw server_error("it exited with status 0", "It must keep running until it has served the client.");
  }

  sys::ExitStatus attend_client(sys::Job& client, sys::Job& server) {
    constexpr sys::Seconds kGlance{0.05};
    to_server_.write.close();
    to_client_.read.close();
    const sys::Deadline deadline{sys::Seconds(*scenario_.client.role.settings.timeout)};
    std::optional<sys::ExitStatus> status;
    while (!(status = client.wait(kGlance))) {
      // The client may be the cause, and about to end as well.
      if (has_failed(server) && !client.wait(scenario_.polling.patience / 10)) throw ServerFailed();
      if (*deadline.left() > kNoWait) continue;
      throw measurement_error(
          fmt::format("timed out: it was still running after {:g} s", *scenario_.client.role.settings.timeout),
          "Check that the two do not wait for each other, or raise the timeout.",
          sys::tail_of_file(scenario_.client.log));
    }
    if (!status->succeeded()) {
      server_left_ = server.wait_for_all(scenario_.polling.patience / 10);
      return *status;
    }
    stopping_ = true;
    server_status_ = stop(server);
    stopping_ = false;
    return *status;
  }

  // The stop signal's own ways of ending count as success.
  sys::ExitStatus stop(sys::Job& server) {
    const int signal = server_.stop.value_or(SIGTERM);
    // A signal in the middle of its work, or of its own exit, would make the count vary. One whose input has just
    // ended is expected to exit.
    const sys::Seconds quiet =
        scenario_.linked && !server_.stop ? scenario_.polling.patience / 5 : scenario_.polling.poll;
    if (signal != 0 && !sys::wait_until_idle(server, quiet, scenario_.polling.patience) && server_.is_measured()) {
      warnings_.add(
          WarningCode::kServerStopped,
          fmt::format(
              "The server was still busy {:g} s after the client had ended, and was stopped then, so its result may "
              "vary. Have it wait in a system call when idle, or end by itself with stop = \"none\".",
              scenario_.polling.patience.count()));
    }
    if (has_failed(server) || server.wait_for_all(kNoWait)) return *server.wait(kNoWait);
    moment_ = " after the client had ended";
    if (scenario_.linked && !server_.stop) {
      warnings_.add(
          WarningCode::kServerStopped,
          "The server did not end when its input did, and was stopped once idle. If it had more to do, set stop = "
          "\"none\"; otherwise stop = \"TERM\".");
    }
    if (signal != 0) server.signal_all(signal);
    constexpr double kSecondsToStop = 20;
    const double seconds =
        signal == 0 ? *server_.settings.timeout : std::min(kSecondsToStop, *server_.settings.timeout);
    if (!server.wait_for_all(sys::Seconds(seconds))) {
      throw server_error(fmt::format("it was still running {:g} s {}", seconds,
                                     signal == 0 ? "later" : fmt::format("after SIG{}", ::sigabbrev_np(signal))),
                         "Set `stop` to a signal that ends it.");
    }
    const sys::ExitStatus status = *server.wait(kNoWait);
    constexpr int kShellOffset = 128;
    const bool obeyed = status.signal == signal || status.code == signal || status.code == kShellOffset + signal;
    return signal != 0 && obeyed ? sys::ExitStatus() : status;
  }

  Scenario scenario_;
  const config::Role& server_;
  const Launcher& launch_;
  sys::Pipe to_server_;
  sys::Pipe to_client_;
  std::vector<ReadyWatch> watches_;  // Any one will do.
  Warnings warnings_;

  const char* moment_ = "";
  bool stopping_ = false;  // An error that passes through the client's launch is then the server's.
  bool server_failed_ = false;
  bool server_left_ = false;
  std::optional<sys::ExitStatus> server_status_;
  std::optional<Error> client_error_;
};

}  // namespace

Warnings run_client_server(Scenario scenario, const Launcher& launch) {
  return ClientServerRun(std::move(scenario), launch).run_client_server();
}

}  // namespace whyslow::run

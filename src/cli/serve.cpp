#include <array>

#include "bot/bot.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/suite_flags.h"
#include "server/dashboard.h"
#include "sys/interrupt.h"

namespace whyslow::cli {
namespace {

// Being told to stop is how a server ends well.
void wait_until_stopped() {
  try {
    sys::wait_readable(-1, {});
  } catch (const sys::Interrupted&) {
    print_note("Stopping.");
  }
}

class Serve : public Command {
 public:
  void declare(Flags& flags) override {
    flags.value(
        "--listen", "HOST:PORT", [this](const std::string& text) { address_ = http::Address::parse(text); },
        "Where to listen (default 127.0.0.1:8080); port 0 takes a free one");
    flags.text("--url", "URL", url_, "Where others reach it, if that is through a proxy");
    flags.toggle("--public", is_public_,
                 "Let anyone who can reach it read the results, source and logs, with no token");
    flags.text("--bot", "FILE", bot_file_, "The bot's settings: its repositories, its App and the limits of jobs");
    flags.list("--repository", "OWNER/NAME", repositories_, "Be the bot of this repository, with the default settings");
    declare_location(flags, location_);
  }

  Status run() override {
    if (!url_.empty() && !url_.starts_with("https://") && !url_.starts_with("http://"))
      throw input_error("--url must be a web address", "Write it as https://bench.example.org.");
    const server::Access access = chosen_access();
    sys::catch_interrupts();
    const commands::HistoryLocation location = commands::locate_history(location_);
    // It is checked, and brought up to date, before anyone can ask.
    store::Database database(location.require_database(), store::Database::Open::kOrCreate);
    store::Store store = location.store_to_read(database);
    location.update_mainline(store);

    bot::Settings settings = bot::load_settings(database.file(), bot_file_, repositories_);
    const bool has_bot = !settings.repositories.empty();
    const server::DashboardOptions options{
        .database = database.file(),
        .project = has_bot && location_.project.empty() ? settings.repositories[0].name : store.project(),
        .config = location.config,
        .access = access,
        .has_queue = has_bot};
    bot::Bot bot(std::move(settings), print_note);
    print_warnings(bot.warnings());
    if (has_bot && url_.empty())
      print_warnings(
          {WarningCode::kServerSetup, "Without --url, the links on GitHub lead to the address that it listens on."});

    std::vector<http::Route> routes = server::dashboard_routes(options);
    for (http::Route& page : bot.pages()) routes.push_back(server::guarded(std::move(page), access));
    for (http::Route& route : bot.routes()) routes.push_back(std::move(route));
    const http::Server listening(address_, std::move(routes), print_note);
    bot.start(url_.empty() ? listening.address().url() : url_);
    if (access.readers == server::Access::Readers::kNobody)
      print_warnings(
          {WarningCode::kServerSetup, std::string("Others can reach this server, so its pages and API are closed. ") +
                                          server::kHowToAllowReading});
    print_note("Listening on " + listening.address().url() + "/");
    wait_until_stopped();
    return Status::kStopped;
  }

 private:
  server::Access chosen_access() const {
    server::Access access = server::Access::for_server_at(address_, url_);
    if (!is_public_) return access;
    if (!access.token.empty())
      throw input_error("--public and WHYSLOW_READ_TOKEN exclude each other",
                        "Leave out the one that you do not mean.");
    access.readers = server::Access::Readers::kAnyone;
    return access;
  }

  http::Address address_;
  std::string url_;
  bool is_public_ = false;
  std::string bot_file_;
  std::vector<std::string> repositories_;
  commands::LocationOptions location_;
};

}  // namespace

std::unique_ptr<Command> serve_command() { return std::make_unique<Serve>(); }

}  // namespace whyslow::cli

#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "base/warning.h"
#include "bot/settings.h"
#include "http/server.h"

namespace whyslow::bot {

// The webhook, the queue's pages, and the two threads that measure and report.
class Bot {
 public:
  // Whatever is wrong with the settings, the key or the work folder shows here, before anything is accepted.
  Bot(Settings settings, std::function<void(std::string_view)> log);
  // Waits for the threads. They leave their work at once only after sys::catch_interrupts() has seen a signal.
  ~Bot();

  Warnings warnings() const;
  // The bot must outlive these. The pages show jobs, logs and metrics; the webhook and the health check are for anyone.
  std::vector<http::Route> pages();
  std::vector<http::Route> routes();
  // `url` is where others reach the server.
  void start(const std::string& url);

 private:
  class Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace whyslow::bot

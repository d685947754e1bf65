#include "bot/bot.h"

#include <fmt/core.h>

#include <atomic>
#include <condition_variable>
#include <thread>

#include "base/numbers.h"
#include "base/text.h"
#include "bot/outbox_sender.h"
#include "bot/pages.h"
#include "bot/webhook.h"
#include "forge/github/environment.h"
#include "forge/github/json.h"

namespace whyslow::bot {
namespace {

// Wakes the threads when there may be work for them.
class Bell {
 public:
  uint64_t rings() {
    const std::scoped_lock lock(mutex_);
    return rings_;
  }
  void ring() {
    const std::scoped_lock lock(mutex_);
    ++rings_;
    rung_.notify_all();
  }
  // Work that was put off comes due without a ring.
  void wait(uint64_t heard, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    rung_.wait_for(lock, stop, std::chrono::seconds(1), [&] { return rings_ != heard; });
  }

 private:
  std::mutex mutex_;
  std::condition_variable_any rung_;
  uint64_t rings_ = 0;
};

// Two bots on one database would each take the other's job for one that had crashed.
sys::Fd claim_work_folder(const Settings& settings) {
  sys::make_folders(settings.work_folder);
  std::filesystem::permissions(settings.work_folder, std::filesystem::perms::owner_all);
  // One that was just killed takes a moment to let go.
  for (const sys::Deadline deadline(sys::Seconds(2)); deadline.left()->count() > 0;
       sys::sleep_for(sys::Seconds(0.05))) {
    if (sys::Fd lock = sys::try_lock(settings.work_folder / "lock")) return lock;
  }
  throw input_error("another bot is using " + settings.database.string(), "Stop it, or give this one another --db.");
}

std::string metric(std::string_view name, std::string_view type, std::string_view help, std::string_view label,
                   const std::map<std::string, int64_t>& values) {
  std::string text = fmt::format("# HELP whyslow_{0} {1}\n# TYPE whyslow_{0} {2}\n", name, help, type);
  for (const auto& [key, value] : values)
    text +=
        fmt::format("whyslow_{}{} {}\n", name, label.empty() ? "" : fmt::format("{{{}=\"{}\"}}", label, key), value);
  return text;
}

}  // namespace

class Bot::Parts {
 public:
  Parts(Settings settings, Log log)
      : settings_(std::move(settings)), log_(std::move(log)), queue_(settings_.database), access_(settings_.account) {
    if (settings_.repositories.empty()) return;
    lock_ = claim_work_folder(settings_);
    sandbox_.emplace(settings_);
    worker_.emplace(settings_, queue_, access_, *sandbox_, log_);
    sender_.emplace(settings_, queue_, access_, log_);
  }

  Warnings warnings() const {
    Warnings warnings;
    if (sandbox_ && settings_.webhook_secret.empty())
      warnings.add(WarningCode::kServerSetup,
                   "WHYSLOW_WEBHOOK_SECRET is not set, so the webhook is off and no new job will come.");
    if (sandbox_ && !sandbox_->why_unavailable().empty()) {
      warnings.add(
          WarningCode::kServerSetup,
          fmt::format("There is no sandbox ({}). {}", sandbox_->why_unavailable(),
                      settings_.allows_unsandboxed
                          ? "Forks are refused, and the repository's own branches can read all that this user can."
                          : "Every job is refused. Install bubblewrap and allow user namespaces, or set "
                            "allow_unsandboxed in the bot's settings."));
    }
    return warnings;
  }

  std::vector<http::Route> pages() {
    return {
        reading("/metrics", [this](const Queue& queue, const auto& /*request*/) { return metrics(queue); }),
        reading("/queue", [this](const Queue& queue, const auto& /*request*/) { return queue_page(queue, settings_); }),
        reading("/api/jobs", [](const Queue& queue, const auto& /*request*/) { return jobs_json(queue); }),
        reading("/jobs/{id}", [this](const Queue& queue, const http::Incoming& request) {
          const auto job = queue.find(parse_number<int64_t>(request.parameter("id")).value_or(0));
          return job ? page_of_job(queue, *job, settings_)
                     : http::error_reply(404, "there is no such job", "See /queue. Old jobs are dropped.");
        })};
  }

  std::vector<http::Route> routes() {
    std::vector routes{
        reading("/healthz", [this](const Queue& queue, const auto& /*request*/) { return health(queue); })};
    if (!settings_.webhook_secret.empty())
      routes.push_back({"POST", "/webhooks/github",
                        [this](const http::Incoming& request) { return webhook_.receive(request); },
                        Webhook::kLargestDelivery});
    return routes;
  }

  void start(const std::string& url) {
    settings_.public_url = github::without_final_slash(url);
    if (!worker_) return;
    sender_->plan_catching_up();
    threads_.emplace_back([this](const std::stop_token& stop) {
      keep_at(stop, is_worker_stuck_, [this] {
        const bool ran = worker_->run_next();
        if (ran) queue_.write([&](Queue& queue) { queue.prune(settings_.kept_jobs); });
        return ran;
      });
    });
    threads_.emplace_back([this](const std::stop_token& stop) {
      keep_at(stop, is_sender_stuck_, [this] { return sender_->run_next(); });
    });
  }

 private:
  http::Route reading(const char* path, std::function<http::Reply(const Queue&, const http::Incoming&)> make) {
    return {"GET", path, [this, make = std::move(make)](const http::Incoming& request) {
              return queue_.read([&](const Queue& queue) { return make(queue, request); });
            }};
  }

  // A fault of the machine, such as a full disk, may pass, so it ends nothing.
  void keep_at(const std::stop_token& stop, std::atomic<bool>& is_stuck, const std::function<bool()>& step) {
    while (!stop.stop_requested() && sys::interrupting_signal() == 0) {
      const uint64_t heard = bell_.rings();
      try {
        const bool worked = step();
        is_stuck = false;
        worked ? bell_.ring() : bell_.wait(heard, stop);
      } catch (const sys::Interrupted&) {
        return;
      } catch (const std::exception& error) {
        if (!is_stuck.exchange(true)) log_(fmt::format("The bot cannot go on for now: {}", error.what()));
        bell_.wait(bell_.rings(), stop);
      }
    }
  }

  http::Reply health(const Queue& queue) const {
    queue.outbox_size();
    const bool refuses_all = sandbox_ && !sandbox_->why_unavailable().empty() && !settings_.allows_unsandboxed;
    if (is_worker_stuck_ || is_sender_stuck_ || refuses_all)
      return http::error_reply(503, "the bot cannot go on", "The server's log says why.");
    return {.body = github::json_object({{"status", "ok"}}) + "\n"};
  }

  http::Reply metrics(const Queue& queue) const {
    const auto oldest = queue.longest_waiting();
    return {
        .type = "text/plain; version=0.0.4; charset=utf-8",
        .body = metric("jobs", "gauge", "Jobs in the database.", "state", queue.count_by_state()) +
                metric("queue_wait_seconds", "gauge", "The age of the oldest queued job.", "",
                       {{"", oldest ? seconds_now() - *oldest : 0}}) +
                metric("unsent_updates", "gauge", "Statuses, comments and commands that wait for GitHub.", "",
                       {{"", queue.outbox_size()}}) +
                metric("github_failures_total", "counter", "Updates that GitHub did not take.", "",
                       {{"", sender_ ? sender_->failures() : 0}}) +
                metric("deliveries_total", "counter", "Webhook deliveries.", "outcome", webhook_.count_by_outcome()) +
                metric("sandbox_available", "gauge", "Whether jobs run in the sandbox.", "",
                       {{"", sandbox_ && sandbox_->why_unavailable().empty()}})};
  }

  Settings settings_;
  Log log_;
  SharedQueue queue_;
  github::ForgeAuth access_;
  sys::Fd lock_;
  std::optional<Sandbox> sandbox_;
  std::optional<Worker> worker_;
  std::optional<OutboxSender> sender_;
  Bell bell_;
  Webhook webhook_{settings_, queue_, log_, [this] { bell_.ring(); }};
  std::atomic<bool> is_worker_stuck_ = false;
  std::atomic<bool> is_sender_stuck_ = false;
  std::vector<std::jthread> threads_;  // Last, so that they end first.
};

Bot::Bot(Settings settings, Log log) : parts_(std::make_unique<Parts>(std::move(settings), std::move(log))) {}

Bot::~Bot() = default;

Warnings Bot::warnings() const { return parts_->warnings(); }

std::vector<http::Route> Bot::pages() { return parts_->pages(); }

std::vector<http::Route> Bot::routes() { return parts_->routes(); }

void Bot::start(const std::string& url) { parts_->start(url); }

}  // namespace whyslow::bot

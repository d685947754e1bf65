#include "http/server.h"

#include <fmt/core.h>
#include <microhttpd.h>
#include <sys/socket.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>

#include "base/encodings.h"
#include "base/error.h"
#include "base/numbers.h"
#include "base/text.h"
#include "http/listen.h"

namespace whyslow::http {
namespace {

std::string field_of(const Incoming::Fields& fields, std::string_view name) {
  const auto found = fields.find(name);
  return found == fields.end() ? "" : found->second;
}

std::optional<Incoming::Fields> match_path(std::string_view pattern, std::string_view path) {
  const auto wanted = split(pattern, '/');
  const auto given = split(path, '/');
  if (wanted.size() != given.size()) return std::nullopt;
  Incoming::Fields parameters;
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (wanted[i].starts_with('{') && !given[i].empty()) {
      parameters.emplace(wanted[i].substr(1, wanted[i].size() - 2), given[i]);
    } else if (wanted[i] != given[i]) {
      return std::nullopt;
    }
  }
  return parameters;
}

MHD_Result collect_field(void* fields, MHD_ValueKind kind, const char* key, size_t key_size, const char* value,
                         size_t value_size) {
  std::string name(key, key_size);
  if (kind == MHD_HEADER_KIND) name = in_lower_case(name);
  static_cast<Incoming::Fields*>(fields)->emplace(name, value == nullptr ? "" : std::string(value, value_size));
  return MHD_YES;
}

MHD_Result send_reply(MHD_Connection* connection, Reply reply) {
  MHD_Response* response = MHD_create_response_from_buffer(reply.body.size(), reply.body.data(), MHD_RESPMEM_MUST_COPY);
  if (response == nullptr) return MHD_NO;
  reply.headers.insert({{"Content-Type", reply.type},
                        {"X-Content-Type-Options", "nosniff"},
                        {"Cache-Control", "no-cache"},
                        {"Referrer-Policy", "no-referrer"}});
  for (const auto& [name, value] : reply.headers) MHD_add_response_header(response, name.c_str(), value.c_str());
  const MHD_Result result = MHD_queue_response(connection, reply.status, response);
  MHD_destroy_response(response);
  return result;
}

// Hangs up on connections whose request is overdue. The library's own time-out restarts with every byte.
class Watchdog {
 public:
  explicit Watchdog(double seconds) : allowed_(seconds) {}

  void await_request(MHD_Connection* connection) {
    const int socket = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    const std::scoped_lock lock(mutex_);
    waiting_[connection] = {socket, std::chrono::steady_clock::now()};
  }

  // Must be called before the socket is closed.
  void release(MHD_Connection* connection) {
    const std::scoped_lock lock(mutex_);
    waiting_.erase(connection);
  }

 private:
  void patrol(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    std::condition_variable_any alarm;
    while (!alarm.wait_for(lock, stop, allowed_ / 10, [&] { return stop.stop_requested(); })) {
      for (const auto& [connection, wait] : waiting_) {
        if (std::chrono::steady_clock::now() - wait.second > allowed_) ::shutdown(wait.first, SHUT_RDWR);
      }
    }
  }

  std::chrono::duration<double> allowed_;
  std::mutex mutex_;
  std::map<MHD_Connection*, std::pair<int, std::chrono::steady_clock::time_point>> waiting_;
  std::jthread thread_{[this](const std::stop_token& stop) { patrol(stop); }};
};

// One request on its way in.
struct Exchange {
  Incoming request;
  const Route* route = nullptr;
  std::optional<Reply> refusal;  // Once set, the rest of the body is thrown away.
};

Reply too_large(size_t largest) {
  return error_reply(413, fmt::format("the body is larger than {} bytes", largest), "Send less.");
}

}  // namespace

std::string Incoming::parameter(std::string_view name) const { return field_of(query, name); }
std::string Incoming::header(std::string_view lower_case_name) const { return field_of(headers, lower_case_name); }

Reply error_reply(unsigned status, std::string_view cause, std::string_view remedy) {
  return {.status = status,
          .body = fmt::format("{{\"error\": {{\"cause\": {}, \"remedy\": {}}}}}\n", double_quoted(cause),
                              double_quoted(remedy))};
}

class Server::Daemon {
 public:
  Daemon(Address wanted, std::vector<Route> routes, Log log, const ServerLimits& limits)
      : address(std::move(wanted)),
        routes_(std::move(routes)),
        log_(std::move(log)),
        limits_(limits),
        watchdog_(limits.request_seconds),
        socket_(listen_on(address)) {
    constexpr size_t kHeadBytes = size_t{64} << 10U;
    daemon_ = MHD_start_daemon(MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, nullptr,
                               nullptr, on_request, this, MHD_OPTION_LISTEN_SOCKET, socket_.get(),
                               MHD_OPTION_CONNECTION_LIMIT, limits.connections, MHD_OPTION_CONNECTION_TIMEOUT,
                               limits.idle_seconds, MHD_OPTION_CONNECTION_MEMORY_LIMIT, kHeadBytes,
                               MHD_OPTION_NOTIFY_COMPLETED, on_completed, this, MHD_OPTION_NOTIFY_CONNECTION,
                               on_connection, this, MHD_OPTION_END);
    if (daemon_ == nullptr)
      throw measurement_error("cannot start the server: " + sys::last_error(),
                              "Check the limits on threads and files.");
  }
  Daemon(const Daemon&) = delete;
  Daemon& operator=(const Daemon&) = delete;

  ~Daemon() {
    // This hands the socket back. Requests that were taken get a moment to be answered.
    MHD_quiesce_daemon(daemon_);
    for (int pauses = 0; answering_ > 0 && pauses < 200; ++pauses)
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    MHD_stop_daemon(daemon_);
  }

  Address address;

 private:
  static void on_connection(void* self, MHD_Connection* connection, void**, MHD_ConnectionNotificationCode code) {
    Watchdog& watchdog = static_cast<Daemon*>(self)->watchdog_;
    code == MHD_CONNECTION_NOTIFY_STARTED ? watchdog.await_request(connection) : watchdog.release(connection);
  }

  static void on_completed(void* self, MHD_Connection* connection, void** state, MHD_RequestTerminationCode code) {
    Daemon& daemon = *static_cast<Daemon*>(self);
    const std::unique_ptr<Exchange> exchange(static_cast<Exchange*>(std::exchange(*state, nullptr)));
    if (!exchange) return;
    daemon.drop_body(*exchange);
    --daemon.answering_;
    if (code == MHD_REQUEST_TERMINATED_COMPLETED_OK) daemon.watchdog_.await_request(connection);
  }

  // Called for the head, for each piece of the body, and once more at the end.
  static MHD_Result on_request(void* self, MHD_Connection* connection, const char* path, const char* method,
                               const char*, const char* piece, size_t* size, void** state) {
    Daemon& daemon = *static_cast<Daemon*>(self);
    try {
      if (*state == nullptr) {
        auto* exchange = new Exchange{.request = {.method = method, .path = path}};
        *state = exchange;
        ++daemon.answering_;
        daemon.admit(connection, *exchange);
        return exchange->refusal ? daemon.refuse_early(connection, *exchange) : MHD_YES;
      }
      Exchange& exchange = *static_cast<Exchange*>(*state);
      if (*size > 0) {
        daemon.take(exchange, {piece, std::exchange(*size, 0)});
        return MHD_YES;
      }
      daemon.watchdog_.release(connection);
      return send_reply(connection, exchange.refusal ? *exchange.refusal : daemon.answer(exchange));
    } catch (const std::exception&) {
      return MHD_NO;
    }
  }

  void admit(MHD_Connection* connection, Exchange& exchange) const {
    Incoming& request = exchange.request;
    MHD_get_connection_values_n(connection, MHD_HEADER_KIND, collect_field, &request.headers);
    std::vector<std::string> allowed;
    for (const Route& route : routes_) {
      auto parameters = match_path(route.path, request.path);
      if (!parameters) continue;
      allowed.push_back(route.method);
      if (route.method != (request.method == "HEAD" ? "GET" : request.method)) continue;
      exchange.route = &route;
      request.query = *std::move(parameters);
      MHD_get_connection_values_n(connection, MHD_GET_ARGUMENT_KIND, collect_field, &request.query);
      if (announced_bytes(request) > route.largest_body) exchange.refusal = too_large(route.largest_body);
      return;
    }
    if (allowed.empty()) {
      exchange.refusal = error_reply(404, "there is no such page", "Start at /.");
    } else {
      exchange.refusal = error_reply(405, "this page does not take that method", "Use " + join(allowed, " or ") + ".");
      exchange.refusal->headers["Allow"] = join(allowed, ", ");
    }
  }

  static uint64_t announced_bytes(const Incoming& request) {
    return parse_number<uint64_t>(request.header("content-length")).value_or(0);
  }

  // A client that is still sending when the connection closes sees a reset, not the reason. So the answer waits for the
  // end of the body, unless the client is waiting for leave to send it, or the body is vast.
  MHD_Result refuse_early(MHD_Connection* connection, Exchange& exchange) {
    constexpr uint64_t kMostDrained = uint64_t{64} << 20U;
    const bool waits = !exchange.request.header("expect").empty();
    if (!waits && announced_bytes(exchange.request) <= kMostDrained) return MHD_YES;
    watchdog_.release(connection);
    return send_reply(connection, *exchange.refusal);
  }

  void take(Exchange& exchange, std::string_view piece) {
    if (exchange.refusal) return;
    exchange.request.body += piece;
    const size_t buffered = buffered_ += piece.size();
    if (buffered > limits_.buffered_bytes)
      exchange.refusal = error_reply(503, "too much is arriving at once", "Send it again in a moment.");
    if (exchange.request.body.size() > exchange.route->largest_body)
      exchange.refusal = too_large(exchange.route->largest_body);
    if (exchange.refusal) drop_body(exchange);
  }

  void drop_body(Exchange& exchange) { buffered_ -= std::exchange(exchange.request.body, {}).size(); }

  Reply answer(const Exchange& exchange) const {
    const auto fault = [&](std::string_view cause) {
      log_(fmt::format("{} {}: {}", exchange.request.method, exchange.request.path, cause));
      return error_reply(500, "the server could not answer", "Its log gives the reason.");
    };
    try {
      return exchange.route->handle(exchange.request);
    } catch (const Error& error) {
      return error.code() == ErrorCode::kBadInput ? error_reply(400, error.what(), error.remedy())
                                                  : fault(error.what());
    } catch (const std::exception& error) {
      return fault(error.what());
    }
  }

  std::vector<Route> routes_;
  Log log_;
  ServerLimits limits_;
  Watchdog watchdog_;
  sys::Fd socket_;
  std::atomic<size_t> buffered_ = 0;
  std::atomic<int> answering_ = 0;
  MHD_Daemon* daemon_ = nullptr;
};

Server::Server(const Address& address, std::vector<Route> routes, Log log, const ServerLimits& limits)
    : daemon_(std::make_unique<Daemon>(address, std::move(routes), std::move(log), limits)) {}

Server::~Server() = default;

const Address& Server::address() const { return daemon_->address; }

}  // namespace whyslow::http

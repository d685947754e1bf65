#include "translator/linux/connection.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "core/channel.h"

namespace engine::channel {
namespace {

constexpr int kFailureStatus = 125;

int& own_connection() { return current_thread().process->connection; }

// Just below the usual limit, where a program is the least likely to miss it and the kernel's table stays small.
int move_out_of_the_way(int descriptor) {
  constexpr rlim_t kUsualLimit = 1024;
  rlimit limit{};
  system_call(SYS_getrlimit, RLIMIT_NOFILE, &limit);
  for (rlim_t lowest = std::min(limit.rlim_cur, kUsualLimit); lowest-- > 0;) {
    const int64_t moved = system_call(SYS_fcntl, descriptor, F_DUPFD_CLOEXEC, lowest);
    if (is_error(moved)) continue;
    system_call(SYS_close, descriptor);
    return static_cast<int>(moved);
  }
  return descriptor;
}

// If whyslow has gone, nobody wants this process any more.
void transfer(int64_t call, int connection, Addr data, size_t size) {
  while (size > 0) {
    const int64_t done = system_call(call, connection, data, size, MSG_NOSIGNAL);
    if (done > 0) {
      data += done;
      size -= done;
    } else if (done != -EINTR) {
      give_up();
    }
  }
}

void send_over(int connection, Message message, const void* data, size_t size, std::string_view text) {
  const protocol::Header header{message, static_cast<uint32_t>(size + text.size())};
  transfer(SYS_sendto, connection, address_of(&header), sizeof header);
  transfer(SYS_sendto, connection, address_of(data), size);
  transfer(SYS_sendto, connection, address_of(text.data()), text.size());
}

}  // namespace

int connect() {
  sockaddr_un address{.sun_family = AF_UNIX};
  const std::string_view path = options.socket;
  std::memcpy(address.sun_path, path.data(), std::min(path.size(), sizeof address.sun_path - 1));
  const int64_t descriptor = system_call(SYS_socket, AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  int64_t status = is_error(descriptor) ? descriptor : -EINTR;
  while (status == -EINTR) status = system_call(SYS_connect, descriptor, &address, sizeof address);
  if (is_error(status)) refuse(protocol::Obstacle::kCannotConnect, -status);
  return move_out_of_the_way(static_cast<int>(descriptor));
}

void say_started(std::string_view program) {
  const protocol::Start start{protocol::kVersion, static_cast<uint32_t>(system_call(SYS_getpid))};
  send(Message::kStarted, &start, sizeof start, program);
}

void cancel(int connection) {
  send_over(connection, Message::kFinished, nullptr, 0, {});
  system_call(SYS_close, connection);
}

void send(Message message, const void* data, size_t size, std::string_view text) {
  send_over(own_connection(), message, data, size, text);
}

void receive(void* data, size_t size) { transfer(SYS_recvfrom, own_connection(), address_of(data), size); }

void refuse(protocol::Obstacle obstacle, uint64_t number, std::string_view text) {
  const protocol::Refusal refusal{obstacle, number};
  if (current_record != nullptr) send(Message::kRefused, &refusal, sizeof refusal, text);
  give_up();
}

void give_up() {
  while (true) system_call(SYS_exit_group, kFailureStatus);
}

bool is_hidden(uint64_t descriptor) { return static_cast<int>(descriptor) == own_connection(); }

int64_t close_range(const CallArguments& arguments) {
  const auto first = static_cast<uint32_t>(arguments[0]);
  const auto last = static_cast<uint32_t>(arguments[1]);
  const auto ours = static_cast<uint32_t>(own_connection());
  if (ours < first || ours > last) return system_call(SYS_close_range, arguments);
  const int64_t below = first < ours ? system_call(SYS_close_range, first, ours - 1, arguments[2]) : 0;
  return below == 0 && ours < last ? system_call(SYS_close_range, ours + 1, last, arguments[2]) : below;
}

void make_way(uint64_t descriptor) {
  if (!is_hidden(descriptor)) return;
  own_connection() = move_out_of_the_way(own_connection());
  if (is_hidden(descriptor)) refuse(protocol::Obstacle::kCannotConnect, EMFILE);
}

}  // namespace engine::channel

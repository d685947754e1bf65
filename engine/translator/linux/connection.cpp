#include "translator/linux/connection.h"

#include <sys/socket.h>
#include <sys/un.h>

#include "core/channel.h"
#include "translator/linux/hidden_descriptors.h"

namespace engine::channel {
namespace {

constexpr int kFailureStatus = 125;

int& own_connection() { return current_thread().process->connection; }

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
  transfer(SYS_sendto, connection, address_of(text.begin()), text.size());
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
  return hide_descriptor(static_cast<int>(descriptor));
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

}  // namespace engine::channel

// SPDX-License-Identifier: GPL-2.0-or-later
#include "core/channel.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cerrno>
#include <utility>

#include "core/options.h"
#include "valgrind/valgrind.h"

extern "C" {
// Moves a descriptor into the range that the core hides from the program, and sets close-on-exec.
Int VG_(safe_fd)(Int descriptor);
}

namespace engine::channel {
namespace {

constexpr int kFailureStatus = 125;

int connection = -1;
int childs_connection = -1;

void close_descriptor(int& descriptor) {
  if (descriptor >= 0) system_call(__NR_close, descriptor);
  descriptor = -1;
}

int connect_to_whyslow() {
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  VG_(strncpy)(address.sun_path, options.socket, sizeof address.sun_path - 1);
  const Word descriptor = system_call(__NR_socket, AF_UNIX, SOCK_STREAM);
  Word status = descriptor < 0 ? descriptor : -EINTR;
  while (status == -EINTR) {
    status = system_call(__NR_connect, descriptor, address_of(&address), sizeof address);
  }
  if (status < 0) {
    fail(
        "a new process could not connect to whyslow (has the program changed its user or its root "
        "folder, or run out of file descriptors?)");
  }
  return VG_(safe_fd)(static_cast<Int>(descriptor));
}

// If whyslow has gone, nobody wants this process any more.
void transfer(UWord call, Addr data, size_t size) {
  while (size > 0) {
    const Word done = system_call(call, connection, data, size, MSG_NOSIGNAL);
    if (done > 0) {
      data += done;
      size -= done;
    } else if (done != -EINTR) {
      VG_(exit)(kFailureStatus);
    }
  }
}

}  // namespace

void say_started() {
  const protocol::Start start{protocol::kVersion, static_cast<uint32_t>(system_call(__NR_getpid))};
  send(Message::kStarted, &start, sizeof start, VG_(args_the_exename));
}

void open() {
  if (options.socket == nullptr) fail("this tool is started by `whyslow record`, not by hand");
  connection = options.inherited_channel >= 0 ? VG_(safe_fd)(options.inherited_channel) : connect_to_whyslow();
}

void before_fork() { childs_connection = connect_to_whyslow(); }

void after_fork_in_parent() { close_descriptor(childs_connection); }

void after_failed_fork() {
  if (childs_connection >= 0) {
    std::swap(connection, childs_connection);
    send(Message::kFinished, nullptr, 0);
    std::swap(connection, childs_connection);
    close_descriptor(childs_connection);
  }
}

void after_fork_in_child() {
  close_descriptor(connection);
  connection = childs_connection;
  childs_connection = -1;
  say_started();
}

void keep_across_exec() {
  system_call(__NR_fcntl, connection, F_SETFD, 0);
  pass_on("--channel", connection);
}

void send(Message message, const void* data, size_t size, const char* text) {
  const size_t length = text == nullptr ? 0 : VG_(strlen)(text);
  const protocol::Header header{message, static_cast<uint32_t>(size + length)};
  transfer(__NR_sendto, address_of(&header), sizeof header);
  transfer(__NR_sendto, address_of(data), size);
  transfer(__NR_sendto, address_of(text), length);
}

void receive(void* data, size_t size) { transfer(__NR_recvfrom, address_of(data), size); }

void fail(const char* reason) {
  VG_(umsg)("whyslow's engine stopped: %s\n", reason);
  if (connection >= 0) send(Message::kFailed, nullptr, 0, reason);
  VG_(exit)(kFailureStatus);
}

}  // namespace engine::channel

/* bench list                      names the scenarios
 * bench server|client SCENARIO    plays one end over standard input and output, and toggles counting around its work
 * bench walltime                  plays both ends, and prints `name,t1,t2,...` in nanoseconds
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <valgrind/callgrind.h>

#include "channel.h"
#include "entropy.h"

enum { kRecordWords = 2048, kTimedRuns = 30 };

/* One with records counts only those, and one without counts the handshake. */
static const struct Scenario {
  const char* name;
  int bits;
  int records;
} kScenarios[] = {{"handshake_128", 128, 0}, {"handshake_256", 256, 0}, {"transfer_1mb", 128, 64}};
static const struct Scenario* const kEnd = kScenarios + (sizeof kScenarios / sizeof *kScenarios);

struct End {
  int is_server;
  int input;
  int output;
  uint64_t secret;
};

static void require(int holds, const char* what) {
  if (holds) return;
  fputs("bench: cannot ", stderr);
  fputs(what, stderr);
  fputc('\n', stderr);
  exit(1);
}

static void send_all(const struct End* end, const void* data, size_t size) {
  require(write(end->output, data, size) == (ssize_t)size, "write to the peer");
}

static void receive_all(const struct End* end, void* data, size_t size) {
  for (size_t done = 0; done < size;) {
    const ssize_t more = read(end->input, (char*)data + done, size - done);
    require(more > 0, "read from the peer");
    done += more;
  }
}

static void toggle_if(int is_counted) {
  if (is_counted) CALLGRIND_TOGGLE_COLLECT;
}

static uint64_t shake_hands(const struct End* end, const struct Scenario* scenario) {
  const int is_counted = scenario->records == 0;
  toggle_if(is_counted);
  uint64_t share = public_share(end->secret);
  toggle_if(is_counted);
  send_all(end, &share, sizeof share);
  receive_all(end, &share, sizeof share);
  toggle_if(is_counted);
  const uint64_t key = agree_on_key(end->secret, share, scenario->bits);
  toggle_if(is_counted);
  return key;
}

static void play(const struct End* end, const struct Scenario* scenario) {
  uint64_t key = shake_hands(end, scenario);
  for (int i = 0; i < scenario->records; i++) {
    uint64_t record[kRecordWords] = {0};
    if (!end->is_server) receive_all(end, record, sizeof record);
    CALLGRIND_TOGGLE_COLLECT;
    key = apply_keystream(key, record, kRecordWords);
    CALLGRIND_TOGGLE_COLLECT;
    if (end->is_server) send_all(end, record, sizeof record);
    require(end->is_server || record[kRecordWords - 1] == 0, "open a record");
  }
}

static long long nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (now.tv_sec * 1000000000LL) + now.tv_nsec;
}

static void print_wall_times(const struct Scenario* scenario) {
  int sockets[2];
  require(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) == 0, "connect the two ends");
  const pid_t server = fork();
  require(server >= 0, "start the server");
  const struct End end = {server == 0, sockets[server == 0], sockets[server == 0], jitter_seed()};
  close(sockets[server != 0]);
  if (end.is_server) {
    for (int run = 0; run <= kTimedRuns; run++) play(&end, scenario);
    _exit(0);
  }
  play(&end, scenario); /* Warms up. */
  fputs(scenario->name, stdout);
  for (int run = 0; run < kTimedRuns; run++) {
    const long long start = nanoseconds();
    play(&end, scenario);
    printf(",%lld", nanoseconds() - start);
  }
  putchar('\n');
  close(end.input);
  waitpid(server, NULL, 0);
}

int main(int argc, char** argv) {
  const int lists = argc == 2 && strcmp(argv[1], "list") == 0;
  const int times = argc == 2 && strcmp(argv[1], "walltime") == 0;
  for (const struct Scenario* scenario = kScenarios; scenario != kEnd; scenario++) {
    if (lists) puts(scenario->name);
    if (times) print_wall_times(scenario);
    if (argc != 3 || strcmp(argv[2], scenario->name) != 0) continue;
    const struct End end = {strcmp(argv[1], "server") == 0, STDIN_FILENO, STDOUT_FILENO, jitter_seed()};
    play(&end, scenario);
    return 0;
  }
  require(lists || times, "run without: list, walltime, or server|client SCENARIO");
  return 0;
}

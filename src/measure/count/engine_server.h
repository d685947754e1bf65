#pragma once

#include <sys/types.h>

#include <deque>
#include <exception>
#include <list>
#include <set>
#include <thread>

#include "measure/count/code_catalog.h"
#include "measure/count/collector.h"
#include "sys/files.h"

namespace whyslow::measure {

// Answers the engine in every measured process, on a thread of its own, and passes their counts on.
// See engine/protocol/protocol.h. The catalog and the collector are that thread's until finish() returns.
class EngineServer {
 public:
  // A process that ended without its last report.
  struct Loss {
    pid_t pid;
    std::string program;
    bool during_exec;
  };

  struct Outcome {
    bool any_started = false;
    std::vector<Loss> losses;
    std::optional<protocol::BadInstruction> undecodable;
    std::string failure;  // In the engine's words.
  };

  EngineServer(const sys::Path& socket, CodeCatalog& catalog, Collector& collector);
  EngineServer(const EngineServer&) = delete;
  EngineServer& operator=(const EngineServer&) = delete;
  ~EngineServer();

  // Call once the processes have ended. Rethrows what went wrong on the thread.
  Outcome finish();

 private:
  struct Connection {
    sys::Fd socket;
    pid_t pid = 0;
    std::string program = "a child process";
    bool replacing = false;
    bool finished = false;
    // Held until the report is complete, so that the process can exit and give up its memory first.
    std::deque<std::pair<protocol::Message, std::string>> report;
  };

  void serve();
  bool serve_ready(bool wait);
  bool receive(Connection& connection);
  void handle(Connection& connection, protocol::Message message);
  void collect(Connection& connection);
  void send_table(const Connection& connection);
  void stop();

  CodeCatalog& catalog_;
  Collector& collector_;
  sys::Fd listener_;
  sys::Pipe stop_signal_;
  bool stopping_ = false;
  std::list<Connection> connections_;
  std::set<pid_t> signalled_;  // By one of the measured processes; 0 stands for any group.
  std::string payload_;
  Outcome outcome_;
  std::exception_ptr error_;
  std::thread thread_;
};

}  // namespace whyslow::measure

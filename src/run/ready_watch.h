#pragma once

#include "config/readiness.h"
#include "sys/files.h"

namespace whyslow::run {

// Looks for a server's sign of readiness from outside, so that the server does no work for it.
// It is made before the server starts, since a sign that is already there is not the server's.
class ReadyWatch {
 public:
  // Throws if something else holds the port.
  ReadyWatch(const std::string& sign, const sys::Path& cwd, sys::Path log);

  bool seen() const;
  // For when it never comes.
  std::string advice() const;

 private:
  std::string file_stamp() const;

  config::Readiness sign_;
  sys::Path file_;
  std::string old_stamp_;
};

}  // namespace whyslow::run

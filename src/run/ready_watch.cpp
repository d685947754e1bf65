#include "run/ready_watch.h"

#include <fmt/core.h>
#include <re2/re2.h>
#include <sys/stat.h>

#include "base/error.h"
#include "sys/interrupt.h"
#include "sys/ports.h"

namespace whyslow::run {

using Sign = config::Readiness::Kind;

ReadyWatch::ReadyWatch(const std::string& sign, const sys::Path& cwd, sys::Path log)
    : sign_(config::parse_readiness(sign)), file_(sign_.kind == Sign::kFile ? cwd / sign_.target : std::move(log)) {
  if (sign_.port != 0 && seen()) {
    throw measurement_error(fmt::format("something else is listening on {} already", sign),
                            "Use {port}, which is always free, or stop that program.");
  }
  if (sign_.kind != Sign::kFile) return;
  old_stamp_ = file_stamp();
  // File times move in ticks of up to 10 ms, and the new file's must differ from the old one's.
  if (!old_stamp_.empty()) sys::sleep_for(sys::Seconds(0.011));
}

std::string ReadyWatch::file_stamp() const {
  struct stat status{};
  if (::lstat(file_.c_str(), &status) != 0) return {};
  return fmt::format("{} {}.{}", status.st_ino, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

bool ReadyWatch::seen() const {
  if (sign_.kind == Sign::kLog) return RE2::PartialMatch(sys::read_file(file_), "(?m)" + sign_.target);
  if (sign_.kind != Sign::kFile)
    return sys::is_listening(sign_.kind == Sign::kTcp ? sys::Transport::kTcp : sys::Transport::kUdp, sign_.port);
  const std::string stamp = file_stamp();
  return !stamp.empty() && stamp != old_stamp_;
}

std::string ReadyWatch::advice() const {
  if (sign_.kind == Sign::kLog) return "Check the pattern, and that the server flushes its output.";
  if (sign_.kind == Sign::kFile)
    return fmt::format("Check that it writes {} each time that it starts.", file_.string());
  return "Check that it is given the port, and the protocol.";
}

}  // namespace whyslow::run

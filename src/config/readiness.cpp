#include "config/readiness.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "base/enum_names.h"
#include "base/error.h"
#include "base/numbers.h"
#include "base/text.h"

namespace whyslow::config {

Readiness parse_readiness(std::string_view text) {
  const size_t colon = std::min(text.find(':'), text.size());
  const auto kind = parse_enum<Readiness::Kind>(text.substr(0, colon));
  if (!kind || colon + 1 >= text.size()) {
    throw input_error(fmt::format("`{}` is no sign of readiness", text),
                      "Write tcp:PORT, udp:PORT, log:REGEX or file:PATH.");
  }
  Readiness ready{*kind, std::string(text.substr(colon + 1))};
  if (ready.kind == Readiness::Kind::kLog) {
    const RE2 pattern(ready.target, RE2::Quiet);
    if (pattern.ok()) return ready;
    throw input_error(fmt::format("`{}` is not a regular expression: {}", ready.target, pattern.error()),
                      "Put a backslash before punctuation that is meant as itself.");
  }
  if (ready.kind == Readiness::Kind::kFile) return ready;
  ready.port = parse_number<uint16_t>(ready.target).value_or(0);
  if (ready.port != 0) return ready;
  throw input_error(fmt::format("`{}` is not a port", ready.target), "Give {port}, or a number from 1 to 65535.");
}

int parse_stop_signal(std::string_view text) {
  if (text == "none") return 0;
  std::string name = in_upper_case(text);
  if (name.starts_with("SIG")) name.erase(0, 3);
  for (const int signal : {SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGKILL}) {
    if (name == ::sigabbrev_np(signal) || name == std::to_string(signal)) return signal;
  }
  throw input_error(fmt::format("`{}` is no signal to stop a server with", text),
                    "Choose from: TERM, INT, HUP, QUIT, USR1, USR2, ALRM, KILL; or none, if it ends by itself.");
}

}  // namespace whyslow::config

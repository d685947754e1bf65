#pragma once

#include <stdexcept>
#include <string>
#include <utility>

#include "base/enum_names.h"

namespace whyslow {

// What code may branch on, in place of the message. The JSON carries these names.
BOOST_DEFINE_ENUM_CLASS(ErrorCode, kBadInput, kNotMeasured, kBuildFailed, kScopeNotReached, kDiskFull)

// A failure that the user can act on. what() is the cause.
class Error : public std::runtime_error {
 public:
  // `detail` is quoted material, such as the end of a log.
  Error(ErrorCode code, const std::string& cause, std::string remedy, std::string detail = {})
      : std::runtime_error(cause), code_(code), remedy_(std::move(remedy)), detail_(std::move(detail)) {}

  ErrorCode code() const { return code_; }
  const std::string& remedy() const { return remedy_; }
  const std::string& detail() const { return detail_; }

 private:
  ErrorCode code_;
  std::string remedy_;
  std::string detail_;
};

// Bad usage or input: exit status 2.
inline Error input_error(const std::string& cause, std::string remedy, std::string detail = {}) {
  return {ErrorCode::kBadInput, cause, std::move(remedy), std::move(detail)};
}

// Could not measure: exit status 3, as for every other code.
inline Error measurement_error(const std::string& cause, std::string remedy, std::string detail = {}) {
  return {ErrorCode::kNotMeasured, cause, std::move(remedy), std::move(detail)};
}

}  // namespace whyslow

#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "base/warning.h"
#include "diff/detail/detail.h"
#include "formats/firefox/firefox.h"
#include "profile/profile.h"
#include "results/results.h"

namespace whyslow::results {

// Takes each profile off the hands of whoever measured it, so that a large suite never holds them all. It is safe to
// call from several threads. The answer is the name for a Result to know the profile by, or empty if none is kept.
class ProfileSink {
 public:
  virtual ~ProfileSink() = default;

  virtual std::string add_profile(std::string_view benchmark, std::string_view side,
                                  const profile::Profile& profile) const = 0;
  // What had to be thinned is added to the warnings.
  virtual std::string add_firefox_profile(std::string_view benchmark, std::span<const formats::Track> tracks,
                                          Warnings& warnings) const = 0;
  // `make` is called only if a page is to show that result.
  virtual void add_detail(const Result& result, const std::function<diff::Detail()>& make) const = 0;
};

}  // namespace whyslow::results

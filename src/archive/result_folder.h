#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/warning.h"
#include "results/profile_sink.h"
#include "results/results.h"
#include "sys/files.h"

namespace whyslow::archive {

// What is to be made of a run's results. By default, nothing.
struct Saving {
  sys::Path folder;
  bool with_report_file = true;  // Whether the folder gets report.html.
  bool returns_page = false;     // The HTML report is costly to make.
};

struct Report {
  results::Results results;
  std::string page;  // If it was asked for.
};

// What --out DIR saves: results.json, the profiles that it names, report.html, and the source lines that the page
// quotes. Files are gathered aside and moved in at the end, so a run that is interrupted leaves the folder as it was.
class ResultFolder : public results::ProfileSink {
 public:
  static constexpr const char* kIndex = "results.json";
  static constexpr const char* kPage = "report.html";

  explicit ResultFolder(const Saving& saving);

  bool keeps_profiles() const { return staging_.has_value(); }

  std::string add_profile(std::string_view benchmark, std::string_view side,
                          const profile::Profile& profile) const override;
  std::string add_firefox_profile(std::string_view benchmark, std::span<const formats::Track> tracks,
                                  Warnings& warnings) const override;
  void add_detail(const results::Result& result, const std::function<diff::Detail()>& make) const override;
  // From another such folder, under the same name.
  void copy_profile(const sys::Path& file) const;
  // Call while the sources are still as they were measured. `origins` are the folders that the results were merged
  // from.
  Report finish(results::Results results, const std::vector<std::string>& origins = {}) const;

 private:
  sys::Path detail_file(const results::Result& result) const;
  // Also keeps the source that it quotes.
  std::string pack(const diff::Detail& detail) const;
  std::string make_pages(const results::Results& results, const std::vector<std::string>& origins) const;
  void move_in(const results::Results& results, const std::vector<std::filesystem::directory_entry>& profiles) const;

  mutable std::mutex mutex_;
  sys::Path path_;
  bool save_page_;
  bool returns_page_;
  std::optional<sys::TemporaryFolder> staging_;
};

}  // namespace whyslow::archive

#include "archive/result_folder.h"

#include <fmt/core.h>
#include <sys/file.h>

#include <cctype>
#include <mutex>

#include "archive/pages.h"
#include "base/hash.h"
#include "formats/native/native.h"
#include "formats/read.h"
#include "report/html/page.h"
#include "report/results_report.h"

namespace whyslow::archive {
namespace {

constexpr const char* kSourcesFolder = "sources";

// A source file is saved under the hash of its lines, so the versions of both sides and of all shards can lie together.
std::string source_name(const diff::LineHashes& stamp) {
  uint64_t hash = stable_hash("");
  for (const uint32_t line : stamp) hash = stable_hash(fmt::format("{},", line), hash);
  return fmt::format("{:016x}.txt", hash);
}

// Only text that the profile's own hashes vouch for, so a folder from someone else cannot name a file of ours.
std::optional<std::string> vouched_source(const diff::SourceFile& file, const std::vector<std::string>& origins) {
  if (file.stamp() == nullptr) return std::nullopt;
  for (const std::string& origin : origins) {
    auto text = diff::read_source(sys::Path(origin) / kSourcesFolder / source_name(*file.stamp()));
    if (text && diff::hash_lines(*text) == *file.stamp()) return text;
  }
  return diff::find_source(file.profile, file.file);
}

void move_files(const sys::Path& from, const sys::Path& to) {
  const std::vector files(std::filesystem::directory_iterator(from), {});
  sys::make_folders(to);
  for (const auto& file : files) std::filesystem::rename(file, to / file.path().filename());
}

// A name that had to be altered gets a hash, so that two benchmarks never share a file.
std::string file_stem(std::string_view benchmark) {
  constexpr size_t kLongest = 80;
  std::string stem(benchmark.substr(0, kLongest));
  for (char& letter : stem) {
    if (std::isalnum(letter & 0xff) == 0 && letter != '_' && (letter != '-' || &letter == stem.data())) letter = '_';
  }
  return stem == benchmark ? stem : fmt::format("{}-{:08x}", stem, stable_hash(benchmark) >> 32);
}

}  // namespace

ResultFolder::ResultFolder(const Saving& saving)
    : path_(saving.folder), save_page_(saving.with_report_file && !path_.empty()), returns_page_(saving.returns_page) {
  if (path_.empty() && returns_page_) staging_.emplace();
  if (path_.empty()) return;
  sys::make_folders(path_);
  sys::check_writable(path_ / kIndex);
  staging_.emplace(path_);
}

std::string ResultFolder::add_profile(std::string_view benchmark, std::string_view side,
                                      const profile::Profile& profile) const {
  if (!staging_) return {};
  const std::string name = fmt::format("{}.{}.profile", file_stem(benchmark), side);
  sys::write_file(staging_->path() / name, formats::write_native(profile));
  return "profiles/" + name;
}

std::string ResultFolder::add_firefox_profile(std::string_view benchmark, std::span<const formats::Track> tracks,
                                              std::vector<std::string>& warnings) const {
  if (!staging_) return {};
  const std::string name = file_stem(benchmark) + ".firefox.json.gz";
  const formats::FirefoxExport exported = formats::write_firefox(tracks, {.gzip = true});
  sys::write_file(staging_->path() / name, exported.bytes);
  warnings.insert(warnings.end(), exported.notes.begin(), exported.notes.end());
  return "profiles/" + name;
}

void ResultFolder::copy_profile(const sys::Path& file) const {
  std::filesystem::copy_file(file, staging_->path() / file.filename(),
                             std::filesystem::copy_options::overwrite_existing);
}

std::string ResultFolder::make_pages(const results::Results& results, const std::vector<std::string>& origins) const {
  const sys::Path sources = staging_->path() / kSourcesFolder;
  sys::make_folders(sources);
  std::mutex mutex;
  const auto read = [&](const std::string& name) {
    return formats::read_file(staging_->path() / sys::Path(name).filename()).profile;
  };
  const std::vector<std::string> details = details_of(results, read, [&](const diff::SourceFile& file) {
    auto text = vouched_source(file, origins);
    if (!text || !save_page_) return text;
    const sys::Path saved = sources / source_name(*file.stamp());
    const std::scoped_lock lock(mutex);
    if (!std::filesystem::exists(saved)) sys::write_file(saved, *text);
    return text;
  });
  if (save_page_)
    sys::write_file(staging_->path() / kPage, report::render_html(results, details, report::PageKind::kSuiteInFolder));
  return returns_page_ ? report::render_html(results, details, report::PageKind::kSuite) : "";
}

Report ResultFolder::finish(results::Results results, const std::vector<std::string>& origins) const {
  if (!staging_) return {std::move(results)};
  const std::vector profiles(std::filesystem::directory_iterator(staging_->path()), {});
  std::string page = save_page_ || returns_page_ ? make_pages(results, origins) : "";
  if (!path_.empty()) move_in(results, profiles);
  return {std::move(results), std::move(page)};
}

void ResultFolder::move_in(const results::Results& results,
                           const std::vector<std::filesystem::directory_entry>& profiles) const {
  namespace fs = std::filesystem;
  sys::write_file(staging_->path() / kIndex, report::render_json(results));
  // Two runs that end at once take turns. The index goes first and comes back last, so it never names another run's
  // files.
  const sys::Fd folder = sys::open_for_reading(path_);
  ::flock(folder.get(), LOCK_EX);
  fs::remove(path_ / kIndex);
  sys::make_folders(path_ / "profiles");
  for (const auto& profile : profiles) fs::rename(profile, path_ / "profiles" / profile.path().filename());
  if (save_page_) {
    move_files(staging_->path() / kSourcesFolder, path_ / kSourcesFolder);
    fs::rename(staging_->path() / kPage, path_ / kPage);
  }
  fs::rename(staging_->path() / kIndex, path_ / kIndex);
}

}  // namespace whyslow::archive

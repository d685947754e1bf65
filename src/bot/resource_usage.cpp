#include "bot/resource_usage.h"

#include <fmt/core.h>
#include <fts.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <map>
#include <memory>
#include <vector>

#include "base/numbers.h"
#include "base/text.h"
#include "sys/kernel_files.h"

namespace whyslow::bot {
namespace {

uint64_t status_field(std::string_view status, std::string_view name) {
  const size_t at = status.find(fmt::format("\n{}:", name));
  if (at == std::string_view::npos) return 0;
  const std::string_view rest = trim(status.substr(at + name.size() + 2));
  return parse_number<uint64_t>(rest.substr(0, rest.find_first_of(" \n"))).value_or(0);
}

// A process whose first thread has ended shows its memory only in the others.
std::string status_with_memory(const sys::Path& process) {
  std::string status = sys::read_if_readable(process / "status");
  std::error_code error;
  if (contains(status, "\nRssAnon:") || status_field(status, "Threads") <= 1) return status;
  for (std::filesystem::directory_iterator task(process / "task", error), end; !error && task != end;
       task.increment(error)) {
    if (std::string own = sys::read_if_readable(task->path() / "status"); contains(own, "\nRssAnon:")) return own;
  }
  return status;
}

}  // namespace

Usage usage_below(pid_t ancestor) {
  std::multimap<uint64_t, std::pair<uint64_t, Usage>> by_parent;
  std::error_code error;
  for (std::filesystem::directory_iterator entry("/proc", error), end; !error && entry != end; entry.increment(error)) {
    const auto process = parse_number<uint64_t>(entry->path().filename().string());
    if (!process) continue;
    const std::string status = status_with_memory(entry->path());
    const uint64_t kibibytes =
        status_field(status, "RssAnon") + status_field(status, "RssShmem") + status_field(status, "VmSwap");
    by_parent.insert({status_field(status, "PPid"), {*process, {kibibytes * 1024, status_field(status, "Threads")}}});
  }
  Usage total;
  for (std::vector<uint64_t> pending{static_cast<uint64_t>(ancestor)}; !pending.empty();) {
    const auto [first, last] = by_parent.equal_range(pending.back());
    pending.pop_back();
    for (auto child = first; child != last; ++child) {
      pending.push_back(child->second.first);
      total.memory += child->second.second.memory;
      total.threads += child->second.second.threads;
    }
    by_parent.erase(first, last);
  }
  return total;
}

uint64_t size_on_disk(const sys::Path& folder, uint64_t enough) {
  constexpr uint64_t kLeastOfAFile = 512;  // Empty files run out too.
  std::string root = folder;
  const std::array<char*, 2> roots{root.data(), nullptr};
  const std::unique_ptr<FTS, decltype(&fts_close)> walk(::fts_open(roots.data(), FTS_PHYSICAL | FTS_NOCHDIR, nullptr),
                                                        fts_close);
  uint64_t size = 0;
  for (const FTSENT* entry = nullptr; walk && size <= enough && (entry = ::fts_read(walk.get())) != nullptr;) {
    // What is hidden from the count could be of any size.
    const bool failed = entry->fts_info == FTS_DNR || entry->fts_info == FTS_NS || entry->fts_info == FTS_ERR;
    if (failed && entry->fts_errno != ENOENT && entry->fts_errno != ENOTDIR) return UINT64_MAX;
    if (failed || entry->fts_info == FTS_DP) continue;
    const uint64_t share = 512 * static_cast<uint64_t>(entry->fts_statp->st_blocks) /
                           (entry->fts_info == FTS_F ? std::max<uint64_t>(entry->fts_statp->st_nlink, 1) : 1);
    size += std::max(kLeastOfAFile, share);
  }
  return size;
}

}  // namespace whyslow::bot

#include "store/lines.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/commit_id.h"
#include "base/encodings.h"
#include "base/json_depth.h"
#include "base/text.h"
#include "store/encoding.h"
#include "store/store.h"
#include "sys/compression.h"
#include "sys/interrupt.h"

namespace whyslow::store {
namespace {

using nlohmann::json;

// It rises when a reader of the last version would misread a line.
constexpr int kLineFormat = 1;

json exact_number(double value) {
  constexpr double kLargestExact = 9e15;
  return value == std::floor(value) && std::abs(value) < kLargestExact ? json(static_cast<int64_t>(value))
                                                                       : json(value);
}

json line_of(Store& store, const std::vector<results::Series>& all, const results::TrackedRun& run) {
  const results::Commit& commit = *run.commit;
  json values = json::array();
  const results::Machine* same = nullptr;  // Series of one machine share it, which spares comparing the facts.
  for (const results::Series& series : all) {
    if (series.machine.get() != same && *series.machine != run.machine) continue;
    same = series.machine.get();
    const auto& [benchmark, role, event, unit] = series.metric;
    if (const auto value = store.value(series, commit))
      values.push_back(json::array({benchmark, role, event, unit, exact_number(*value)}));
  }
  return {{"format", kLineFormat},
          {"project", store.project()},
          {"commit", commit.hash},
          {"parent", commit.parent},
          {"place", commit.place},
          {"mainline", commit.mainline},
          {"time", commit.time},
          {"subject", commit.subject},
          {"author", commit.author},
          {"machine", run.machine.facts},
          {"measured_at", run.measured_at},
          {"selections", run.selections},
          {"failures", failures_as_json(run.failures)},
          {"values", std::move(values)}};
}

struct BadLine {
  std::string cause;
};

const json& field(const json& line, const char* key, bool (json::*is_right)() const, std::string_view expected) {
  const auto found = line.find(key);
  if (found == line.end() || !((*found).*is_right)()) throw BadLine{fmt::format("`{}` should be {}", key, expected)};
  return *found;
}

std::string text_field(const json& line, const char* key) { return field(line, key, &json::is_string, "a string"); }

int64_t number_field(const json& line, const char* key, int64_t least) {
  constexpr double kLargest = 1e15;
  const json& number = field(line, key, &json::is_number_integer, "a whole number");
  if (number.get<double>() > kLargest || number.get<int64_t>() < least)
    throw BadLine{fmt::format("`{}` is out of range", key)};
  return number;
}

std::string hash_field(const json& line, const char* key, bool may_be_empty) {
  std::string hash = text_field(line, key);
  if (is_commit_id(hash) || (may_be_empty && hash.empty())) return hash;
  throw BadLine{fmt::format("`{}` should be a whole commit hash", key)};
}

Values values_field(const json& line) {
  Values values;
  for (const json& entry : field(line, "values", &json::is_array, "a list")) {
    if (!entry.is_array() || entry.size() != 5 || !entry[4].is_number() || entry[4].get<double>() < 0 ||
        entry[4].get<double>() > 1e30 || !std::all_of(entry.begin(), entry.end() - 1, std::mem_fn(&json::is_string))) {
      throw BadLine{"each of `values` should be [benchmark, role, event, unit, number from 0 up]"};
    }
    values.insert_or_assign(values.end(), {entry[0], entry[1], entry[2], entry[3]}, entry[4]);
  }
  return values;
}

bool merge_line(Database& database, std::string_view text) {
  if (is_too_deep_json(text)) throw BadLine{fmt::format("it is nested more than {} deep", kDeepestJson)};
  const json line = json::parse(text, nullptr, false);
  if (!line.is_object()) throw BadLine{"it is not a JSON object, or was cut short"};
  if (const int64_t format = number_field(line, "format", 1); format != kLineFormat)
    throw BadLine{fmt::format("it has format {}, from a newer whyslow; this one reads format {}", format, kLineFormat)};
  results::TrackedRun run{
      .commit = std::make_shared<const results::Commit>(
          results::Commit{hash_field(line, "commit", false), hash_field(line, "parent", true),
                          number_field(line, "place", 1), field(line, "mainline", &json::is_boolean, "true or false"),
                          number_field(line, "time", 0), text_field(line, "subject"), text_field(line, "author")}),
      .measured_at = number_field(line, "measured_at", 0)};
  try {
    field(line, "machine", &json::is_object, "an object").get_to(run.machine.facts);
    field(line, "selections", &json::is_array, "a list").get_to(run.selections);
    run.failures = failures_from_json(field(line, "failures", &json::is_array, "a list"));
  } catch (const json::exception&) {
    throw BadLine{"`machine`, `selections` or `failures` holds something of the wrong kind"};
  }
  return Store(database, text_field(line, "project")).add(run, values_field(line));
}

// Unset at the end. It is valid until the stream is used again.
std::optional<std::string_view> next_line(sys::ByteStream& input) {
  constexpr size_t kLongest = size_t{64} << 20U;
  for (size_t wanted = 1;;) {
    const std::string_view ahead = input.peek(wanted);
    const size_t end = ahead.find('\n');
    if (ahead.empty()) return std::nullopt;
    if (end != std::string_view::npos || ahead.size() < wanted) {
      input.skip(std::min(end, ahead.size() - 1) + 1);
      return ahead.substr(0, end);
    }
    if (ahead.size() > kLongest) throw BadLine{"it is longer than 64 MiB"};
    wanted = 2 * ahead.size();
  }
}

// Each commit touches one page of every series, and they should all stay at hand.
constexpr const char* kLargeCache = "PRAGMA cache_size = -65536";

}  // namespace

size_t export_lines(Database& database, const std::function<void(std::string_view)>& write) {
  database.run_script(kLargeCache);
  const Transaction snapshot(database, Transaction::Kind::kRead);
  size_t lines = 0;
  for (const std::string& project : projects_in(database)) {
    Store store(database, project);
    const std::vector<results::Series> series = store.series();
    std::vector<results::CommitRef> commits = store.commits({.most = 0});
    std::ranges::copy(store.commits_off_mainline(), std::back_inserter(commits));
    std::ranges::sort(commits, {},
                      [](const results::CommitRef& commit) { return std::tie(commit->place, commit->hash); });
    for (const results::CommitRef& commit : commits) {
      sys::throw_if_interrupted();
      std::vector<results::TrackedRun> runs = store.runs(commit);
      std::ranges::sort(runs, {}, [](const results::TrackedRun& run) -> const auto& { return run.machine.facts; });
      for (const results::TrackedRun& run : runs) write(encode(line_of(store, series, run)) + "\n");
      lines += runs.size();
    }
  }
  return lines;
}

Merged merge_lines(Database& database, sys::ByteStream input) {
  input = sys::decompress(std::move(input));
  database.run_script(kLargeCache);
  Transaction transaction(database);
  Merged merged;
  size_t number = 1;
  try {
    for (std::optional<std::string_view> line; (line = next_line(input)); ++number) {
      sys::throw_if_interrupted();
      line = without_byte_order_mark(*line);
      if (trim(*line).empty()) continue;
      ++merged.lines;
      if (merge_line(database, *line)) ++merged.new_lines;
    }
  } catch (const BadLine& bad) {
    throw input_error(fmt::format("{}:{}: {}", input.name(), number, bad.cause),
                      "Nothing was merged from it. Mend or remove the line, or write the file again with "
                      "`whyslow history --export FILE`.");
  }
  transaction.commit();
  return merged;
}

}  // namespace whyslow::store

#include "verdict/acceptance.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>

#include "base/hash.h"
#include "base/text.h"

namespace whyslow::verdict {
namespace {

uint32_t key_of_rise(const results::Judgement& benchmark, const std::string& event) {
  const uint64_t hash = stable_hash(benchmark.benchmark + '\0' + benchmark.role + '\0' + event);
  return static_cast<uint32_t>(hash ^ (hash >> 32U));
}

// A benchmark that is accepted as slower must not be free to take more memory as well.
bool gates_beside_basis(const results::Result& result) {
  if (result.verdict != results::Verdict::kRegressed || !result.limit) return false;
  return result.limit->origin == results::LimitOrigin::kWritten || (!result.timing && !result.supporting);
}

}  // namespace

Regressions::Regressions(const results::Results& results) {
  results::ResultsByTitle by_title = results::by_title(results.results);
  for (const results::Judgement& benchmark : results.benchmarks) {
    if (benchmark.verdict != results::Verdict::kRegressed) continue;
    Rise basis{.key = key_of_rise(benchmark, benchmark.basis), .gates = true};
    for (const results::Result* result : by_title[benchmark.title()]) {
      if (!result->base || !result->candidate) continue;
      Rise rise{.key = key_of_rise(benchmark, result->event), .base = static_cast<double>(*result->base)};
      rise.least = rise.most = static_cast<double>(*result->candidate) - rise.base;
      if (result->timing && result->timing->change && result->timing->is_bounded()) {
        rise.least = result->timing->change->low * rise.base;
        rise.most = result->timing->change->high * rise.base;
      }
      rise.allowance = result->limit ? result->limit->allowance(rise.base) : 0;
      rise.gates = result->event == benchmark.basis || gates_beside_basis(*result);
      if (result->event == benchmark.basis) {
        basis = rise;
      } else if (rise.gates || (result->limit && rise.most > 0)) {
        rises_.push_back(rise);
      }
    }
    rises_.push_back(basis);
  }
  std::ranges::stable_partition(rises_, &Rise::gates);
}

bool Regressions::covers(const Regressions& later) const {
  constexpr double kLeeway = 0.1;
  std::map<uint32_t, const Rise*> accepted;
  for (const Rise& rise : rises_) accepted.emplace(rise.key, &rise);
  return std::ranges::all_of(later.rises_, [&](const Rise& rise) {
    if (!rise.gates) return true;
    const auto found = accepted.find(rise.key);
    if (found == accepted.end()) return false;
    // On another base, the same edit costs either the same amount or the same share.
    const Rise& own = *found->second;
    const double size = std::max({0.0, own.most, own.base > 0 ? own.most * rise.base / own.base : 0});
    return rise.least <= size + std::max(rise.allowance, kLeeway * size);
  });
}

std::string Regressions::text() const {
  std::string text;
  for (const Rise& rise : rises_) {
    text += fmt::format("{:x}:{}:{}", rise.key, rise.base, rise.most);
    text += rise.gates ? fmt::format(":{}:{},", rise.least, rise.allowance) : ",";
  }
  return text;
}

std::string Regressions::brief_text(size_t most_bytes) const {
  std::string text;
  for (const Rise& rise : rises_) {
    const std::string entry = fmt::format("{:x}:{:.3g}:{:.3g},", rise.key, rise.base, rise.most);
    if (text.size() + entry.size() > most_bytes) break;
    text += entry;
  }
  return text;
}

Regressions Regressions::parse(std::string_view text) {
  static const RE2 kBrief(R"(([0-9a-f]{1,8}):([-+.e\d]+):([-+.e\d]+)(:.*)?)");
  static const RE2 kRest(R"(:([-+.e\d]+):([-+.e\d]+))");
  Regressions parsed;
  for (const std::string_view entry : split(text, ',')) {
    Rise rise;
    std::string rest;
    if (!RE2::FullMatch({entry.data(), entry.size()}, kBrief, RE2::Hex(&rise.key), &rise.base, &rise.most, &rest))
      continue;
    rise.gates = RE2::FullMatch(rest, kRest, &rise.least, &rise.allowance);
    parsed.rises_.push_back(rise);
  }
  return parsed;
}

}  // namespace whyslow::verdict

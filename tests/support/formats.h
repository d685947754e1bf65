#pragma once

#include <fmt/format.h>

#include <map>
#include <random>
#include <string>

#include "base/enum_names.h"
#include "base/error.h"
#include "base/text.h"
#include "base/warning.h"
#include "formats/read.h"
#include "profile/builder.h"

// For this folder's unit tests only.
namespace whyslow::formats {

// Why the file is refused; empty if it is read.
inline std::string refusal(std::string_view bytes) {
  try {
    read_bytes(bytes, "in");
    return "";
  } catch (const Error& error) {
    return error.what();
  }
}

inline profile::Profile parsed(std::string_view bytes) { return read_bytes(bytes, "in").profile; }

inline std::vector<int64_t> totals(const profile::Profile& p) { return {p.totals.begin(), p.totals.end()}; }

// "main;parse@src/json.c 10" for each stack with cost in the default event.
inline std::vector<std::string> rows(const profile::Profile& p) {
  std::map<profile::StackId, int64_t> costs;
  for (size_t row = 0; row < p.samples.size(); ++row)
    costs[p.samples.keys[row].stack] += p.samples[p.default_event][row];
  std::vector<std::string> texts;
  for (const auto& [leaf, cost] : costs) {
    std::string text = fmt::format(" {}", cost);
    for (auto id = leaf; id; id = p.stacks[id].parent) {
      const profile::Function& f = p.functions[p.stacks[id].function];
      text = fmt::format("{}{}{}{}{}", p.stacks[id].parent ? ";" : "", p.text(f.name), f.file ? "@" : "",
                         p.text(f.file), text);
    }
    if (cost != 0) texts.push_back(text);
  }
  return texts;
}

// "parse src/json.c:7 10", or "peek a.h:2 < parse src/json.c:7 10" in inlined code.
inline std::vector<std::string> lines(const profile::Profile& p) {
  std::vector<std::string> texts;
  for (size_t row = 0; row < p.lines.size(); ++row) {
    std::string text;
    for (auto id = p.lines.keys[row]; id; id = p.locations[id].inlined_into) {
      const profile::Location& at = p.locations[id];
      text += fmt::format("{}{} {}:{} ", text.empty() ? "" : "< ", p.name(at.function), p.text(at.file), at.line);
    }
    texts.push_back(text + std::to_string(p.lines[p.default_event][row]));
  }
  return texts;
}

// "main>parse x3 10".
inline std::vector<std::string> edges(const profile::Profile& p) {
  std::vector<std::string> texts;
  texts.reserve(p.edges.size());
  for (size_t row = 0; row < p.edges.size(); ++row) {
    texts.push_back(fmt::format("{}>{} x{} {}", p.name(p.edges.keys[row].caller), p.name(p.edges.keys[row].callee),
                                p.edge_calls[row], p.edges[p.default_event][row]));
  }
  return texts;
}

inline std::vector<std::string_view> symbols(const profile::Profile& p) {
  std::vector<std::string_view> texts;
  for (const auto& function : p.functions) texts.push_back(p.text(function.symbol));
  return texts;
}

// Uses every field of the model.
inline profile::Profile random_profile(uint32_t seed) {
  using namespace profile;
  std::mt19937_64 random(seed);
  const auto below = [&random](size_t limit) { return static_cast<uint32_t>(random() % limit); };
  const auto any = [&]<class IdType>(const auto& table, IdType) { return IdType(below(table.size())); };
  const auto maybe = [&](const auto& table, auto id) { return table.empty() || below(3) == 0 ? id : any(table, id); };
  Builder builder;
  const Profile& built = builder.peek();
  const auto word = [&](const char* stem) { return builder.string(stem + std::to_string(below(12))); };
  const auto maybe_word = [&](const char* stem) { return below(3) == 0 ? StringId() : word(stem); };
  const auto costs = [&] {
    std::vector<int64_t> values(built.events.size());
    for (int64_t& value : values) value = static_cast<int64_t>(random() >> (12 + below(52))) - 3;
    return values;
  };

  builder.traits() = {static_cast<Shape>(below(3)), below(2) == 0, below(2) == 0, below(2) == 0};
  for (uint32_t left = 1 + below(3); left > 0; --left)
    builder.event(fmt::format("e{}", left), below(2) ? "count" : "bytes");
  builder.set_default_event(any(built.events, EventId()));
  builder.add_unattributed(any(built.events, EventId()), below(100));
  for (uint32_t left = below(3); left > 0; --left)
    builder.object(fmt::format("/lib/o{}", left), below(2) ? "ab12" : "");
  for (uint32_t left = 1 + below(8); left > 0; --left) {
    builder.function({word("f"), maybe_word("s"), maybe(built.objects, ObjectId()), maybe_word("src/"), below(99),
                      below(999), random(), maybe_word("alias")});
  }
  for (uint32_t left = below(12); left > 0; --left) {
    builder.add_line(builder.location({any(built.functions, FunctionId()), maybe_word("src/"), below(99),
                                       maybe(built.locations, LocationId())}),
                     costs());
  }
  for (uint32_t left = below(4); left > 0; --left) {
    builder.labels({{builder.string("size"), {}, int64_t{below(64)} - 8}, {builder.string("thread"), word("t")}});
  }
  const bool whole = built.traits.shape == Shape::kStacks;
  const bool counted = below(2) == 0;
  for (uint32_t left = below(20); left > 0; --left) {
    const StackId parent = whole ? maybe(built.stacks, StackId()) : StackId();
    const StackId stack = builder.stack(parent, any(built.functions, FunctionId()),
                                        parent ? maybe(built.locations, LocationId()) : LocationId());
    if (counted) builder.add_calls(stack, below(1000));
    builder.add_sample({any(built.stacks, StackId()), maybe(built.label_sets, LabelSetId())}, costs());
  }
  for (uint32_t left = built.traits.shape == Shape::kGraph ? below(8) : 0; left > 0; --left) {
    builder.add_edge({any(built.functions, FunctionId()), any(built.functions, FunctionId())}, below(50), costs());
  }
  if (below(2) == 0) builder.set_metadata("command", std::string("a\0\xff", 3));
  if (below(2) == 0) builder.set_metadata("empty", "");
  if (below(2) == 0) builder.warn(WarningCode::kRounded, "careful");
  return std::move(builder).finish();
}

// Every field, as text.
inline std::string describe(const profile::Profile& p) {
  std::string text;
  const auto put = [&text](std::string_view kind, const auto&... values) {
    text += kind;
    ((text += fmt::format(" {}", values)), ...);
    text += '\n';
  };
  put("traits", static_cast<int>(p.traits.shape), p.traits.truncated, p.traits.deltas_only, p.traits.approximate,
      p.default_event.index());
  for (const auto id : p.events.ids()) {
    put("event", p.events[id].name, p.events[id].unit, p.totals[id], p.unattributed[id]);
    for (const int64_t cost : p.samples[id]) put("sample cost", cost);
    for (const int64_t cost : p.lines[id]) put("line cost", cost);
    for (const int64_t cost : p.edges[id]) put("edge cost", cost);
  }
  for (const auto& o : p.objects) put("object", p.text(o.path), p.text(o.build_id));
  for (const auto& f : p.functions) {
    put("function", p.text(f.name), p.text(f.symbol), f.object.index(), p.text(f.file), f.line, f.code_size,
        f.fingerprint, p.text(f.aliases));
  }
  for (const auto& l : p.locations) put("location", l.function.index(), p.text(l.file), l.line, l.inlined_into.index());
  for (const auto& s : p.stacks) put("stack", s.parent.index(), s.function.index(), s.call_site.index());
  for (const int64_t calls : p.stack_calls) put("stack calls", calls);
  for (const auto& set : p.label_sets) {
    put("labels");
    for (const auto& label : set) put("label", p.text(label.key), p.text(label.text), label.number);
  }
  for (const auto& key : p.samples.keys) put("sample", key.stack.index(), key.labels.index());
  for (const auto& key : p.lines.keys) put("line", key.index());
  for (const auto& key : p.edges.keys) put("edge", key.caller.index(), key.callee.index());
  for (const int64_t calls : p.edge_calls) put("edge calls", calls);
  for (const auto& [key, value] : p.metadata) put("fact", key, value);
  for (const auto& warning : p.warnings) put("warning", enum_name(warning.code), warning.text);
  return text;
}

// The first promise of the model that a profile breaks; empty if none.
inline std::string broken_invariant(const profile::Profile& p) {
  std::string broken;
  const auto require = [&broken](bool holds, const char* what) {
    if (!holds && broken.empty()) broken = what;
  };
  const auto within = [](auto id, const auto& table) { return id.index() < table.size(); };
  const auto unset_or_within = [&](auto id, const auto& table) { return !id || within(id, table); };
  const auto strings = [&](auto... ids) { return (unset_or_within(ids, p.strings) && ...); };
  require(within(p.default_event, p.events), "default event");
  for (const auto& o : p.objects) require(strings(o.path, o.build_id), "object");
  for (const auto& f : p.functions) {
    require(strings(f.name, f.symbol, f.file, f.aliases) && unset_or_within(f.object, p.objects), "function");
  }
  for (const auto id : p.locations.ids()) {
    const auto& l = p.locations[id];
    require(within(l.function, p.functions) && strings(l.file) && (!l.inlined_into || l.inlined_into < id), "location");
  }
  for (const auto id : p.stacks.ids()) {
    const auto& s = p.stacks[id];
    require(within(s.function, p.functions) && unset_or_within(s.call_site, p.locations), "stack");
    require(!s.parent || s.parent < id, "parent");
  }
  for (const auto& set : p.label_sets) {
    for (const auto& label : set) require(strings(label.key, label.text), "label");
  }
  for (const auto& key : p.samples.keys) {
    require(within(key.stack, p.stacks) && unset_or_within(key.labels, p.label_sets), "sample");
  }
  for (const auto& key : p.lines.keys) require(within(key, p.locations), "line");
  for (const auto& key : p.edges.keys)
    require(within(key.caller, p.functions) && within(key.callee, p.functions), "edge");
  require(p.stack_calls.empty() || p.stack_calls.size() == p.stacks.size(), "stack calls");
  require(p.edge_calls.size() == p.edges.size(), "edge calls");
  for (const auto id : p.events.ids()) {
    require(p.samples[id].size() == p.samples.size() && p.lines[id].size() == p.lines.size() &&
                p.edges[id].size() == p.edges.size(),
            "columns");
    auto sum = static_cast<uint64_t>(p.unattributed[id]);
    for (const int64_t cost : p.samples[id]) sum += static_cast<uint64_t>(cost);
    require(sum == static_cast<uint64_t>(p.totals[id]), "total");
  }
  return broken;
}

}  // namespace whyslow::formats

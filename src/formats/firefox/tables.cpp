#include "formats/firefox/tables.h"

#include <fmt/core.h>

#include <ranges>

#include "base/text.h"
#include "formats/common/foreign_function.h"
#include "formats/common/json_text.h"
#include "formats/firefox/schema.h"

namespace whyslow::formats::firefox {
namespace {

using namespace profile;

constexpr int32_t kUserCategory = 1;
constexpr int32_t kKernelCategory = 2;

uint64_t pack_pair(uint32_t high, uint32_t low) { return uint64_t{high} << 32 | low; }

// The row for `key`, which make() describes if it is new.
template <class Index, class Rows, class Make>
int32_t row_of(Index& index, const typename Index::key_type& key, Rows& rows, Make make) {
  const auto [entry, added] = index.try_emplace(key, static_cast<int32_t>(rows.size()));
  if (added) rows.push_back(make());
  return entry->second;
}

template <class Item, class Field>
void add_indexes(std::string& out, std::string_view key, const std::vector<Item>& items, Field Item::* field) {
  json_text::add_column(out, key, items, [field](std::string& to, const Item& item) {
    json_text::add_index(to, static_cast<int64_t>(item.*field));
  });
}

template <class Item>
void add_line_numbers(std::string& out, std::string_view key, const std::vector<Item>& items) {
  json_text::add_column(out, key, items, [](std::string& to, const Item& item) {
    json_text::add_index(to, item.line == 0 ? -1 : int64_t{item.line});
  });
}

}  // namespace

ThreadTables::ThreadTables(const Profile& profile, const PrunedStacks& pruning, size_t first_lib)
    : profile_(profile), pruning_(pruning), first_lib_(first_lib) {}

int32_t ThreadTables::string(std::string_view text) {
  return row_of(string_index_, text, strings_, [text] { return text; });
}

int32_t ThreadTables::resource(ObjectId object) {
  if (!object) return kNone;
  return row_of(resource_index_, object, resources_, [&] {
    return Resource{first_lib_ + object.index(), string(base_name(profile_.text(profile_.objects[object].path)))};
  });
}

int32_t ThreadTables::func(FunctionId id, StringId file_of_a_line) {
  const Function& function = profile_.functions[id];
  const int32_t row = row_of(func_index_, id, funcs_, [&] {
    const bool kernel = function.object && profile_.objects[function.object].kernel;
    return Func{.name = string(profile_.text(function.name)),
                .resource = resource(function.object),
                .line = function.line,
                .category = kernel ? kKernelCategory : kUserCategory};
  });
  Func& known = funcs_[row];
  if (!known.path && (function.file || file_of_a_line)) {
    known.path = function.file ? function.file : file_of_a_line;
    known.file = string(profile_.text(known.path));
  }
  return row;
}

int32_t ThreadTables::child(int32_t prefix, const Frame& frame) {
  const int32_t row =
      row_of(frame_index_, {frame.func, frame.line, frame.inline_depth}, frames_, [&] { return frame; });
  return row_of(node_index_, pack_pair(prefix, row), nodes_, [&] { return Node{prefix, row}; });
}

int32_t ThreadTables::made_up_child(int32_t prefix, std::string_view name) {
  return child(prefix, {row_of(made_up_funcs_, name, funcs_, [&] { return Func{.name = string(name)}; }), 0, 0});
}

int32_t ThreadTables::add_frames(int32_t prefix, FunctionId function, LocationId location) {
  if (!location) return child(prefix, {func(function, {}), 0, 0});
  pending_locations_.clear();
  for (; location; location = profile_.locations[location].inlined_into) pending_locations_.push_back(location);
  uint32_t depth = 0;
  for (const LocationId id : pending_locations_ | std::views::reverse) {
    const Location& at = profile_.locations[id];
    const int32_t row = func(depth == 0 ? function : at.function, at.file);
    // The viewer takes a line to be of its function's file.
    prefix = child(prefix, {row, at.file == funcs_[row].path ? at.line : 0, depth++});
  }
  return prefix;
}

int32_t ThreadTables::callers_of(StackId stack) {
  pending_stacks_.clear();
  int32_t prefix = kNone;
  for (; profile_.stacks[stack].parent; stack = profile_.stacks[stack].parent) {
    if (const auto known = callers_.find(stack); known != callers_.end()) {
      prefix = known->second;
      break;
    }
    pending_stacks_.push_back(stack);
  }
  for (const StackId id : pending_stacks_ | std::views::reverse) {
    const Stack& callee = profile_.stacks[id];
    prefix = add_frames(prefix, profile_.stacks[callee.parent].function, callee.call_site);
    callers_[id] = prefix;
  }
  return prefix;
}

int32_t ThreadTables::node(StackId stack, LocationId location) {
  if (!stack) return made_up_child(kNone, kUnlistedFunction);
  const auto [leaf, added] = leaves_.try_emplace(pack_pair(stack.index(), location.index()));
  if (!added) return leaf->second;
  int32_t prefix = kNone;
  if (pruning_.is_cut(stack)) {
    if (const StackId anchor = pruning_.anchor(stack)) {
      prefix = add_frames(callers_of(anchor), profile_.stacks[anchor].function, {});
    }
    prefix = made_up_child(prefix, kThinnedFunction);
  } else {
    prefix = callers_of(stack);
  }
  return leaf->second = add_frames(prefix, profile_.stacks[stack].function, location);
}

void ThreadTables::write(std::string& out) const {
  using json_text::add_column;
  using json_text::add_constant_column;
  using json_text::add_number;
  const auto close_table = [&out](size_t length) { out += fmt::format(R"("length":{}}},)", length); };

  out += R"("stackTable":{)";
  add_indexes(out, "prefix", nodes_, &Node::prefix);
  add_indexes(out, "frame", nodes_, &Node::frame);
  close_table(nodes_.size());

  out += R"("frameTable":{)";
  add_indexes(out, "func", frames_, &Frame::func);
  add_line_numbers(out, "line", frames_);
  add_indexes(out, "inlineDepth", frames_, &Frame::inline_depth);
  add_column(out, "category", frames_,
             [this](std::string& to, const Frame& frame) { add_number(to, funcs_[frame.func].category); });
  add_constant_column(out, "address", frames_.size(), "-1");
  for (const char* key : {"subcategory", "innerWindowID"}) add_constant_column(out, key, frames_.size(), "0");
  for (const char* key : {"nativeSymbol", "column"}) add_constant_column(out, key, frames_.size(), "null");
  close_table(frames_.size());

  out += R"("funcTable":{)";
  add_indexes(out, "name", funcs_, &Func::name);
  add_column(out, "resource", funcs_, [](std::string& to, const Func& each) { add_number(to, each.resource); });
  add_indexes(out, "fileName", funcs_, &Func::file);
  add_line_numbers(out, "lineNumber", funcs_);
  for (const char* key : {"isJS", "relevantForJS"}) add_constant_column(out, key, funcs_.size(), "false");
  add_constant_column(out, "columnNumber", funcs_.size(), "null");
  close_table(funcs_.size());

  out += R"("resourceTable":{)";
  add_indexes(out, "lib", resources_, &Resource::lib);
  add_indexes(out, "name", resources_, &Resource::name);
  add_constant_column(out, "host", resources_.size(), "null");
  add_constant_column(out, "type", resources_.size(), "1");  // A library.
  close_table(resources_.size());

  out += R"("nativeSymbols":{"libIndex":[],"address":[],"name":[],"functionSize":[],"length":0},)";
  add_column(out, "stringArray", strings_, json_text::add_string);
}

}  // namespace whyslow::formats::firefox

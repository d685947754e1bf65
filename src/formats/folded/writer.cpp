#include <fmt/core.h>

#include <algorithm>

#include "base/checked.h"
#include "base/text.h"
#include "formats/common/foreign_function.h"
#include "formats/folded/folded.h"
#include "profile/builder.h"

namespace whyslow::formats {
namespace {

using namespace profile;

// The format has no escapes, and every flame graph tool splits at each semicolon.
std::string folded_frame(std::string_view name) {
  std::string frame(name);
  std::ranges::replace(frame, ';', ':');
  std::ranges::replace_if(frame, [](char letter) { return static_cast<unsigned char>(letter) < ' '; }, ' ');
  frame = std::string(trim(frame).empty() ? kUnknownFunction : trim(frame));
  // At the start of a line, these would not be read as a stack.
  if (frame.front() == '#' || is_fence(frame) || is_prompt(frame + " 1")) frame.front() = '_';
  return frame;
}

}  // namespace

std::string write_folded(const Profile& profile, std::span<const EventId> events) {
  const EventId event = events.front();
  // Stacks that differ only in call sites, labels or overloads are one line.
  Builder by_name;
  IdVector<FunctionId, FunctionId> frames;
  for (const FunctionId id : profile.functions.ids()) frames.add(by_name.function(folded_frame(profile.name(id))));
  IdVector<StackId, StackId> stacks;
  for (const Stack& stack : profile.stacks) {
    stacks.add(by_name.stack(stack.parent ? stacks[stack.parent] : StackId(), frames[stack.function]));
  }
  const Profile& merged = by_name.peek();
  IdVector<StackId, int64_t> costs(merged.stacks.size());
  for (size_t row = 0; row < profile.samples.size(); ++row) {
    add_to(costs[stacks[profile.samples.keys[row].stack]], profile.samples[event][row]);
  }

  std::string text;
  std::vector<std::string_view> path;
  for (const StackId leaf : costs.ids()) {
    if (costs[leaf] == 0) continue;
    for (StackId id = leaf; id; id = merged.stacks[id].parent) path.push_back(merged.name(merged.stacks[id].function));
    for (; !path.empty(); path.pop_back()) text.append(path.back()).push_back(path.size() > 1 ? ';' : ' ');
    text.append(std::to_string(costs[leaf])).push_back('\n');
  }
  // An empty file would not read back as a profile.
  if (profile.unattributed[event] != 0 || text.empty()) {
    text += fmt::format("{} {}\n", kUnlistedFunction, profile.unattributed[event]);
  }
  return text;
}

}  // namespace whyslow::formats

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/hash.h"
#include "formats/firefox/stack_pruning.h"
#include "profile/profile.h"

namespace whyslow::formats::firefox {

// The value of meta.categories, which frames refer to.
inline constexpr std::string_view kCategories = R"([{"name":"Other","color":"grey","subcategories":["Other"]},)"
                                                R"({"name":"User","color":"yellow","subcategories":["Other"]},)"
                                                R"({"name":"Kernel","color":"orange","subcategories":["Other"]}])";

// The stacks, frames, functions and strings of one exported thread. There a frame is a line of a function, and an
// inlined function has frames of its own.
class ThreadTables {
 public:
  // The profile's objects are the document's libs from `first_lib` on.
  ThreadTables(const profile::Profile& profile, const PrunedStacks& pruning, size_t first_lib);

  // The row in the stack table. An unset stack stands for the cost that is in no sample.
  int32_t node(profile::StackId stack, profile::LocationId location);
  // As members of the thread's object, each followed by a comma.
  void write(std::string& out) const;

 private:
  static constexpr int32_t kNone = -1;

  struct Func {
    int32_t name = kNone;
    int32_t resource = kNone;
    profile::StringId path;
    int32_t file = kNone;
    uint32_t line = 0;
    int32_t category = 0;
  };
  struct Frame {
    int32_t func;
    uint32_t line;
    uint32_t inline_depth;
  };
  struct Node {
    int32_t prefix;
    int32_t frame;
  };
  struct Resource {
    size_t lib;
    int32_t name;
  };

  int32_t string(std::string_view text);
  int32_t resource(profile::ObjectId object);
  int32_t func(profile::FunctionId id, profile::StringId file_of_a_line);
  int32_t child(int32_t prefix, const Frame& frame);
  int32_t made_up_child(int32_t prefix, std::string_view name);
  int32_t add_frames(int32_t prefix, profile::FunctionId function, profile::LocationId location);
  int32_t callers_of(profile::StackId stack);

  const profile::Profile& profile_;
  const PrunedStacks& pruning_;
  size_t first_lib_;

  std::vector<std::string_view> strings_;
  std::vector<Resource> resources_;
  std::vector<Func> funcs_;
  std::vector<Frame> frames_;
  std::vector<Node> nodes_;
  HashMap<std::string_view, int32_t> string_index_;
  HashMap<profile::ObjectId, int32_t> resource_index_;
  HashMap<profile::FunctionId, int32_t> func_index_;
  HashMap<std::string_view, int32_t> made_up_funcs_;
  HashMap<std::tuple<int32_t, uint32_t, uint32_t>, int32_t> frame_index_;
  HashMap<uint64_t, int32_t> node_index_;
  HashMap<uint64_t, int32_t> leaves_;
  HashMap<profile::StackId, int32_t> callers_;
  std::vector<profile::StackId> pending_stacks_;
  std::vector<profile::LocationId> pending_locations_;
};

}  // namespace whyslow::formats::firefox

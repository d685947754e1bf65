#pragma once

#include <map>
#include <span>
#include <vector>

#include "formats/common/sample_quality.h"
#include "formats/perf_data/code_map.h"
#include "formats/perf_data/skipped_callers.h"

namespace whyslow::formats::perf {

struct Walk {
  std::vector<Site*> sites;  // Innermost first; never empty.
  bool rootless = false;     // Its outer frames are missing.
};

// Makes a sample's stack from whatever it has: the kernel's chain of frame pointers, the CPU's record of calls, or a
// copy of the stack. It never keeps a frame that lies in no code, and counts the stacks that are not whole.
class StackWalker {
 public:
  StackWalker(const Survey& survey, CodeMap& code) : survey_(survey), code_(code), skipped_(code) {}

  // Valid until the next one.
  const Walk& walk(const Sample& sample, const Image& image, uint64_t time);
  SamplesByCause broken_stacks() const;

 private:
  enum class Break { kFramePointer, kChainLimit, kCopyLimit, kBranchLimit, kNoFile, kNoRule, kArchitecture };

  void read_chain(std::string_view chain, uint64_t context);
  void check_frame_pointers(size_t first_user);
  void follow_branches(size_t first_user);
  void unwind();
  bool reaches_root(size_t first_user) const;
  void note(Break cause, const Module* module, bool rootless = true);
  std::string describe(Break cause, const Module* module) const;

  const Survey& survey_;
  CodeMap& code_;
  SkippedCallers skipped_;
  std::map<std::pair<Break, const Module*>, int64_t> breaks_;

  const Sample* sample_ = nullptr;
  const Image* image_ = nullptr;
  uint64_t time_ = 0;
  Walk walk_;
  std::vector<Site*> user_chain_;
  size_t chain_frames_ = 0;
  bool chain_had_garbage_ = false;
};

}  // namespace whyslow::formats::perf

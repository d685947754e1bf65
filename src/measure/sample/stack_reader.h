#pragma once

#include <map>
#include <memory>
#include <vector>

#include "measure/sample/tracer.h"

namespace whyslow::measure {

// Unwinds the stacks of live processes. What it learns of their files serves all later runs.
class StackReader {
 public:
  // An address in a file, as the file numbers it. For a caller, it lies inside the call instruction.
  struct Site {
    symbols::ObjectFile* object = nullptr;  // Null for code that no ELF file backs.
    uint64_t address = 0;
    const symbols::UnwindRule* rule = nullptr;
  };
  using Stack = std::vector<const Site*>;  // Innermost first. Equal sites are one object.

  Stack read(const ThreadState& state);
  void forget(pid_t process) { processes_.erase(process); }
  void forget_all() { processes_.clear(); }

 private:
  struct File {
    std::unique_ptr<symbols::ObjectFile> object;
    std::unique_ptr<symbols::UnwindTable> rules;
    std::map<uint64_t, Site> sites;  // By address.

    const Site* site_at(uint64_t address);
  };

  struct Mapping {
    uint64_t start = 0;
    uint64_t end = 0;
    uint64_t offset = 0;
    std::string path;
  };

  struct Process {
    sys::Fd memory;
    std::vector<Mapping> code;
  };

  const Site* site_at(Process& process, pid_t thread, uint64_t address);
  // The frames that tail calls left out between the two, innermost first.
  const Stack& skipped_between(const Site* callee, const Site* caller);

  std::map<std::pair<const Site*, const Site*>, Stack> skipped_;
  std::map<std::string, File> files_;
  std::map<pid_t, Process> processes_;
  const Site generated_;
  std::string copy_;
};

}  // namespace whyslow::measure

#pragma once

#include "formats/benchfiles/result_file.h"
#include "results/history.h"
#include "suite/request.h"

// A `name`, if there is one, stands in for the hardware and the system: for a pool of like machines.
namespace whyslow::commands {

// If all benchmarks of the configuration have one `cpu` level, gives the request that level. It then holds for every
// commit, as the fingerprint says, and stands in for the processor there.
suite::Request with_shared_cpu_level(suite::Request request);

// All that moves a measurement here while the commit stays the same. The host's name is not part of it.
results::Machine this_machine(const suite::Request& request, const std::string& name);

// This machine, unless the file says that it is from another. The tool that wrote it is the engine.
results::Machine machine_behind(const formats::ResultFile& file, const std::string& name);

// By the start of its id, or by its name.
bool is_called(const results::Machine& machine, const std::string& name);

}  // namespace whyslow::commands

#include "measure/count/count.h"

#include "measure/count/engines.h"
#include "measure/count/valgrind.h"

namespace whyslow::measure {

Engine default_engine() {
  find_valgrind();
  return find_engine() ? Engine::kWhyslow : Engine::kCallgrind;
}

profile::Profile count(const sys::Command& command, const CountOptions& options) {
  return options.engine == Engine::kWhyslow ? count_with_engine(command, options)
                                            : count_with_callgrind(command, options);
}

}  // namespace whyslow::measure

#include "measure/count/engine.h"

#include <algorithm>
#include <array>

namespace whyslow::measure {

std::span<const Engine* const> engines() {
  static const std::array kEngines{&own_engine(), &callgrind_engine()};
  return kEngines;
}

const Engine* engine_named(std::string_view name) {
  const auto found = std::ranges::find(engines(), name, &Engine::name);
  return found == engines().end() ? nullptr : *found;
}

const Engine& choose_engine(const Engine* wanted) {
  const Engine& engine = wanted != nullptr ? *wanted : find_engine() ? own_engine() : callgrind_engine();
  engine.check_installed();
  return engine;
}

}  // namespace whyslow::measure

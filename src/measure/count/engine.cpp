#include "measure/count/engine.h"

#include <algorithm>
#include <array>
#include "measure/count/valgrind.h"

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
  find_valgrind();
  return wanted != nullptr ? *wanted : **std::ranges::find_if(engines(), &Engine::is_installed);
}

}  // namespace whyslow::measure

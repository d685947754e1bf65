#pragma once

#include <optional>

#include "cli/flags.h"
#include "config/setting_table.h"
#include "config/settings.h"
#include "measure/count/engine.h"

namespace whyslow::cli {

// The flags that `record`, `run` and `compare` share.
class MeasureFlags {
 public:
  void declare(Flags& flags, config::Level level);
  config::Settings settings() const;
  const measure::Engine* engine() const { return engine_; }

 private:
  config::Settings settings_;

  bool debuginfod_ = false;
  const measure::Engine* engine_ = nullptr;
};

}  // namespace whyslow::cli

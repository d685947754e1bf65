#pragma once

// The one table of settings. The flags, the keys of whyslow.toml, the JSON Schema and the manual's table all come from
// it.

#include <span>
#include <variant>
#include "config/settings.h"

namespace whyslow::config {

// The innermost table of whyslow.toml that may hold a setting. `record` has the flags of those that a role may.
enum class Level { kRole, kBenchmark };

struct Setting {
  // Its type decides how the value is written, and how an inner one combines with an outer. A double is seconds.
  using Member = std::variant<std::optional<Measures> Settings::*, std::optional<std::string> Settings::*,
                              std::optional<bool> Settings::*, std::optional<uint64_t> Settings::*,
                              std::optional<double> Settings::*, sys::Environment Settings::*,
                              std::vector<std::string> Settings::*, Processor Settings::*>;

  std::string key;
  std::string flag;
  std::string letter;       // "-F", if it has a short flag too.
  std::string placeholder;  // Empty for a switch.
  Member member;
  Level level = Level::kRole;
  Effect effect = Effect::kNone;
  std::string help;
  std::string usual;                              // The default, as the manual gives it.
  std::string page;                               // Of the manual, where it is explained.
  std::function<void(const std::string&)> check;  // Throws an input error for a bad value or list item.
  std::string schema;                             // JSON Schema's keywords for that check, as far as they can say it.
  std::vector<std::string> suggestions;

  std::vector<std::string> flags_for(const Settings& settings) const;
  // For each time that the flag is given. A bad value is an input error.
  void take_flag(const std::string& text, Settings& settings) const;
  // "measures", "text", "switch", "number", "duration", "variables", "list" or "processor".
  std::string_view type_name() const;
};

// The order is that of Settings::as_flags(), which stored fingerprints hold, so new rows go last.
std::span<const Setting> setting_table();

}  // namespace whyslow::config

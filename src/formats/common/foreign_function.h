#pragma once

#include "base/text.h"
#include "names/short_name.h"
#include "names/unknown.h"
#include "profile/builder.h"

namespace whyslow::formats {

inline constexpr std::string_view kUnknownFunction = "[unknown]";
// The root of sampled stacks whose outer frames are missing.
inline constexpr std::string_view kBrokenStack = "[broken stack]";
// Writers give Profile::unattributed to this function, so that other viewers show the true total.
inline constexpr std::string_view kUnlistedFunction = "[unlisted]";

// Function::name for another tool's spelling of a function.
inline std::string shown_name(std::string_view symbol) {
  return symbol.empty() ? std::string(kUnknownFunction) : names::short_name(symbol);
}

// Adds a function that has only its `symbol` for a name.
inline profile::FunctionId add_foreign_function(profile::Builder& builder, profile::Function function) {
  function.name = builder.string(shown_name(builder.peek().text(function.symbol)));
  return builder.function(function);
}

// For all the code of an object that has no name.
inline profile::FunctionId add_unknown_function(profile::Builder& builder, profile::ObjectId object) {
  if (!object) return builder.function(kUnknownFunction);
  const std::string name(base_name(builder.peek().text(builder.peek().objects[object].path)));
  return builder.function({.name = builder.string(names::unknown_in(name)), .object = object});
}

// By the names that perf gives the kernel and its modules.
inline bool is_kernel_object(std::string_view path) {
  const std::string_view name = base_name(path);
  return name.starts_with("[kernel.") || name.starts_with("[guest.kernel.") || name.starts_with("vmlinux") ||
         name.ends_with(".ko") || contains(name, ".ko.");
}

}  // namespace whyslow::formats

// The files of /proc that describe this process would describe the engine. The program gets what it would natively.
#pragma once

#include <optional>
#include <string_view>

#include "core/kernel.h"

namespace engine {

enum class OwnFile : uint8_t { kExecutable, kMaps, kEnvironment, kAuxiliaryVector };

std::optional<OwnFile> own_file_named(std::string_view path);

// Gives what open would.
int64_t open_own_file(OwnFile file, uint64_t flags);

}  // namespace engine

// The files that the program has mapped, and the functions in them. This also defines code_at().
#pragma once

#include "core/code_map.h"

namespace engine {

struct MappedFile;

// The same one for as long as the file is unchanged. Null if the descriptor is not one of a regular file.
MappedFile* file_behind(int descriptor);

// Asks whyslow the first time.
bool is_elf(MappedFile& file);

// The engine's stand-in for the vDSO.
inline const MappedFile* vdso_file = nullptr;

}  // namespace engine

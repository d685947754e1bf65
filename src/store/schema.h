#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "store/database.h"

// The database is a released format: every later version must open what this one wrote.
namespace whyslow::store {

// In the header of the file, to tell it from other programs' databases: "WSLW".
inline constexpr int64_t kApplicationId = 0x57534c57;

// The n-th takes a database from version n - 1 to version n. Add to the end; never edit one.
std::span<const std::string_view> migrations();
int64_t schema_version();

// 0 for an empty file. Throws for another program's database, and for a newer version's.
int64_t checked_version(Database& database);
// All steps or none.
void migrate(Database& database);

}  // namespace whyslow::store

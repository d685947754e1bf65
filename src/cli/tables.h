#pragma once

#include <string>

namespace whyslow::cli {

// The tables of settings, events and codes as JSON, from which the schema and the manual's tables are made.
std::string tables_as_json();

}  // namespace whyslow::cli

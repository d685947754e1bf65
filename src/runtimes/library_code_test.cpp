#include "runtimes/library_code.h"

#include <gtest/gtest.h>

#include "profile/builder.h"

namespace whyslow::runtimes {
namespace {

bool is_library(std::string_view name, std::string_view file) {
  profile::Builder builder;
  const profile::FunctionId id = builder.function({.name = builder.string(name), .file = builder.string(file)});
  return LibraryCode(builder.peek()).holds(id);
}

TEST(LibraryCode, AnAllocatorsPrefixDoesNotMakeTheProgramsOwnFunctionALibrarys) {
  EXPECT_FALSE(is_library("tc_classify", "src/traffic_control.c"));
  EXPECT_TRUE(is_library("mi_page_free", "vendor/mimalloc/src/page.c"));
  EXPECT_TRUE(is_library("je_arena_malloc", ""));
}

}  // namespace
}  // namespace whyslow::runtimes

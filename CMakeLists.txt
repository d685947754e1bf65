cmake_minimum_required(VERSION 3.25)
project(whyslow VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

option(WHYSLOW_TESTS "Build the unit tests" OFF)
option(WHYSLOW_PAGES "Bundle the HTML report and the dashboard, which takes npm" ON)
option(WHYSLOW_INCREMENTAL "Compile folder by folder with precompiled headers: slower at first, quick after an edit" OFF)
option(WHYSLOW_WERROR "Treat compiler warnings as errors" OFF)

# The program finds its engine at ../libexec/whyslow, so these two stay side by side.
set(CMAKE_INSTALL_BINDIR bin)
set(CMAKE_INSTALL_LIBEXECDIR libexec)
include(GNUInstallDirs)

include(cmake/Ccache.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Options.cmake)

add_subdirectory(web)
add_subdirectory(src)
add_subdirectory(engine)
if(WHYSLOW_TESTS)
  add_subdirectory(tests/fuzz)
endif()

include(cmake/Install.cmake)

# Bundles the pages into a C++ file. The bundler is installed under the build folder, so the sources stay untouched.
if(NOT WHYSLOW_PAGES)
  add_library(whyslow_pages STATIC no_pages.cpp)
  return()
endif()

find_program(NODE_PROGRAM NAMES node nodejs)
find_program(NPM_PROGRAM npm)
if(NOT NODE_PROGRAM OR NOT NPM_PROGRAM)
  message(FATAL_ERROR "The HTML report is bundled with Node.js (18 or later) and npm, which were not found. "
                      "Run `make setup`, or install the package npm.")
endif()

set(manifests package.json package-lock.json .npmrc)
list(TRANSFORM manifests PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
add_custom_command(OUTPUT installed.stamp
  COMMAND ${CMAKE_COMMAND} -E copy ${manifests} .
  COMMAND ${NPM_PROGRAM} ci --omit=dev --prefer-offline --loglevel=error
  COMMAND ${CMAKE_COMMAND} -E touch installed.stamp
  DEPENDS ${manifests}
  COMMENT "Installing the bundler and the pages' libraries with npm")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*)
add_custom_command(OUTPUT pages.cpp
  COMMAND ${NODE_PROGRAM} ${CMAKE_CURRENT_SOURCE_DIR}/bundle.js ${CMAKE_CURRENT_BINARY_DIR}
  DEPENDS installed.stamp bundle.js tsconfig.json ${sources}
  COMMENT "Bundling the pages")

add_library(whyslow_pages STATIC pages.cpp)

# The flags of all our own code.
add_library(whyslow_options INTERFACE)
target_include_directories(whyslow_options INTERFACE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(whyslow_options INTERFACE
  -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers
  # GCC 12 sees overlapping copies in plain std::string concatenation.
  $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>
  $<$<BOOL:${WHYSLOW_WERROR}>:-Werror>
  # A package does not say where it was built, and ccache can serve one checkout from another's build.
  -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)

if(CMAKE_UNITY_BUILD AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # GCC takes a source file that another includes for a header.
  target_compile_options(whyslow_options INTERFACE -Wno-subobject-linkage)
endif()

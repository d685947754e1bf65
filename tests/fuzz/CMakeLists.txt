# The fuzz targets. `fuzz_test` replays their inputs; `whyslow-fuzz` looks for new ones, and needs the preset `fuzz`.

# An ELF file to mutate, and for recordings to refer to.
add_library(fuzz_sample SHARED sample.c)
set_target_properties(fuzz_sample PROPERTIES LIBRARY_OUTPUT_DIRECTORY sample)
target_compile_options(fuzz_sample PRIVATE -O2 -gdwarf-4 -fno-sanitize=all -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)
target_link_options(fuzz_sample PRIVATE -nostdlib LINKER:-z,noseparate-code,-z,norelro LINKER:--build-id=0x0123456789abcdef)

add_library(fuzz_targets STATIC
  binary_targets.cpp json_targets.cpp profile_targets.cpp profile_uses.cpp target.cpp text_targets.cpp)
target_include_directories(fuzz_targets PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(fuzz_targets PUBLIC WHYSLOW_FUZZ_SAMPLE="$<TARGET_FILE:fuzz_sample>")
target_link_libraries(fuzz_targets PUBLIC whyslow_app)
add_dependencies(fuzz_targets fuzz_sample)
if(WHYSLOW_INCREMENTAL)
  target_precompile_headers(fuzz_targets PRIVATE ${PROJECT_SOURCE_DIR}/cmake/precompiled.h)
endif()

add_executable(whyslow-fuzz EXCLUDE_FROM_ALL main.cpp)
target_link_libraries(whyslow-fuzz PRIVATE fuzz_targets)
target_link_options(whyslow-fuzz PRIVATE -fsanitize=fuzzer)

add_executable(fuzz_test replay_test.cpp)
target_link_libraries(fuzz_test PRIVATE fuzz_targets GTest::gtest_main)
add_test(NAME fuzz COMMAND fuzz_test WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/inputs)

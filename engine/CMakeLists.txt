# The counting engine: an executable at a fixed address, with no C or C++ run time of its own, and its vDSO.

install(FILES ${PROJECT_SOURCE_DIR}/include/whyslow.h TYPE INCLUDE)

option(WHYSLOW_ENGINE "Build the counting engine where that is possible" ON)
if(NOT WHYSLOW_ENGINE OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  message(STATUS "Not building the counting engine, which needs x86-64. whyslow will use callgrind.")
  return()
endif()

enable_language(ASM)
set(engine_folder ${PROJECT_BINARY_DIR}/libexec/whyslow)
set(bare_link_options -nostdlib -fno-lto -fno-sanitize=all -fuse-ld=bfd)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(whyslow-engine ${sources} translator/routines.S)
# One unit, so that the busiest paths are inlined across files.
set_target_properties(whyslow-engine PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${engine_folder} UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(translator/runtime.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(whyslow-engine PRIVATE . protocol ${PROJECT_SOURCE_DIR}/include)
# Without the C library on the command line, a call into it cannot link. Only the decoder brings it along.
target_link_libraries(whyslow-engine PRIVATE whyslow_options ${ZYDIS_LIBRARY} gcc)
# These come after the user's and the distribution's flags, and undo those that need a run time. See translator/cpu.h.
target_compile_options(whyslow-engine PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-O2;-mno-sse;-mno-mmx;-fno-exceptions;-fno-rtti>"
  "$<$<COMPILE_LANGUAGE:CXX>:-fno-threadsafe-statics;-fno-stack-protector;-fno-strict-aliasing;-fvisibility=hidden>"
  -fno-pie -fno-lto -fno-sanitize=all -fcf-protection=none -U_FORTIFY_SOURCE -U_GLIBCXX_ASSERTIONS)
# See translator/linux/address_space.h.
target_link_options(whyslow-engine PRIVATE ${bare_link_options} -no-pie LINKER:-Ttext-segment=0x60000000,-Tbss=0x60200000,-z,now)

add_library(whyslow-vdso MODULE translator/vdso.S)
set_target_properties(whyslow-vdso PROPERTIES PREFIX "" OUTPUT_NAME linux-vdso SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY ${engine_folder}
  LINKER_LANGUAGE C LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/translator/vdso.lds)
target_compile_options(whyslow-vdso PRIVATE -g0)
target_link_options(whyslow-vdso PRIVATE ${bare_link_options} LINKER:-T,${CMAKE_CURRENT_SOURCE_DIR}/translator/vdso.lds
  LINKER:-soname=linux-vdso.so.1,--hash-style=both,--eh-frame-hdr,--build-id,-z,max-page-size=4096)

add_dependencies(whyslow_core whyslow-engine whyslow-vdso)
install(TARGETS whyslow-engine whyslow-vdso DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/whyslow)

# The counting engine: a static executable made of our tool and Valgrind's core, with no C or C++ run time.
# To build against another Valgrind, put its lib/pkgconfig first in PKG_CONFIG_PATH.

install(FILES ${PROJECT_SOURCE_DIR}/include/whyslow.h TYPE INCLUDE)

option(WHYSLOW_ENGINE "Build the counting engine where that is possible" ON)
pkg_check_modules(valgrind QUIET valgrind>=3.19)
if(valgrind_FOUND)
  foreach(variable prefix libdir platform valt_load_address)
    pkg_get_variable(valgrind_${variable} valgrind ${variable})
  endforeach()
  foreach(library coregrind vex gcc-sup)
    find_library(valgrind_${library} lib${library}-amd64-linux.a PATHS ${valgrind_libdir}/valgrind NO_DEFAULT_PATH NO_CACHE)
  endforeach()
endif()
if(WHYSLOW_ENGINE AND valgrind_platform STREQUAL "amd64-linux" AND valgrind_coregrind AND valgrind_vex)
  set(core_libraries ${valgrind_coregrind} ${valgrind_vex} gcc)
  if(valgrind_gcc-sup)
    list(APPEND core_libraries ${valgrind_gcc-sup})
  endif()
  set(core_link_options -static -no-pie -nodefaultlibs -nostartfiles -fno-lto -fno-sanitize=all -fuse-ld=bfd
                        -Wl,-u,_start -Wl,-Ttext-segment=${valgrind_valt_load_address})
  # Some distributions ship libraries that only their own compiler can link.
  try_compile(core_links SOURCE_FROM_CONTENT empty_tool.c "void (*vgPlain_tl_pre_clo_init)(void);\n"
              LINK_OPTIONS ${core_link_options} LINK_LIBRARIES ${core_libraries} NO_CACHE)
endif()
if(NOT core_links)
  message(STATUS "Not building the counting engine, which needs x86-64 and the libraries of Valgrind 3.19 or later. "
                 "whyslow will use callgrind.")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS core/*.cpp valgrind/*.cpp)
add_executable(whyslow_engine ${sources})
# One unit, so that the paths taken at every call and return are inlined across files.
set_target_properties(whyslow_engine PROPERTIES
  OUTPUT_NAME whyslow-amd64-linux
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/whyslow
  UNITY_BUILD ON
  UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(whyslow_engine PRIVATE . protocol ${PROJECT_SOURCE_DIR}/include)
target_include_directories(whyslow_engine SYSTEM PRIVATE ${valgrind_INCLUDE_DIRS})
target_compile_definitions(whyslow_engine PRIVATE VGA_amd64 VGO_linux VGP_amd64_linux VGPV_amd64_linux_vanilla)
target_link_libraries(whyslow_engine PRIVATE whyslow_options ${core_libraries})
# These come after the user's and the distribution's flags, and undo those that need a run time.
target_compile_options(whyslow_engine PRIVATE
  -O2 -fno-exceptions -fno-rtti -fno-threadsafe-statics -fno-stack-protector -fno-strict-aliasing -fno-pie -fno-lto
  -fno-sanitize=all -fcf-protection=none -U_FORTIFY_SOURCE -U_GLIBCXX_ASSERTIONS)
# What the wrappers do is in valgrind/main.cpp and valgrind/machine_code.cpp.
target_link_options(whyslow_engine PRIVATE ${core_link_options}
  LINKER:--wrap=emit_AMD64Instr
  LINKER:--wrap=cprop_BB
  LINKER:--wrap=do_deadcode_BB
  LINKER:--wrap=sanityCheckIRSB
  LINKER:--wrap=vgPlain_di_notify_mmap
  LINKER:--wrap=vgPlain_do_exec
  LINKER:--wrap=vgPlain_nuke_all_threads_except)

# whyslow prefers the Valgrind that the engine was linked against.
set_property(SOURCE ${PROJECT_SOURCE_DIR}/src/measure/count/valgrind.cpp TARGET_DIRECTORY whyslow_core PROPERTY COMPILE_DEFINITIONS
  WHYSLOW_VALGRIND_PREFIX="${valgrind_prefix}" WHYSLOW_VALGRIND_VERSION="${valgrind_VERSION}")
add_dependencies(whyslow_core whyslow_engine)

install(TARGETS whyslow_engine DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/whyslow)
install(FILES COPYING DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME COPYING.engine)

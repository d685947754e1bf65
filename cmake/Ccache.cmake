# Compiles through ccache where there is one. -DCMAKE_CXX_COMPILER_LAUNCHER= turns that off.
find_program(CCACHE_PROGRAM ccache)
if(CCACHE_PROGRAM AND NOT WHYSLOW_INCREMENTAL AND NOT DEFINED CMAKE_CXX_COMPILER_LAUNCHER)
  # With paths taken from the top of the checkout, another checkout, such as the tests' fresh clone, compiles nothing.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 ${CCACHE_PROGRAM})
endif()

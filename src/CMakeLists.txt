# Each links what docs/architecture.md lets it import.
whyslow_folder(base fmt::fmt Boost::headers)
target_compile_definitions(whyslow_base PRIVATE WHYSLOW_VERSION="${PROJECT_VERSION}")

whyslow_folder(sys whyslow_base Threads::Threads ZLIB::ZLIB PkgConfig::zstd)

whyslow_folder(profile whyslow_base)

whyslow_folder(names whyslow_base ${IBERTY_LIBRARY} PkgConfig::re2)

whyslow_folder(stats)
if(WHYSLOW_TESTS)
  # The tests simulate thousands of reports, which takes minutes with sanitizers and no optimisation.
  target_compile_options(whyslow_stats PRIVATE $<$<CONFIG:Debug>:-O2>)
  target_compile_options(stats_test PRIVATE $<$<CONFIG:Debug>:-O1>)
endif()

whyslow_folder(symbols whyslow_sys whyslow_profile whyslow_names PkgConfig::elfutils ${ZYDIS_LIBRARY})

whyslow_folder(formats whyslow_symbols PkgConfig::re2 simdjson::simdjson)
target_include_directories(whyslow_formats SYSTEM PUBLIC ${PROTOZERO_INCLUDE_DIR})

whyslow_folder(runtimes whyslow_profile)

whyslow_folder(analysis whyslow_runtimes)

whyslow_folder(measure whyslow_symbols whyslow_formats whyslow_runtimes)
include(${PROJECT_SOURCE_DIR}/cmake/SyscallNames.cmake)
whyslow_write_syscall_names(${CMAKE_CURRENT_BINARY_DIR}/generated)
# For protocol.h, the one file of the engine that is MIT and shared.
target_include_directories(whyslow_measure PUBLIC ${PROJECT_SOURCE_DIR}/engine PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

add_executable(whyslow-stopwatch measure/time/stopwatch/main.cpp)
set_target_properties(whyslow-stopwatch PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/whyslow)
# It must stay small whatever the user's flags, since its children's peak memory starts at its own.
target_compile_options(whyslow-stopwatch PRIVATE -fno-exceptions -fno-sanitize=all)
target_link_options(whyslow-stopwatch PRIVATE -fno-sanitize=all LINKER:--as-needed LINKER:-z,now)
include(CheckLinkerFlag)
check_linker_flag(CXX -static WHYSLOW_CAN_LINK_STATICALLY)
target_link_options(whyslow-stopwatch PRIVATE $<$<BOOL:${WHYSLOW_CAN_LINK_STATICALLY}>:-static>)
target_link_libraries(whyslow-stopwatch PRIVATE whyslow_options)
add_dependencies(whyslow_measure whyslow-stopwatch)
install(TARGETS whyslow-stopwatch DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/whyslow)

whyslow_folder(git whyslow_sys)

whyslow_folder(http whyslow_sys PkgConfig::microhttpd PkgConfig::curl)

whyslow_folder(forge whyslow_http nlohmann_json::nlohmann_json PkgConfig::re2 PkgConfig::crypto)

whyslow_folder(diff whyslow_analysis whyslow_symbols PkgConfig::re2)

whyslow_folder(results whyslow_diff whyslow_formats whyslow_stats)

whyslow_folder(verdict whyslow_results)

whyslow_folder(config whyslow_measure whyslow_results tomlplusplus::tomlplusplus)

whyslow_folder(store whyslow_verdict PkgConfig::sqlite nlohmann_json::nlohmann_json)

whyslow_folder(report whyslow_pages whyslow_verdict PkgConfig::crypto nlohmann_json::nlohmann_json)

whyslow_folder(checkout whyslow_config whyslow_git)

whyslow_folder(run whyslow_checkout)

whyslow_folder(suite whyslow_run whyslow_verdict)

whyslow_folder(archive whyslow_report)

whyslow_folder(commands whyslow_suite whyslow_archive whyslow_forge whyslow_store)

whyslow_folder(server whyslow_commands whyslow_http)

whyslow_folder(bot whyslow_server)

whyslow_folder(cli whyslow_bot CLI11::CLI11)
add_executable(whyslow cli/main.cpp)
target_link_libraries(whyslow PRIVATE whyslow_cli)
install(TARGETS whyslow)

# These folders mostly wait for other programs. Light optimisation halves the time to compile them.
foreach(folder git http forge config checkout run suite archive commands bot cli)
  target_compile_options(whyslow_${folder} PRIVATE $<$<CONFIG:Release>:-Og> $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
endforeach()

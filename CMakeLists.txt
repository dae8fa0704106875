cmake_minimum_required(VERSION 4.4)
project(faultline VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Deterministic simulation testing for consensus storage")

if((CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16) OR
   (CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 22))
  message(FATAL_ERROR "Faultline needs GCC 16 or clang 22, and ${CMAKE_CXX_COMPILER} is version "
                      "${CMAKE_CXX_COMPILER_VERSION}. Set CXX, and configure a new build folder.")
endif()

include(cmake/parts.cmake)

set(CMAKE_CXX_EXTENSIONS OFF)
# There are no modules, and looking for them would read each source twice and undo unity builds.
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

find_package(absl REQUIRED)
find_package(fmt REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
if(FAULTLINE_WITH_HARNESS OR FAULTLINE_BUILD_PROGRAMS)
  find_package(CLI11 REQUIRED)
  find_package(nlohmann_json REQUIRED)
endif()

include(cmake/install.cmake)
include(cmake/precompile.cmake)
include(cmake/targets.cmake)

faultline_precompile(code)
faultline_precompile(optimised OPTIONS ${faultline_optimised_options})
faultline_add_folders(core storage)
faultline_bundle(env storage faultline_core_env)
faultline_bundle(logdb storage faultline_storage_logdb faultline_storage_posix)

if(FAULTLINE_WITH_HARNESS)
  find_package(Boost REQUIRED CONFIG COMPONENTS context)
  find_package(tomlplusplus REQUIRED)
  include(cmake/scenario_tests.cmake)
  faultline_add_folders(sim)
  faultline_bundle(sim harness faultline_sim_cli faultline_sim_workload)
  if(FAULTLINE_BUILD_PROGRAMS)
    faultline_add_folders(scenarios)
  endif()
endif()

if(FAULTLINE_BUILD_PROGRAMS)
  faultline_add_folders(tools)
endif()
faultline_install_package()

if(FAULTLINE_BUILD_TESTS)
  find_package(GTest REQUIRED)
  find_package(rapidcheck REQUIRED)
  include(GoogleTest)
  enable_testing()
  faultline_precompile(tests HEADERS <filesystem> <gmock/gmock.h> <rapidcheck/gtest.h>
                       LIBRARIES GTest::gmock rapidcheck rapidcheck_gtest
                       OPTIONS ${faultline_test_options})
  faultline_add_folders(tests)
endif()

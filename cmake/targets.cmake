# A folder is one target, named after its path: sim/disk is faultline_sim_disk. It is made of the
# folder's .cc files, and links only the folders that it names, which keeps the layers apart.

function(faultline_add_folders)
  foreach(root IN LISTS ARGN)
    file(GLOB_RECURSE lists CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${root}/CMakeLists.txt)
    foreach(list IN LISTS lists)
      cmake_path(GET list PARENT_PATH folder)
      add_subdirectory(${folder})
    endforeach()
  endforeach()
endfunction()

function(faultline_folder out)
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  set(${out} "${folder}" PARENT_SCOPE)
endfunction()

function(faultline_folder_target out)
  faultline_folder(folder)
  string(MAKE_C_IDENTIFIER faultline_${folder} name)
  set(${out} ${name} PARENT_SCOPE)
endfunction()

function(faultline_set_flags target)
  target_compile_features(${target} PUBLIC cxx_std_23)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers
    # g++ raises the first on correct moves of an absl::StatusOr.
    $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized -Wshadow=local -Wno-shadow>
    # Small structs are often read just after they are written, and a vector load of two fields
    # stalls until both stores are done.
    -fno-tree-slp-vectorize
    -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
  # Debian's Abseil includes <ciso646>, which has a #warning. So does whatever includes our headers.
  target_compile_options(${target} PUBLIC -Wno-cpp)
  if(NOT PROJECT_IS_TOP_LEVEL)
    # Another project's flags and compiler must not make errors of our code.
    target_compile_options(${target} PRIVATE -w)
    set_target_properties(${target} PROPERTIES SYSTEM ON)
  endif()
endfunction()

function(faultline_fill_target target)
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  target_sources(${target} PRIVATE ${sources})
  faultline_set_flags(${target})
  faultline_use_precompiled(${target} code)
  # These are compiled in, and no installed header includes them.
  list(TRANSFORM ARGN REPLACE "^(CLI11::|nlohmann_json::|PkgConfig::xxhash).*" "$<BUILD_INTERFACE:\\0>")
  target_link_libraries(${target} PUBLIC ${ARGN})
endfunction()

# faultline_library(LIBRARY...)
function(faultline_library)
  faultline_folder_target(target)
  add_library(${target} STATIC)
  set_property(GLOBAL APPEND PROPERTY FAULTLINE_LIBRARIES ${target})
  faultline_fill_target(${target} ${ARGN})
  if(NOT PROJECT_IS_TOP_LEVEL AND NOT FAULTLINE_INSTALL)
    set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
  if(NOT target MATCHES "^faultline_((core|storage|sim)_.*)")
    return()
  endif()
  set(name ${CMAKE_MATCH_1})
  if(faultline_folder_component)
    set(component ${faultline_folder_component})
  elseif(name MATCHES "^sim_")
    set(component harness)
  else()
    set(component storage)
  endif()
  file(GLOB headers CONFIGURE_DEPENDS *.h)
  faultline_export(${target} ${name} ${component} ${headers})
endfunction()

set(faultline_optimised_options $<$<CONFIG:Release>:-O3>)

# After faultline_library, for a folder whose code runs in nearly every simulated event.
function(faultline_optimise)
  faultline_folder_target(target)
  target_compile_options(${target} PRIVATE ${faultline_optimised_options})
  faultline_use_precompiled(${target} optimised)
endfunction()

# faultline_bundle(NAME COMPONENT LIBRARY...): faultline::NAME stands for these libraries.
function(faultline_bundle name component)
  add_library(faultline_${name} INTERFACE)
  target_link_libraries(faultline_${name} INTERFACE ${ARGN})
  faultline_export(faultline_${name} ${name} ${component})
endfunction()

# faultline_main(NAME): faultline::NAME is the harness and this folder's main.cc. That is compiled
# into the user's program, so it suits their GoogleTest, and the order of libraries cannot matter.
function(faultline_main name)
  add_library(faultline_${name} INTERFACE)
  target_link_libraries(faultline_${name} INTERFACE faultline_sim)
  faultline_folder(folder)
  target_sources(faultline_${name} INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/main.cc>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/faultline/${folder}/main.cc>)
  file(GLOB headers CONFIGURE_DEPENDS *.h)
  faultline_export(faultline_${name} ${name} harness main.cc ${headers})
endfunction()

# faultline_program(NAME LIBRARY...)
function(faultline_program name)
  add_executable(${name})
  faultline_fill_target(${name} ${ARGN})
  # Loading a library that is never called costs each start more than a short seed does.
  target_link_options(${name} PRIVATE LINKER:--as-needed)
  faultline_folder(folder)
  if(folder MATCHES "^tools/")
    faultline_install_program(${name})
  endif()
endfunction()

# Tests take longer to compile than to run. Debian's RapidCheck uses std::aligned_storage, which clang
# reports though it is a system header.
set(faultline_test_options -O0 -Wno-deprecated-declarations)

# faultline_test(LIBRARY...)
function(faultline_test)
  faultline_folder_target(target)
  faultline_program(${target} faultline_tests_support ${ARGN})
  target_compile_options(${target} PRIVATE ${faultline_test_options})
  faultline_use_precompiled(${target} tests)
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  gtest_discover_tests(${target} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 300)
endfunction()

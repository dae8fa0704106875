# Reading the headers that nearly every folder includes takes a quarter of a build, so the presets read
# them ahead. That is done once for each level of optimisation, since g++ silently takes the level from
# a precompiled header. Only other projects' headers are here.

option(FAULTLINE_PRECOMPILE "Precompile the common headers" OFF)

set(faultline_common_headers
  <algorithm> <array> <chrono> <deque> <functional> <map> <memory> <optional> <set> <span> <string>
  <variant> <vector> <absl/container/flat_hash_map.h> <absl/functional/any_invocable.h>
  <absl/functional/function_ref.h> <absl/status/statusor.h> <fmt/format.h>)

# faultline_precompile(NAME HEADERS ... LIBRARIES ... OPTIONS ...), with what the common ones need.
function(faultline_precompile name)
  if(NOT FAULTLINE_PRECOMPILE)
    return()
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 more "" "" "HEADERS;LIBRARIES;OPTIONS")
  set(target faultline_precompiled_${name})
  file(CONFIGURE OUTPUT ${target}.cc CONTENT "")
  add_library(${target} OBJECT ${PROJECT_BINARY_DIR}/${target}.cc)
  set_target_properties(${target} PROPERTIES UNITY_BUILD OFF)
  faultline_set_flags(${target})
  target_compile_options(${target} PRIVATE ${more_OPTIONS})
  target_link_libraries(${target} PRIVATE fmt::fmt ${more_LIBRARIES})
  target_precompile_headers(${target} PRIVATE ${faultline_common_headers} ${more_HEADERS})
endfunction()

function(faultline_use_precompiled target name)
  if(FAULTLINE_PRECOMPILE)
    set_target_properties(${target} PROPERTIES
      PRECOMPILE_HEADERS_REUSE_FROM faultline_precompiled_${name})
  endif()
endfunction()

faultline_library(absl::any_invocable absl::function_ref absl::status absl::statusor absl::time fmt::fmt
                  PkgConfig::xxhash)
set_source_files_properties(hash_avx2.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                            SKIP_PRECOMPILE_HEADERS ON
                            COMPILE_OPTIONS $<$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},x86_64>:-mavx2>)

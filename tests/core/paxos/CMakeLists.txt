faultline_test(faultline_core_paxos absl::flat_hash_map absl::flat_hash_set)

# The exhaustive search takes longer to run than to compile.
set_source_files_properties(search.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                            SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS -O2)

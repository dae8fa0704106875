# Loading RocksDB and the rest takes 10 ms, which is more than most seeds and histories do. The
# packages' CMake files name only shared libraries, so the archives are named here.
pkg_check_modules(abseil REQUIRED absl_btree absl_flat_hash_map absl_statusor absl_time)
get_property(ours GLOBAL PROPERTY FAULTLINE_LIBRARIES)
list(FILTER ours INCLUDE REGEX "^faultline_(core|storage|sim|scenarios)")
list(FILTER ours EXCLUDE REGEX "posix")
list(TRANSFORM ours REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE archives)

faultline_program(faultline -static -Wl,--start-group ${archives} ${abseil_STATIC_LIBRARIES}
  boost_context pugixml leveldb raft rocksdb snappy lz4 zstd bz2 z gflags -Wl,--end-group)
target_sources(faultline PRIVATE static/libraries.cc static/processors.cc)
target_link_options(faultline PRIVATE -Wl,--wrap=get_nprocs)
set_target_properties(faultline PROPERTIES UNITY_BUILD OFF DISABLE_PRECOMPILE_HEADERS ON)
add_dependencies(faultline ${ours})
if(FAULTLINE_INSTALL)
  install(FILES static/NOTICES.md TYPE DOC)
endif()

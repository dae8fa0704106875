faultline_library(faultline_core_paxos faultline_storage_logdb absl::btree absl::flat_hash_map
                  absl::inlined_vector)

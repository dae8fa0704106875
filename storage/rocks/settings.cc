#include "storage/rocks/settings.h"

#include <algorithm>
#include <cstdarg>
#include <limits>
#include <string>
#include <string_view>

#include <rocksdb/cache.h>
#include <rocksdb/env.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/sst_partitioner.h>
#include <rocksdb/table.h>

namespace faultline::rocks {
namespace {

class SilentLogger final : public rocksdb::Logger {
 public:
  SilentLogger() : Logger(rocksdb::NUM_INFO_LOG_LEVELS) {}

  using Logger::Logv;
  void Logv(const char* /*format*/, va_list /*arguments*/) override {}
};

class SuffixOrder final : public rocksdb::Comparator {
 public:
  explicit SuffixOrder(size_t suffix_bytes)
      : suffix_bytes_(suffix_bytes), name_("faultline.suffix-" + std::to_string(suffix_bytes)) {}

  const char* Name() const override { return name_.c_str(); }
  int Compare(const rocksdb::Slice& left, const rocksdb::Slice& right) const override {
    const int order = Stem(left).compare(Stem(right));
    return order != 0 ? order : left.compare(right);
  }
  bool CanKeysWithDifferentByteContentsBeEqual() const override { return false; }
  void FindShortestSeparator(std::string*, const rocksdb::Slice&) const override {}
  void FindShortSuccessor(std::string*) const override {}

 private:
  std::string_view Stem(const rocksdb::Slice& key) const {
    return {key.data(), key.size() - std::min(key.size(), suffix_bytes_)};
  }

  size_t suffix_bytes_;
  std::string name_;
};

// Ends a full table only between two keys. RocksDB would also end it between two versions of one,
// which a snapshot keeps. If no lower table overlaps the second of those tables, it is compacted to
// zero its sequence numbers. That drags in the first, which may lie over a lower table, and then
// none is zeroed: the same two tables come out, again and again, until the snapshot is released.
class WholeKeys final : public rocksdb::SstPartitionerFactory, public rocksdb::SstPartitioner {
 public:
  explicit WholeKeys(uint64_t table_bytes) : table_bytes_(table_bytes) {}

  const char* Name() const override { return "faultline.whole-keys"; }
  std::unique_ptr<SstPartitioner> CreatePartitioner(const Context&) const override {
    return std::make_unique<WholeKeys>(table_bytes_);
  }
  rocksdb::PartitionerResult ShouldPartition(const rocksdb::PartitionerRequest& next) override {
    const bool full = next.current_output_file_size >= table_bytes_;
    return full && *next.prev_user_key != *next.current_user_key ? rocksdb::kRequired
                                                                 : rocksdb::kNotRequired;
  }
  bool CanDoTrivialMove(const rocksdb::Slice&, const rocksdb::Slice&) override { return true; }

 private:
  uint64_t table_bytes_;
};

}  // namespace

rocksdb::DBOptions DatabaseSettings(rocksdb::Env& env, Database::Mode mode) {
  rocksdb::DBOptions options;
  options.env = &env;
  options.info_log = std::make_shared<SilentLogger>();
  options.create_if_missing = options.error_if_exists = mode == Database::Mode::kCreate;
  options.atomic_flush = true;
  options.avoid_flush_during_shutdown = true;
  // The manifest is read whole at every start.
  options.max_manifest_file_size = 16 << 10;

  options.max_file_opening_threads = 1;
  options.max_subcompactions = 1;
  options.max_bgerror_resume_count = 0;
  options.stats_dump_period_sec = 0;
  options.stats_persist_period_sec = 0;
  options.db_host_id = "";
  options.allow_concurrent_memtable_write = false;
  options.table_cache_numshardbits = 0;
  return options;
}

rocksdb::ColumnFamilyOptions FamilySettings(const Tuning& tuning,
                                            const rocksdb::Comparator& order) {
  rocksdb::BlockBasedTableOptions tables;
  // TableGuard reads this format.
  tables.format_version = 5;
  tables.checksum = rocksdb::kXXH3;
  tables.block_size = tuning.block_bytes;
  tables.block_restart_interval = tuning.restart_interval;
  if (tuning.filter_bits > 0) {
    tables.filter_policy.reset(rocksdb::NewBloomFilterPolicy(tuning.filter_bits));
  }
  tables.no_block_cache = tuning.block_cache_bytes == 0;
  if (!tables.no_block_cache) tables.block_cache = rocksdb::NewLRUCache(tuning.block_cache_bytes);

  // Making one from nothing would make a block cache too.
  static const rocksdb::ColumnFamilyOptions defaults;
  rocksdb::ColumnFamilyOptions options = defaults;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(tables));
  options.comparator = &order;
  options.compression = rocksdb::kNoCompression;
  options.level0_file_num_compaction_trigger = tuning.compaction_trigger;
  options.sst_partitioner_factory = std::make_shared<WholeKeys>(tuning.table_bytes);
  options.target_file_size_base = uint64_t{1} << 50;  // So that only WholeKeys ends a full table.
  options.max_compaction_bytes = 25 * tuning.table_bytes;
  options.max_bytes_for_level_base = 4 * tuning.table_bytes;
  options.ttl = 0;

  // A memtable's size depends on the chance in its skip list, so only the caller starts a flush.
  options.write_buffer_size = size_t{32} << 30;
  options.arena_block_size = size_t{32} << 10;
  // A stalled write would wait for the very queue that it is on.
  options.level0_slowdown_writes_trigger = std::numeric_limits<int>::max();
  options.level0_stop_writes_trigger = std::numeric_limits<int>::max();
  options.soft_pending_compaction_bytes_limit = 0;
  options.hard_pending_compaction_bytes_limit = 0;
  return options;
}

std::unique_ptr<rocksdb::Comparator> NewSuffixOrder(size_t suffix_bytes) {
  return std::make_unique<SuffixOrder>(suffix_bytes);
}

}  // namespace faultline::rocks

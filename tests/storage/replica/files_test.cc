#include <algorithm>

#include <gmock/gmock.h>

#include "sim/disk/disk.h"
#include "storage/replica/recovery.h"
#include "storage/replica/snapshot_files.h"
#include "storage/replica/staged_write.h"
#include "tests/support/status.h"

namespace faultline::replica {
namespace {

using raft::LogIndex;
using raft::Term;

struct Pieces final : SnapshotSource, SnapshotSink {
  absl::Status Next(size_t /*size_hint*/, Writer& piece) override {
    if (taken < pieces.size()) piece.PutRaw(pieces[taken++]);
    return absl::OkStatus();
  }
  absl::Status Add(std::string_view piece) override {
    pieces.emplace_back(piece);
    return absl::OkStatus();
  }
  std::vector<std::string> pieces;
  size_t taken = 0;
};

class ReplicaFiles : public testing::Test {
 protected:
  void CutPower() {
    db_.reset();
    Random random(1);
    disk_.LosePower(random);
    files_ = disk_.Mount();
  }

  raft::SnapshotInfo Save(const std::vector<std::string>& pieces) {
    Pieces source;
    source.pieces = pieces;
    return Must(SnapshotFiles(*files_, ".").Save({{LogIndex(9), Term(2)}, 0xab}, source, 1));
  }

  absl::StatusOr<std::vector<std::string>> Load(const raft::SnapshotInfo& snapshot) {
    Pieces sink;
    FAULTLINE_RETURN_IF_ERROR(SnapshotFiles(*files_, ".").Load(snapshot, sink));
    return sink.pieces;
  }

  logdb::LogDb& db() {
    if (!db_) db_ = Must(logdb::LogDb::Open(*files_, "log"));
    return *db_;
  }

  // Stores a vote of term 3 and one entry of each term, and then only the marker of a snapshot.
  void Store(const std::vector<uint64_t>& terms, raft::EntryId snapshot_end) {
    raft::Log log;
    for (const uint64_t term : terms) log.Append({Term(term), raft::EntryKind::kNoOp, "payload"});
    const raft::Vote vote{Term(3), ServerId(2)};
    const raft::SnapshotInfo snapshot{snapshot_end, 1, 0, {{ServerId(1)}}};
    StagedWrite staged;
    staged.SetIdentity(identity_);
    staged.Stage({&vote, &snapshot, &log.BeginWrite()}, log);
    ASSERT_OK(staged.WriteTo(db()));
    CutPower();
  }

  raft::Options identity_{.self = ServerId(1), .founders = {{ServerId(1), ServerId(2)}}};
  sim::Disk disk_;
  std::unique_ptr<FileSystem> files_ = disk_.Mount();
  std::unique_ptr<logdb::LogDb> db_;
};

TEST_F(ReplicaFiles, ASavedSnapshotSurvivesAPowerLoss) {
  const std::vector<std::string> pieces = {"a", std::string(300'000, 'b'), "c"};
  const raft::SnapshotInfo snapshot = Save(pieces);
  CutPower();
  EXPECT_THAT(disk_.Paths(), testing::ElementsAre("9-00000000000000ab.snap"));
  EXPECT_EQ(Must(Load(snapshot)), pieces);
}

TEST_F(ReplicaFiles, DamageToAnyByteOfASnapshotIsNoticed) {
  const raft::SnapshotInfo snapshot = Save({"one", "two"});
  const std::string path = disk_.Paths().at(0);
  const std::string intact = *disk_.Peek(path);
  for (size_t place = 0; place < intact.size(); ++place) {
    disk_.Overwrite(path, place, std::string(1, static_cast<char>(intact[place] ^ 1)));
    EXPECT_TRUE(absl::IsDataLoss(Load(snapshot).status())) << place;
    disk_.Overwrite(path, 0, intact);
  }
  for (size_t size = intact.size(); size-- > 0;) {
    ASSERT_OK(Must(files_->Open(path, OpenMode::kWrite))->Truncate(size));
    EXPECT_TRUE(absl::IsDataLoss(Load(snapshot).status())) << size;
  }
  ASSERT_OK(files_->Remove(path));
  EXPECT_TRUE(absl::IsDataLoss(Load(snapshot).status()));
}

TEST_F(ReplicaFiles, ACopiedSnapshotHasNoNameUntilItsLastChunk) {
  const raft::SnapshotInfo snapshot = Save({"one", "two"});
  sim::Disk other;
  const std::unique_ptr<FileSystem> other_files = other.Mount();
  SnapshotFiles copy(*other_files, ".");
  for (uint64_t offset = 0; offset < snapshot.size;) {
    EXPECT_THAT(other.Paths(), testing::Not(testing::Contains(testing::EndsWith(".snap"))));
    const std::string chunk = Must(SnapshotFiles(*files_, ".").ReadChunk(snapshot, offset));
    EXPECT_TRUE(absl::IsDataLoss(copy.StoreChunk(snapshot, offset + 1, chunk)));
    ASSERT_OK(copy.StoreChunk(snapshot, offset, chunk));
    offset += chunk.size();
  }
  EXPECT_EQ(other.UnsyncedChanges(), 0);
  EXPECT_EQ(other.Peek(disk_.Paths().at(0)), disk_.Peek(disk_.Paths().at(0)));
}

TEST_F(ReplicaFiles, RecoveryKeepsTheEntriesAfterASnapshotThatTheLogHolds) {
  Store({1, 2, 3}, {LogIndex(2), Term(2)});
  const raft::Recovered recovered = Must(Recover(db())).recovered;
  EXPECT_EQ(recovered.vote, (raft::Vote{Term(3), ServerId(2)}));
  EXPECT_EQ(recovered.log.base(), (raft::EntryId{LogIndex(2), Term(2)}));
  EXPECT_EQ(recovered.log.At(LogIndex(3)),
            (raft::Entry{Term(3), raft::EntryKind::kNoOp, "payload"}));
}

TEST_F(ReplicaFiles, RecoveryDropsALogThatConflictsWithTheSnapshot) {
  Store({1, 1, 1}, {LogIndex(2), Term(2)});
  EXPECT_EQ(Must(Recover(db())).recovered.log.last(), (raft::EntryId{LogIndex(2), Term(2)}));
  EXPECT_EQ(db().next_index(), 3);
}

TEST_F(ReplicaFiles, RecoveryKeepsThePlaceAndTermOfADamagedEntry) {
  Store({1, 2, 3}, {});
  const std::vector<std::string> paths = disk_.Paths();
  const auto path =
      std::ranges::find_if(paths, [](const auto& name) { return name.ends_with(".log"); });
  disk_.Overwrite(*path, disk_.Peek(*path)->rfind("payload"), "P");
  const raft::Log log = Must(Recover(db())).recovered.log;
  EXPECT_EQ(log.last(), (raft::EntryId{LogIndex(3), Term(3)}));
  EXPECT_THAT(log.damaged(), testing::ElementsAre(LogIndex(3)));
}

TEST_F(ReplicaFiles, TheFirstVoteBindsTheLogToItsGroupNodeAndFounders) {
  std::vector<raft::Options> others(3, identity_);
  others[0].group = static_cast<raft::GroupId>(1);
  others[1].self = ServerId(2);
  others[2].founders.voters.pop_back();
  EXPECT_OK(CheckIdentity(db(), others[0]));
  Store({1}, {});
  EXPECT_OK(CheckIdentity(db(), identity_));
  for (const raft::Options& other : others) {
    EXPECT_THAT(std::string(CheckIdentity(db(), other).message()),
                testing::HasSubstr("belongs to n1 of group 0, founded by n1 n2, and"));
  }
}

TEST_F(ReplicaFiles, RecoveryRefusesAnUnknownKindAndABadConfiguration) {
  Store({1}, {});
  for (const auto& [kind, cause] :
       {std::pair(3U, "kind of entry 2"), std::pair(2U, "entry 2 is no configuration")}) {
    ASSERT_OK(db().Append(2, std::array{logdb::Entry{4 + kind, "junk"}}));
    const absl::Status status = Recover(db()).status();
    EXPECT_TRUE(absl::IsDataLoss(status));
    EXPECT_THAT(std::string(status.message()), testing::HasSubstr(cause));
    ASSERT_OK(db().DeleteFrom(2));
  }
}

TEST_F(ReplicaFiles, RecoveryRefusesWhatNoCrashCanLeave) {
  Store({1, 4}, {});
  EXPECT_THAT(std::string(Recover(db()).status().message()), testing::HasSubstr("term of entry 2"));
  ASSERT_OK(db().DeleteUpTo(1));
  EXPECT_THAT(std::string(Recover(db()).status().message()),
              testing::HasSubstr("starts at entry 2"));
  ASSERT_OK(db().WriteMarkers(std::array{logdb::Marker{"raft.vote", "\2"}}));
  EXPECT_THAT(std::string(Recover(db()).status().message()), testing::HasSubstr("version 1"));
}

}  // namespace
}  // namespace faultline::replica

// The simulated filesystem and the real one must be indistinguishable while nothing goes wrong.

#include <array>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "sim/disk/disk.h"
#include "storage/posix/file_system.h"
#include "tests/sim/disk/whole_files.h"
#include "tests/support/temporary_directory.h"

namespace faultline::sim {
namespace {

using absl::StatusCode;

// An empty directory on either filesystem.
struct Subject {
  explicit Subject(bool real)
      : root(real ? directory.path() + "/" : ""),
        files(real ? std::make_unique<posix::PosixFileSystem>() : disk.Mount()) {}

  TemporaryDirectory directory;
  Disk disk;
  std::string root;
  std::unique_ptr<FileSystem> files;
};

class Conformance : public testing::TestWithParam<bool> {
 protected:
  std::string At(const std::string& name) const { return subject.root + name; }
  std::unique_ptr<File> Open(const std::string& name, OpenMode mode = OpenMode::kCreate) {
    return Must(files.Open(At(name), mode));
  }
  StatusCode OpenCode(const std::string& name, OpenMode mode) {
    return files.Open(At(name), mode).status().code();
  }

  Subject subject{GetParam()};
  FileSystem& files = *subject.files;
};

INSTANTIATE_TEST_SUITE_P(Both, Conformance, testing::Bool(),
                         [](const auto& test) { return test.param ? "Posix" : "Simulated"; });

TEST_P(Conformance, OpenModes) {
  EXPECT_EQ(OpenCode("a", OpenMode::kRead), StatusCode::kNotFound);
  EXPECT_EQ(OpenCode("a", OpenMode::kWrite), StatusCode::kNotFound);
  EXPECT_EQ(OpenCode("no/a", OpenMode::kCreate), StatusCode::kNotFound);
  ASSERT_OK(Open("a")->Write(0, "kept"));
  EXPECT_EQ(Must(ReadAll(*Open("a", OpenMode::kCreate))), "kept");
  EXPECT_EQ(Open("a", OpenMode::kRead)->Write(0, "x").code(), StatusCode::kFailedPrecondition);
  EXPECT_EQ(Open("a", OpenMode::kRead)->Truncate(0).code(), StatusCode::kFailedPrecondition);
  EXPECT_EQ(Must(ReadAll(*Open("a", OpenMode::kReplace))), "");
}

TEST_P(Conformance, ReadsAreShortOnlyAtTheEndAndHolesAreZeros) {
  const auto file = Open("a");
  ASSERT_OK(file->Write(2, "ab"));
  ASSERT_OK(file->Write(100, ""));
  std::string out = "??????";
  EXPECT_EQ(Must(file->Read(1, out)), 3);
  EXPECT_EQ(out, std::string("\0ab???", 6));
  EXPECT_EQ(Must(file->Read(4, out)), 0);
  EXPECT_EQ(Must(file->Read(400, out)), 0);
}

TEST_P(Conformance, TruncatedBytesDoNotComeBack) {
  const auto file = Open("a");
  ASSERT_OK(file->Write(0, "abcd"));
  ASSERT_OK(file->Truncate(1));
  ASSERT_OK(file->Truncate(3));
  ASSERT_OK(file->Sync());
  ASSERT_OK(file->DropCache());
  EXPECT_EQ(Must(ReadAll(*file)), std::string("a\0\0", 3));
}

TEST_P(Conformance, WritingLastKeepsWhatIsBeforeAndFillsTheBlockWithZeros) {
  const auto file = Open("a");
  ASSERT_OK(file->Write(0, "ab??wiped"));
  ASSERT_OK(file->WriteLast(2, "cd"));
  EXPECT_EQ(Must(ReadAll(*file)), "abcd" + std::string(4092, '\0'));
}

TEST_P(Conformance, ChangingALongRunOfOneByteChangesNoOther) {
  const std::string run(100'000, 'x');
  const auto changed = Open("a");
  const auto other = Open("b");
  ASSERT_OK(changed->Write(0, run));
  ASSERT_OK(other->Write(0, run));
  ASSERT_OK(changed->Write(20'000, "y"));
  ASSERT_OK(changed->Write(40'000, std::string(1000, '\0')));
  ASSERT_OK(changed->Truncate(60'000));
  std::string expected = run.substr(0, 60'000);
  expected.replace(20'000, 1, "y").replace(40'000, 1000, 1000, '\0');
  EXPECT_TRUE(Must(ReadAll(*changed)) == expected);
  EXPECT_TRUE(Must(ReadAll(*other)) == run);
}

TEST_P(Conformance, FilesOverFourGibibytesWork) {
  constexpr uint64_t kFar = (uint64_t{5} << 30) - 1;
  const auto file = Open("a");
  ASSERT_OK(file->Write(kFar, "far"));
  EXPECT_EQ(Must(file->Size()), kFar + 3);
  std::string out = "????";
  EXPECT_EQ(Must(file->Read(kFar - 1, out)), 4);
  EXPECT_EQ(out, std::string("\0far", 4));
}

TEST_P(Conformance, AnOpenFileOutlivesItsName) {
  const auto replaced = Open("a");
  const auto moved = Open("b");
  ASSERT_OK(replaced->Write(0, "old"));
  ASSERT_OK(files.Rename(At("b"), At("a")));
  ASSERT_OK(moved->Write(0, "new"));
  EXPECT_EQ(Must(ReadFile(files, At("a"))), "new");
  ASSERT_OK(files.Remove(At("a")));
  EXPECT_EQ(Must(ReadAll(*replaced)), "old");
  EXPECT_EQ(Must(ReadAll(*moved)), "new");
  EXPECT_EQ(files.Remove(At("a")).code(), StatusCode::kNotFound);
}

TEST_P(Conformance, Directories) {
  ASSERT_OK(files.CreateDirectory(At("d")));
  ASSERT_OK(files.CreateDirectory(At("d")));
  EXPECT_EQ(files.CreateDirectory(At("x/y")).code(), StatusCode::kNotFound);
  Open("d/b");
  Open("./d//../d/a");
  EXPECT_EQ(files.CreateDirectory(At("d/a")).code(), StatusCode::kAlreadyExists);
  EXPECT_EQ(OpenCode("d", OpenMode::kRead), StatusCode::kFailedPrecondition);
  EXPECT_EQ(files.Remove(At("d")).code(), StatusCode::kFailedPrecondition);
  EXPECT_EQ(files.SyncDirectory(At("d/a")).code(), StatusCode::kFailedPrecondition);
  ASSERT_OK(files.Rename(At("d"), At("e")));
  ASSERT_OK(files.SyncDirectory(At("e")));
  EXPECT_THAT(Must(files.List(At("e"))), testing::ElementsAre("a", "b"));
  EXPECT_THAT(Must(files.List(At("."))), testing::ElementsAre("e"));
}

TEST_P(Conformance, ALockKeepsOutASecondUntilItIsDestroyed) {
  EXPECT_EQ(files.Lock(At("a")).status().code(), StatusCode::kNotFound);
  auto lock = Must(files.Lock(At(".")));
  EXPECT_EQ(files.Lock(At(".")).status().code(), StatusCode::kFailedPrecondition);
  lock.reset();
  EXPECT_OK(files.Lock(At(".")).status());
}

// Makes random calls, and writes down everything that they return.
class RandomCaller {
 public:
  explicit RandomCaller(bool real) : subject_(real) {}

  std::string Call(uint64_t seed) {
    Random random(seed);
    const size_t slot = random.Below(open_.size());
    return open_[slot] && random.OneIn(2) ? CallFile(*open_[slot], random)
                                          : CallFiles(slot, random);
  }

 private:
  static std::string Said(const char* call, const absl::Status& status) {
    return call + (" " + absl::StatusCodeToString(status.code()));
  }

  std::string Path(Random& random) const {
    static constexpr const char* kPaths[] = {"a", "a", "b", "d", "d", "d/a", "d/d", "d/d/a", "b/a"};
    return subject_.root + random.Pick(kPaths);
  }

  static std::string CallFile(File& file, Random& random) {
    // Some cross the boundaries of the simulator's chunks.
    const uint64_t reach = random.OneIn(2) ? 40 : 40'000;
    const uint64_t offset = random.Below(reach);
    std::string bytes(random.Below(reach), static_cast<char>(random.Below(3)));
    switch (random.Below(7)) {
      case 0:
        return Said("truncate", file.Truncate(offset));
      case 1:
        return Said("sync", file.Sync());
      case 2:
        bytes.resize(Must(file.Read(offset, bytes)));
        return "read " + bytes;
      case 3:
        return Said("append", file.Write(Must(file.Size()), bytes));
      case 4:
        return Said("write-last", file.WriteLast(Must(file.Size()) + offset, bytes));
      default:
        const std::string said = Said("write", file.Write(offset, bytes));
        return said + Must(ReadAll(file));
    }
  }

  std::string CallFiles(size_t slot, Random& random) {
    FileSystem& files = *subject_.files;
    const std::string path = Path(random);
    switch (random.Below(10)) {
      case 0:
      case 1:
        return Said("rename", files.Rename(path, Path(random)));
      case 2:
        return Said("remove", files.Remove(path));
      case 3:
      case 4:
        return Said("create-directory", files.CreateDirectory(path));
      case 5: {
        const auto names = files.List(path);
        return Said("list", names.status()) + (names.ok() ? testing::PrintToString(*names) : "") +
               Said("sync-directory", files.SyncDirectory(path));
      }
      case 6:
        return Said("lock", Keep(files.Lock(path), locks_[slot]));
      default:
        return Said("open",
                    Keep(files.Open(path, static_cast<OpenMode>(random.Below(4))), open_[slot]));
    }
  }

  template <typename T>
  static absl::Status Keep(absl::StatusOr<T> result, T& slot) {
    FAULTLINE_ASSIGN_OR_RETURN(slot, std::move(result));
    return absl::OkStatus();
  }

  Subject subject_;
  std::array<std::unique_ptr<File>, 2> open_;
  std::array<std::unique_ptr<FileLock>, 2> locks_;
};

RC_GTEST_PROP(BothFileSystems, AnswerRandomCallsAlike, (const std::vector<uint64_t>& seeds)) {
  RandomCaller simulated(false);
  RandomCaller real(true);
  for (const uint64_t seed : seeds) RC_ASSERT(simulated.Call(seed) == real.Call(seed));
}

}  // namespace
}  // namespace faultline::sim

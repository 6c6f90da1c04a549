#include "tuner/Storage/Files.h"

#include "TestSupport.h"

#include <array>
#include <csignal>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

namespace fs = std::filesystem;

namespace tuner::storage {

namespace {

class Files : public DirectoryTest {
protected:
  int64_t countEntries() const {
    return std::distance(fs::directory_iterator(directory), {});
  }
};

} // namespace

static std::string readFile(const fs::path &path) {
  const MappedFile file(path);
  return {reinterpret_cast<const char *>(file.getBytes().data()),
          file.getBytes().size()};
}

TEST_F(Files, ReplacesContentAndKeepsPermissions) {
  const fs::path path = directory / "file";
  writeFile(path, "the first content");
  fs::permissions(path, fs::perms::owner_all);
  writeFile(path, "second");
  EXPECT_EQ(readFile(path), "second");
  EXPECT_EQ(fs::status(path).permissions(), fs::perms::owner_all);
  writeFile(path, "");
  EXPECT_EQ(readFile(path), "");
  EXPECT_EQ(countEntries(), 1);
}

TEST_F(Files, WritesThroughALink) {
  writeFile(directory / "file", "old");
  fs::create_symlink("file", directory / "link");
  writeFile(directory / "link", "new");
  EXPECT_TRUE(fs::is_symlink(directory / "link"));
  EXPECT_EQ(readFile(directory / "file"), "new");
}

TEST_F(Files, FailedWriteLeavesTheOldContent) {
  const fs::path path = directory / "file";
  writeFile(path, "old");

  rlimit original{};
  ASSERT_EQ(::getrlimit(RLIMIT_FSIZE, &original), 0);
  const rlimit tight{.rlim_cur = 4, .rlim_max = original.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  ASSERT_EQ(::setrlimit(RLIMIT_FSIZE, &tight), 0);
  EXPECT_THROW(writeFile(path, "more than four bytes"), Error);
  ::setrlimit(RLIMIT_FSIZE, &original);
  std::signal(SIGXFSZ, handler);

  EXPECT_EQ(readFile(path), "old");
  EXPECT_EQ(countEntries(), 1);
}

TEST_F(Files, WritesToAPipeButDoesNotMapOne) {
  const fs::path path = directory / "pipe";
  ASSERT_EQ(::mkfifo(path.c_str(), S_IRWXU), 0);
  EXPECT_THAT([&] { readFile(path); }, failsWith("pipe", "not a regular file"));

  checkWritable(path);
  const int reader = ::open(path.c_str(), O_RDONLY | O_NONBLOCK);
  writeFile(path, "text");
  std::array<char, 8> received{};
  EXPECT_EQ(::read(reader, received.data(), received.size()), 4);
  ::close(reader);
  EXPECT_STREQ(received.data(), "text");
  EXPECT_TRUE(fs::is_fifo(path));
}

TEST_F(Files, AppendsToRedirectedStandardOutput) {
  testing::internal::CaptureStdout();
  writeFile("/dev/stdout", "one ");
  writeFile("/dev/stdout", "two");
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "one two");
}

TEST_F(Files, CheckWritableLeavesNothing) {
  checkWritable(directory / "file");
  EXPECT_EQ(countEntries(), 0);
}

TEST_F(Files, ErrorsNameThePathAndTheCause) {
  const fs::path missing = directory / "missing" / "file";
  const auto isMissing = failsWith(missing.string(), "No such file");
  EXPECT_THAT([&] { readFile(missing); }, isMissing);
  EXPECT_THAT([&] { checkWritable(missing); }, isMissing);
  EXPECT_THAT([&] { writeFile(missing, ""); }, isMissing);

  const auto isDirectory = failsWith(directory.string(), "Is a directory");
  EXPECT_THAT([&] { readFile(directory); }, isDirectory);
  EXPECT_THAT([&] { checkWritable(directory); }, isDirectory);
  EXPECT_THAT([&] { writeFile(directory, ""); }, isDirectory);
  EXPECT_THROW(checkWritable(""), Error);
}

} // namespace tuner::storage

#include "tuner/Storage/Files.h"

#include "tuner/Storage/Tensors.h"

#include <cerrno>
#include <fcntl.h>
#include <list>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <system_error>
#include <unistd.h>

namespace fs = std::filesystem;

namespace tuner::storage {

[[noreturn]] static void fail(const char *action, const fs::path &path,
                              const std::string &cause) {
  throw Error(std::string("cannot ") + action + " '" + path.string() +
              "': " + cause);
}

[[noreturn]] static void fail(const char *action, const fs::path &path,
                              int code) {
  fail(action, path, std::generic_category().message(code));
}

namespace {

/// Owns a file descriptor, which is negative if opening it failed.
class Descriptor {
public:
  explicit Descriptor(int number) : number(number) {}
  Descriptor(const Descriptor &) = delete;
  Descriptor &operator=(const Descriptor &) = delete;
  ~Descriptor() {
    if (number >= 0)
      ::close(number);
  }

  int get() const { return number; }

private:
  int number;
};

} // namespace

using Pieces = std::span<const std::string_view>;

constexpr std::string_view kDraftPrefix = ".tuner-";

static void writeAll(int descriptor, Pieces pieces, const fs::path &path) {
  for (std::string_view piece : pieces) {
    while (!piece.empty()) {
      const ssize_t written = ::write(descriptor, piece.data(), piece.size());
      if (written >= 0)
        piece.remove_prefix(written);
      else if (errno != EINTR)
        fail("write", path, errno);
    }
  }
}

namespace {

/// What a path that is to be written names.
struct Target {
  /// Set if it is standard output or error, which may be redirected to a
  /// regular file that must not be replaced.
  std::optional<int> stream;
  /// Whether it is a device or a pipe.
  bool isSpecial = false;
};

} // namespace

static Target inspectTarget(const fs::path &path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) {
    if (errno != ENOENT || path.empty())
      fail("write", path, errno);
    return {};
  }
  if (S_ISDIR(status.st_mode))
    fail("write", path, EISDIR);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    struct stat other{};
    if (::fstat(stream, &other) == 0 && other.st_dev == status.st_dev &&
        other.st_ino == status.st_ino)
      return {.stream = stream};
  }
  if (::access(path.c_str(), W_OK) != 0)
    fail("write", path, errno);
  return {.isSpecial = !S_ISREG(status.st_mode)};
}

namespace {

/// A new file beside a target, which is removed unless it replaces the target.
class Replacement {
public:
  explicit Replacement(const fs::path &path)
      : path(path), target(followLinks(path)), descriptor(create()) {}
  Replacement(const Replacement &) = delete;
  Replacement &operator=(const Replacement &) = delete;
  ~Replacement() {
    if (!temporary.empty())
      ::unlink(temporary.c_str());
  }

  void write(Pieces content) {
    writeAll(descriptor.get(), content, path);
    // Best effort: not every file system has permissions.
    if (struct stat old{}; ::stat(target.c_str(), &old) == 0)
      ::fchmod(descriptor.get(), old.st_mode & ACCESSPERMS);
    if (::fsync(descriptor.get()) != 0)
      fail("write", path, errno);
  }

  void commit() {
    if (::rename(temporary.c_str(), target.c_str()) != 0)
      fail("write", path, errno);
    temporary.clear();
    // So that the new name survives a power cut. Not every folder allows it.
    const Descriptor folder(::open((target.parent_path() / ".").c_str(),
                                   O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (folder.get() >= 0)
      ::fsync(folder.get());
  }

private:
  static fs::path followLinks(const fs::path &path) {
    std::error_code error;
    const fs::path resolved = fs::canonical(path, error);
    return error ? path : resolved;
  }

  int create() {
    for (int attempt = 0;; ++attempt) {
      temporary = target.parent_path() /
                  (std::string(kDraftPrefix) + std::to_string(::getpid()) +
                   '-' + std::to_string(attempt) + ".tmp");
      const int number =
          ::open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                 DEFFILEMODE);
      if (number >= 0)
        return number;
      if (errno != EEXIST)
        fail("write", path, errno);
    }
  }

  fs::path path, target, temporary;
  Descriptor descriptor;
};

} // namespace

MappedFile::MappedFile(const fs::path &path) {
  // Without `O_NONBLOCK`, opening a pipe would wait for a writer.
  const Descriptor file(
      ::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  struct stat status{};
  if (file.get() < 0 || ::fstat(file.get(), &status) != 0)
    fail("read", path, errno);
  if (S_ISDIR(status.st_mode))
    fail("read", path, EISDIR);
  if (!S_ISREG(status.st_mode))
    fail("read", path, "it is not a regular file");
  const auto size = static_cast<size_t>(status.st_size);
  if (size == 0)
    return;
  const void *address =
      ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (address == MAP_FAILED)
    fail("read", path, errno);
  bytes = {static_cast<const std::byte *>(address), size};
}

MappedFile::~MappedFile() {
  if (!bytes.empty())
    ::munmap(const_cast<std::byte *>(bytes.data()), bytes.size());
}

void MappedFile::release() const {
  if (!bytes.empty())
    ::madvise(const_cast<std::byte *>(bytes.data()), bytes.size(),
              MADV_DONTNEED);
}

FolderLock::FolderLock(const fs::path &folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error)
    fail("create", folder, error.message());
  descriptor = ::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0)
    fail("open", folder, errno);
  // Some network file systems have no locks at all.
  if (::flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    ::close(descriptor);
    fail("use", folder, "another run is using it");
  }
  for (const fs::path &entry : fs::directory_iterator(folder, error))
    if (entry.filename().native().starts_with(kDraftPrefix) &&
        entry.extension() == ".tmp")
      fs::remove(entry, error);
}

FolderLock::~FolderLock() { ::close(descriptor); }

static bool isSameFile(const fs::path &lhs, const fs::path &rhs) {
  std::error_code error;
  if (lhs.empty() || lhs == "-" || rhs.empty())
    return false;
  if (fs::exists(lhs, error))
    return fs::is_regular_file(lhs, error) && fs::equivalent(lhs, rhs, error);
  return fs::absolute(lhs).lexically_normal() ==
         fs::absolute(rhs).lexically_normal();
}

void checkDistinct(const std::vector<std::string> &outputs,
                   const std::vector<std::string> &inputs) {
  std::vector<std::string> taken = inputs;
  for (const std::string &output : outputs) {
    for (const std::string &other : taken)
      if (isSameFile(output, other))
        throw Error("will not write " + output +
                    ", which this command also needs for something else");
    taken.push_back(output);
  }
}

void checkWritable(const fs::path &path) {
  const Target target = inspectTarget(path);
  if (target.stream || target.isSpecial)
    return;
  const Replacement probe(path);
}

void writeFile(const fs::path &path, std::string_view content) {
  writeFile(path, Pieces(&content, 1));
}

void writeFile(const fs::path &path, Pieces pieces) {
  const FileContent file{path, pieces};
  writeFiles({&file, 1});
}

void writeFiles(std::span<const FileContent> files) {
  std::list<Replacement> drafts;
  for (const auto &[path, pieces] : files) {
    const Target target = inspectTarget(path);
    if (target.stream) {
      writeAll(*target.stream, pieces, path);
    } else if (target.isSpecial) {
      const Descriptor file(::open(path.c_str(), O_WRONLY | O_CLOEXEC));
      if (file.get() < 0)
        fail("write", path, errno);
      writeAll(file.get(), pieces, path);
    } else {
      drafts.emplace_back(path).write(pieces);
    }
  }
  for (Replacement &draft : drafts)
    draft.commit();
}

} // namespace tuner::storage

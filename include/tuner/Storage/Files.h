// Reading files without a copy, and writing them without leaving half of one.

#ifndef TUNER_STORAGE_FILES_H
#define TUNER_STORAGE_FILES_H

#include <cstddef>
#include <filesystem>
#include <span>
#include <string_view>
#include <vector>

namespace tuner::storage {

/// A regular file, mapped for reading. Throws `Error` if it cannot be.
class MappedFile {
public:
  explicit MappedFile(const std::filesystem::path &path);
  MappedFile(const MappedFile &) = delete;
  MappedFile &operator=(const MappedFile &) = delete;
  ~MappedFile();

  std::span<const std::byte> getBytes() const { return bytes; }
  /// Takes the pages that have been read out of the process's memory.
  void release() const;

private:
  std::span<const std::byte> bytes;
};

/// Throws `Error` unless `writeFile` could write there, so that a long job can
/// fail before it starts. Leaves nothing behind.
void checkWritable(const std::filesystem::path &path);

/// Throws `Error` if two of the `outputs`, or one of them and one of the
/// `inputs`, are the same file. Ignores empty paths and `-`.
void checkDistinct(const std::vector<std::string> &outputs,
                   const std::vector<std::string> &inputs);

/// Replaces the file in one step, or throws `Error` and leaves it as it was.
void writeFile(const std::filesystem::path &path, std::string_view content);
void writeFile(const std::filesystem::path &path,
               std::span<const std::string_view> pieces);

struct FileContent {
  std::filesystem::path path;
  std::span<const std::string_view> pieces;
};

/// Replaces none of the files before all are on the disk.
void writeFiles(std::span<const FileContent> files);

/// Creates a folder if need be, and keeps other processes from taking it too.
/// Removes what a writer that was killed has left there.
class FolderLock {
public:
  explicit FolderLock(const std::filesystem::path &folder);
  FolderLock(const FolderLock &) = delete;
  FolderLock &operator=(const FolderLock &) = delete;
  ~FolderLock();

private:
  int descriptor = -1;
};

} // namespace tuner::storage

#endif // TUNER_STORAGE_FILES_H

// Tensors as plain data, and the files that hold them.

#ifndef TUNER_STORAGE_TENSORS_H
#define TUNER_STORAGE_TENSORS_H

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace tuner::storage {

/// A fault in what the user supplied. The message names the place and the
/// cause. The libraries that do not use MLIR report failure by throwing it.
class Error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// A `Bool` takes one byte, which is 0 or 1.
enum class ElementType : uint8_t {
  Bool,
  U8,
  I8,
  I16,
  I32,
  I64,
  BF16,
  F16,
  F32,
  F64
};

int64_t sizeOf(ElementType type);

/// The type of a dense tensor in row-major order.
struct TensorType {
  ElementType element = ElementType::F32;
  std::vector<int64_t> shape;

  int64_t countElements() const;
  int64_t countBytes() const;
  /// A spelling for messages, such as `f32[8, 16]`.
  std::string str() const;

  bool operator==(const TensorType &) const = default;
};

/// A tensor whose bytes belong to someone else, and need not be aligned.
struct TensorView {
  TensorType type;
  std::span<const std::byte> bytes;
};

/// A file of named tensors.
class TensorSource {
public:
  virtual ~TensorSource() = default;

  virtual const std::filesystem::path &getPath() const = 0;
  virtual std::vector<std::string> getNames() const = 0;

  /// Returns nothing for an unknown name, and throws if the tensor cannot be
  /// read. The view lasts as long as this source.
  virtual std::optional<TensorView> find(const std::string &name) = 0;

  /// Gives back the memory that reading has taken, if the file is mapped. The
  /// views stay valid.
  virtual void release() {}
};

std::unique_ptr<TensorSource>
openSafetensors(const std::filesystem::path &path);

/// Opens what `numpy.savez` writes.
std::unique_ptr<TensorSource> openNpz(const std::filesystem::path &path);

/// Opens a `.npz` file, or else safetensors.
std::unique_ptr<TensorSource> openTensors(const std::filesystem::path &path);

/// The files of both kinds in a folder, in order of name, or else the path.
std::vector<std::filesystem::path>
listShards(const std::filesystem::path &path);

using TensorViews = std::map<std::string, TensorView>;

/// Returns the content of a safetensors file.
std::string encodeSafetensors(const TensorViews &tensors);

/// As `writeFile` would that content, without a copy of it.
void writeSafetensors(const std::filesystem::path &path,
                      const TensorViews &tensors);

} // namespace tuner::storage

#endif // TUNER_STORAGE_TENSORS_H

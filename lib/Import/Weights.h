// The values of a model's tensors, inline or in files beside it.

#ifndef IMPORT_WEIGHTS_H
#define IMPORT_WEIGHTS_H

#include "Import/Model.h"
#include "tuner/Storage/Files.h"
#include "tuner/Storage/Tensors.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Allocator.h"

namespace tuner::importer {

class TensorReader {
public:
  explicit TensorReader(const Model &model)
      : folder(model.path.parent_path()) {}

  /// Throws if the tensor is malformed, or lies outside the model's folder. Its
  /// file need not exist.
  void check(const TensorRecord &tensor);

  /// Throws if it cannot be read. The view lasts as long as this reader.
  storage::TensorView read(const TensorRecord &tensor);

  /// Returns nothing if the tensor, or its file, is absent.
  std::optional<storage::TensorView> readIfPresent(const TensorRecord &tensor);

  /// As `TensorSource::release`.
  void release() const;

private:
  struct DataFile {
    std::filesystem::path path;
    std::optional<storage::MappedFile> mapping;
  };

  DataFile &locate(StringRef location);
  std::span<const std::byte> readExternal(const TensorRecord &tensor,
                                          uint64_t size);

  std::filesystem::path folder;
  llvm::StringMap<DataFile> files;
  llvm::BumpPtrAllocator packed;
};

} // namespace tuner::importer

#endif // IMPORT_WEIGHTS_H

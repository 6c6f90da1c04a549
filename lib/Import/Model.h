// A model as plain data in ONNX's terms, so that only its reader needs Protobuf
// and other formats can share the converters.

#ifndef IMPORT_MODEL_H
#define IMPORT_MODEL_H

#include "tuner/Support/LLVM.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Allocator.h"

#include <filesystem>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

namespace tuner::importer {

/// The members of `TensorProto.DataType` that the importer tells apart. A file
/// may hold any other number.
enum class DataType : int32_t { // NOLINT(performance-enum-size)
  Undefined = 0,
  Float = 1,
  UInt8 = 2,
  Int8 = 3,
  Int16 = 5,
  Int32 = 6,
  Int64 = 7,
  Bool = 9,
  Float16 = 10,
  Double = 11,
  BFloat16 = 16
};

struct TensorRecord {
  /// Where the bytes are in another file, as the model spells it.
  struct External {
    StringRef location, offset, length;
  };

  StringRef name;
  DataType element = DataType::Undefined;
  ArrayRef<int64_t> shape;
  StringRef bytes;
  /// In place of `bytes`: elements of 32 bits or fewer, each in its own word.
  ArrayRef<int32_t> words;
  std::optional<External> external;
  /// Whether the model was saved without it.
  bool isAbsent = false;
};

struct InitializerRecord : TensorRecord {
  /// What PyTorch had it as, such as `PARAMETER` or `BUFFER`, if that is known.
  StringRef kind;
  /// The values from which the exporter's optimizer computed it.
  SmallVector<StringRef, 0> foldedFrom;
};

struct InputRecord {
  struct Axis {
    std::optional<int64_t> size;
    StringRef symbol;
  };

  StringRef name;
  DataType element = DataType::Undefined;
  SmallVector<Axis> axes;
};

struct AttributeRecord {
  StringRef name;
  /// Holds nothing for a type that no converter reads, such as a graph.
  std::variant<std::monostate, int64_t, float, StringRef, ArrayRef<int64_t>,
               ArrayRef<float>, TensorRecord>
      value;
  /// Within a function: the attribute of the call that gives the value.
  StringRef reference;
};

/// An attribute of our own, for a batch norm whose running variance is the
/// biased one, as in Paddle.
constexpr StringLiteral kBiasedVariance = "tuner.biased_variance";

struct NodeRecord {
  /// The node's own name or, without one, that of its first output.
  StringRef name;
  StringRef op;
  /// Empty for the standard operators.
  StringRef domain;
  /// Tells apart functions of one name.
  StringRef overload;
  /// The path of the PyTorch module that it came from, if that is known.
  std::string scope;
  /// An empty name stands for one that is left out.
  SmallVector<StringRef, 3> inputs;
  SmallVector<StringRef, 1> outputs;
  SmallVector<AttributeRecord, 0> attributes;
  /// Of the first output, if the source of a translated node gives it. Has -1
  /// for a size that is not fixed.
  ArrayRef<int64_t> expectedShape;
};

/// An operator that the model defines for itself.
struct FunctionRecord {
  /// Its domain, name, formal inputs and outputs, and default attributes.
  NodeRecord signature;
  std::vector<NodeRecord> nodes;
};

/// The records point into storage that the model owns.
struct Model {
  void setPath(const std::filesystem::path &file) {
    path = weakly_canonical(absolute(file).parent_path()) / file.filename();
  }
  StringRef save(StringRef text) { return text.copy(allocator); }

  /// Absolute, with the links in its folder resolved.
  std::filesystem::path path;
  int64_t opset = 0;
  /// Without those that have an initializer.
  std::vector<InputRecord> inputs;
  std::vector<StringRef> outputs;
  std::vector<InitializerRecord> initializers;
  std::vector<NodeRecord> nodes;
  /// The names of the PyTorch model's parameters, if the exporter listed them.
  std::vector<StringRef> sourceParameters;

  llvm::BumpPtrAllocator allocator;
  std::shared_ptr<void> storage;
};

// These throw unless the file holds such a model.
Model readOnnx(const std::filesystem::path &file);
Model readPaddle(const std::filesystem::path &file, bool keepsTestMode);

/// Replaces each call of one of these functions by its body.
void inlineFunctions(Model &model, ArrayRef<FunctionRecord> functions);

} // namespace tuner::importer

#endif // IMPORT_MODEL_H

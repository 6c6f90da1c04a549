// An ONNX file as plain data, so that only its reader needs Protobuf.

#ifndef IMPORT_MODEL_H
#define IMPORT_MODEL_H

#include "tuner/Support/LLVM.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <filesystem>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

namespace google::protobuf {
class Arena;
} // namespace google::protobuf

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
};

struct NodeRecord {
  /// The node's own name or, without one, that of its first output.
  StringRef name;
  StringRef op;
  /// Empty for the standard operators.
  StringRef domain;
  /// The path of the PyTorch module that it came from, if that is known.
  std::string scope;
  /// An empty name stands for one that is left out.
  SmallVector<StringRef, 3> inputs;
  SmallVector<StringRef, 1> outputs;
  SmallVector<AttributeRecord, 0> attributes;
};

/// The records point into storage that the model owns.
class Model {
public:
  /// Throws unless the file holds an ONNX model.
  explicit Model(const std::filesystem::path &file);
  ~Model();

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

private:
  std::unique_ptr<google::protobuf::Arena> arena;
};

} // namespace tuner::importer

#endif // IMPORT_MODEL_H

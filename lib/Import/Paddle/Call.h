// One op of a Paddle program, on its way to becoming ONNX nodes. Whatever a
// translation asks for throws if it is not what the op has.

#ifndef IMPORT_PADDLE_CALL_H
#define IMPORT_PADDLE_CALL_H

#include "Import/Errors.h"
#include "Import/Model.h"

#include <nlohmann/json.hpp>

namespace tuner::importer::paddle {

using Json = nlohmann::json;
using Integers = SmallVector<int64_t>;

struct Operand {
  StringRef name;
  /// With -1 for a size that is not fixed.
  Integers shape;
  /// What a `full` or a `full_int_array` holds.
  const Json *known = nullptr;
  /// The tensors of a list.
  SmallVector<StringRef, 0> members;
  /// Whether a parameter that trains flows into it.
  bool needsGradient = false;
};

/// By the numbers of the file.
using Operands = std::map<int64_t, Operand>;

DataType parseElement(StringRef name);
Integers readShape(const Json &result);
/// Also reads a list of attributes.
Integers readIntegers(const Json &list);

class Call {
public:
  Call(const Json &record, StringRef label, Model &model, Operands &operands,
       bool trains);

  bool isTraining() const { return trains; }

  bool hasInput(size_t index) const;
  const Operand &getInput(size_t index) const;
  StringRef operator[](size_t index) const { return getInput(index).name; }
  int64_t getRank(size_t index) const {
    return std::ssize(getInput(index).shape);
  }
  /// An input that holds integers as a vector, or as a list of scalars.
  StringRef getVector(size_t index);
  const Json &getKnown(size_t index) const;

  const Json &getAttribute(StringRef name) const;
  template <typename T>
  T get(StringRef name) const {
    return getAttribute(name).get<T>();
  }
  double getReal(StringRef name) const;

  /// Appends a node, and returns the name of its output.
  StringRef emit(StringRef op, ArrayRef<StringRef> inputs,
                 ArrayRef<AttributeRecord> attributes = {});
  ArrayRef<int64_t> save(ArrayRef<int64_t> integers);
  StringRef integers(ArrayRef<int64_t> values);
  StringRef real(double value);
  /// A scalar with the element type of `model`.
  StringRef like(StringRef model, double value);
  StringRef cast(StringRef input, DataType element);

  /// The first result, which is all that is translated.
  Operand &getResult() { return result; }

private:
  const Json &record;
  StringRef label;
  std::string scope;
  Model &model;
  const Operands &operands;
  bool trains;
  Operand result;
};

/// Returns the first result's name. Null for an op that is not supported.
using Translation = StringRef (*)(Call &op);
Translation findTranslation(StringRef name);

} // namespace tuner::importer::paddle

#endif // IMPORT_PADDLE_CALL_H

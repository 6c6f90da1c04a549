// The tuner dialect, with its attributes and types.

#ifndef TUNER_IR_DIALECT_H
#define TUNER_IR_DIALECT_H

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "tuner/Precision/Interfaces.h"

#include "tuner/IR/Enums.h.inc"

namespace tuner {

/// An update rule and its settings.
struct OptimizerSettings {
  explicit OptimizerSettings(OptimizerKind kind = OptimizerKind::AdamW);

  /// The tensors that the rule keeps for each parameter.
  ArrayRef<StringLiteral> getStateNames() const;

  bool operator==(const OptimizerSettings &) const = default;

  OptimizerKind kind;
  double learningRate = 1e-3;
  double weightDecay = 0;
  double momentum = 0.9;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  double coefficient = 1e-3;
};

/// A double as a parameter of an attribute, which must hash and print exactly.
struct Real {
  // NOLINTNEXTLINE(google-explicit-constructor)
  Real(double value = 0) : value(value) {}
  bool operator==(const Real &) const = default;

  double value;
};

/// Marks the attributes that a program can declare.
template <typename Attr>
class IsDeclaration : public AttributeTrait::TraitBase<Attr, IsDeclaration> {};

constexpr int64_t kDefaultBucketBytes = int64_t{32} << 20;

constexpr MeshAxes kReplicaAxes = MeshAxes::Data | MeshAxes::Sharding;
constexpr MeshAxes kAllMeshAxes = kReplicaAxes | MeshAxes::Tensor;

llvm::hash_code hash_value(Real number);
llvm::hash_code hash_value(const OptimizerSettings &settings);
llvm::hash_code hash_value(const LossScaler &settings);

/// Says why this release cannot read a format version, if it cannot.
std::optional<std::string> describeUnknownFormat(int64_t version);

/// Limits on a tensor, which keep sizes in bytes far from overflow.
constexpr int64_t kMaxRank = 16;
constexpr int64_t kMaxElements = int64_t{1} << 48;

/// Whether a shape is static and within those limits.
bool isSupportedShape(ArrayRef<int64_t> shape);

/// Whether the dialect's ops take values of this type.
bool isSupportedTensor(Type type);

/// The bytes that a tensor takes in memory, where a boolean takes one.
int64_t countBytes(Type tensorType);

} // namespace tuner

#define GET_ATTRDEF_CLASSES
#include "tuner/IR/Attributes.h.inc"

#define GET_TYPEDEF_CLASSES
#include "tuner/IR/Types.h.inc"

#include "tuner/IR/Dialect.h.inc"

#endif // TUNER_IR_DIALECT_H

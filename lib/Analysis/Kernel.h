// A group of fused ops, as expressions over one nest of loops.

#ifndef TUNER_LIB_ANALYSIS_KERNEL_H
#define TUNER_LIB_ANALYSIS_KERNEL_H

#include "tuner/IR/Shapes.h"

#include <string>

namespace tuner {

/// Which element of a tensor, counted in row-major order, a point of the loop
/// nest refers to: `offset` plus each loop's index times its stride.
struct Access {
  int64_t offset = 0;
  Shape strides;

  bool operator==(const Access &) const = default;
};

/// An index into a kernel's expressions.
using ExprId = unsigned;

/// A scalar at each point of the loop nest. One whose `element` is a 16-bit
/// float is held as an f32, and is rounded only by `Convert`.
struct Expr {
  enum class Kind : uint8_t {
    /// The element of `tensor` at `access`.
    Load,
    /// The number that `access` gives, as an i64.
    Position,
    /// The scalar `constant`.
    Constant,
    /// Its operand, as `tuner.cast` would convert it.
    Convert,
    /// The pointwise op that `op` is an example of.
    Apply,
    /// Its operand, combined over the reduced loops.
    Sum,
    Max
  };

  bool isReduction() const { return kind == Kind::Sum || kind == Kind::Max; }
  bool operator==(const Expr &other) const;

  Kind kind = Kind::Constant;
  Type element;
  SmallVector<ExprId, 3> operands;
  Value tensor;
  Access access;
  Attribute constant;
  Operation *op = nullptr;
};

struct Store {
  Value tensor;
  Access access;
  ExprId value = 0;
};

struct Kernel {
  /// Returns the expression's number, after adding it unless it is there.
  ExprId intern(Expr expr);

  bool hasReductions() const { return llvm::is_contained(isReduced, true); }

  /// Whether the store writes a different element at each point, and not one
  /// for all points of the reduced loops.
  bool variesInReducedLoops(const Store &store) const;

  /// The tensors that it loads and stores, once each, in a fixed order.
  SmallVector<Value> listTensors() const;

  /// Drops what no store needs, and merges loops that act as one.
  void simplify();

  /// Equal for kernels that the same code can run, on their `listTensors`.
  std::string getSignature() const;

  /// The sizes of the loops, outermost first.
  Shape shape;
  SmallVector<bool, 6> isReduced;
  /// Operands come before their users.
  SmallVector<Expr, 0> exprs;
  SmallVector<Store, 1> stores;
};

} // namespace tuner

#endif // TUNER_LIB_ANALYSIS_KERNEL_H

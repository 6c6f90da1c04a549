// Matrix products.

#include "Import/Converters/Converters.h"

using namespace tuner;
using namespace tuner::importer;

static Shape join(ArrayRef<int64_t> batch, ArrayRef<int64_t> matrix) {
  Shape shape(batch);
  llvm::append_range(shape, matrix);
  checkShape(shape);
  return shape;
}

/// Multiplies `[..., M, K]` by `[..., K, N]`, broadcasting the leading axes.
static Value multiply(TensorBuilder &b, Value lhs, Value rhs) {
  ArrayRef<int64_t> left = shapeOf(lhs).take_back(2);
  ArrayRef<int64_t> right = shapeOf(rhs).take_back(2);
  require(left[1] == right[0], "cannot multiply the shapes {0} and {1}",
          List{shapeOf(lhs)}, List{shapeOf(rhs)});
  Shape batch =
      broadcastShapes(shapeOf(lhs).drop_back(2), shapeOf(rhs).drop_back(2));
  Shape shape = join(batch, {left[0], right[1]});
  if (left[1] == 1) {
    lhs = b.broadcast(lhs, shape);
    return b.mul(lhs, b.broadcast(rhs, shape));
  }
  lhs = b.broadcast(lhs, join(batch, left));
  if (rankOf(rhs) > 2)
    rhs = b.broadcast(rhs, join(batch, right));
  return b.matmul(lhs, rhs);
}

static Value convertMatMul(Node &node, TensorBuilder &b) {
  Value lhs = node.getInput(0, Elements::Floats);
  Value rhs = node.getInputLike(1, lhs);
  require(rankOf(lhs) > 0 && rankOf(rhs) > 0, "cannot multiply a scalar");
  bool isRow = rankOf(lhs) == 1;
  bool isColumn = rankOf(rhs) == 1;
  if (isRow)
    lhs = b.reshape(lhs, {1, countElements(lhs)});
  if (isColumn)
    rhs = b.reshape(rhs, {countElements(rhs), 1});
  Value product = multiply(b, lhs, rhs);
  Shape shape(shapeOf(product));
  if (isRow)
    shape.erase(shape.end() - 2);
  if (isColumn)
    shape.pop_back();
  return b.reshape(product, shape);
}

static Value convertGemm(Node &node, TensorBuilder &b) {
  Value lhs = node.getInput(0, Elements::Floats);
  Value rhs = node.getInputLike(1, lhs);
  require(rankOf(lhs) == 2 && rankOf(rhs) == 2,
          "it needs matrices, not the shapes {0} and {1}", List{shapeOf(lhs)},
          List{shapeOf(rhs)});
  if (node.getFlag("transA"))
    lhs = b.transpose(lhs, {1, 0});
  if (node.getFlag("transB"))
    rhs = b.transpose(rhs, {1, 0});
  Value product = b.mul(multiply(b, lhs, rhs), node.getReal("alpha", 1));
  double beta = node.getReal("beta", 1);
  if (!node.hasInput(2))
    return product;
  Value addend = b.mul(node.getInputLike(2, lhs), beta);
  return b.add(product, broadcastTo(b, addend, shapeOf(product)));
}

ArrayRef<Converter> importer::getContractionConverters() {
  static constexpr auto kConverters = std::to_array<Converter>({
      {"Gemm", 3, convertGemm},
      {"MatMul", 2, convertMatMul},
  });
  return kConverters;
}

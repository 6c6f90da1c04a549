#include "IR/Verification.h"
#include "mlir/IR/PatternMatch.h"
#include "tuner/IR/Evaluate.h"
#include "tuner/IR/Ops.h"

using namespace tuner;

#define GET_OP_CLASSES
#include "tuner/IR/ContractionOps.cpp.inc"

void TunerDialect::registerContractionOps() {
  addOperations<
#define GET_OP_LIST
#include "tuner/IR/ContractionOps.cpp.inc"
      >();
}

static double countProducts(Value tensor, int64_t perElement) {
  return static_cast<double>(countElements(tensor)) *
         static_cast<double>(perElement);
}

static bool isZeroBias(Value bias) { return bias && getSplatValue(bias) == 0; }

//===----------------------------------------------------------------------===//
// MatmulOp
//===----------------------------------------------------------------------===//

/// The rows and columns of an operand as it is multiplied.
static std::pair<int64_t, int64_t> getMatrixSize(Value operand,
                                                 bool transposed) {
  ArrayRef<int64_t> stored = shapeOf(operand).take_back(2);
  return {stored[transposed ? 1 : 0], stored[transposed ? 0 : 1]};
}

int64_t MatmulOp::getDepth() {
  return getMatrixSize(getLhs(), getTransposeLhs()).second;
}

double MatmulOp::getFlops() {
  return 2 * countProducts(getResult(), getDepth());
}

bool MatmulOp::isOperandNarrowable(unsigned index) { return index < 2; }

LogicalResult MatmulOp::verify() {
  if (failed(verifyMinimumRank(*this, "lhs", getLhs(), 2)) ||
      failed(verifyMinimumRank(*this, "rhs", getRhs(), 2)))
    return failure();
  ArrayRef<int64_t> batch = shapeOf(getLhs()).drop_back(2);
  ArrayRef<int64_t> rhsBatch = shapeOf(getRhs()).drop_back(2);
  if (batch != rhsBatch && (!rhsBatch.empty() || getTransposeLhs()))
    return emitOpError("operands must have the same leading axes, got [")
           << batch << "] and [" << rhsBatch << "]";

  auto [rows, depth] = getMatrixSize(getLhs(), getTransposeLhs());
  auto [rhsDepth, columns] = getMatrixSize(getRhs(), getTransposeRhs());
  if (depth != rhsDepth)
    return emitOpError("contracted axes must agree, got ")
           << depth << " and " << rhsDepth;
  Shape shape(batch);
  shape.append({rows, columns});
  if (failed(verifyShape(*this, "result", getResult(), shape)))
    return failure();
  return verifyShape(*this, "bias", getBias(), columns);
}

static Value getTransposedMatrix(Value value) {
  auto transpose = value.getDefiningOp<TransposeOp>();
  return transpose && transpose.isMatrixTranspose() ? transpose.getInput()
                                                    : Value();
}

/// Absorbs transposes of the operands, and drops a bias of zeros.
static LogicalResult simplifyOperands(MatmulOp op, PatternRewriter &rewriter) {
  Value lhs = rankOf(op.getLhs()) == rankOf(op.getRhs())
                  ? getTransposedMatrix(op.getLhs())
                  : Value();
  Value rhs = getTransposedMatrix(op.getRhs());
  bool dropBias = isZeroBias(op.getBias());
  if (!lhs && !rhs && !dropBias)
    return failure();
  rewriter.modifyOpInPlace(op, [&] {
    if (lhs) {
      op.getLhsMutable().assign(lhs);
      op.setTransposeLhs(!op.getTransposeLhs());
    }
    if (rhs) {
      op.getRhsMutable().assign(rhs);
      op.setTransposeRhs(!op.getTransposeRhs());
    }
    if (dropBias)
      op.getBiasMutable().clear();
  });
  return success();
}

/// Multiplies rows where they are, instead of flattening them before and
/// restoring them after.
static LogicalResult keepRowAxes(ReshapeOp after, PatternRewriter &rewriter) {
  auto op = after.getInput().getDefiningOp<MatmulOp>();
  if (!op || !op->hasOneUse() || rankOf(op.getRhs()) != 2 ||
      op.getTransposeLhs())
    return failure();
  auto before = op.getLhs().getDefiningOp<ReshapeOp>();
  if (!before || rankOf(before.getInput()) < 2 || rankOf(after) < 2)
    return failure();
  ArrayRef<int64_t> rows = shapeOf(before.getInput());
  if (rows.back() != op.getDepth() ||
      shapeOf(after).back() != shapeOf(op).back() ||
      rows.drop_back() != shapeOf(after).drop_back())
    return failure();
  rewriter.modifyOpInPlace(op, [&] {
    op.getLhsMutable().assign(before.getInput());
    op.getResult().setType(after.getType());
  });
  rewriter.replaceOp(after, op);
  return success();
}

void MatmulOp::getCanonicalizationPatterns(RewritePatternSet &patterns,
                                           MLIRContext *) {
  patterns.add(simplifyOperands);
  patterns.add(keepRowAxes);
}

//===----------------------------------------------------------------------===//
// Convolutions and pools
//===----------------------------------------------------------------------===//

/// Checks a window of `size` that slides over `input` to give `output`.
static LogicalResult verifyWindow(Operation *op, const Window &window,
                                  ArrayRef<int64_t> size, Value input,
                                  Value output, int64_t outputChannels) {
  constexpr int64_t kMaxEntry = (int64_t{1} << 31) - 1;
  ArrayRef<int64_t> spatial = shapeOf(input).drop_front(2);
  auto verifyList = [&](StringRef name, ArrayRef<int64_t> list,
                        int64_t least) -> LogicalResult {
    if (list.size() != spatial.size())
      return op->emitOpError()
             << name << " must have an entry for each of " << spatial.size()
             << " spatial axes, got [" << list << "]";
    for (int64_t entry : list)
      if (entry < least || entry > kMaxEntry)
        return op->emitOpError() << name << " must be in [" << least << ", "
                                 << kMaxEntry << "], got " << entry;
    return success();
  };
  if (failed(verifyList("window sizes", size, 1)) ||
      failed(verifyList("strides", window.strides, 1)) ||
      failed(verifyList("dilations", window.dilations, 1)) ||
      failed(verifyList("pads", window.padsBefore, 0)) ||
      failed(verifyList("pads", window.padsAfter, 0)))
    return failure();

  Shape shape = window.countPositions(spatial, size);
  if (*llvm::min_element(shape) < 1)
    return op->emitOpError("a window of [")
           << size << "] does not fit into [" << spatial << "]";
  shape.insert(shape.begin(), {shapeOf(input)[0], outputChannels});
  return verifyShape(op, "output", output, shape);
}

static LogicalResult verifySpatialRank(Operation *op, Value input) {
  if (rankOf(input) >= 3 && rankOf(input) <= 5)
    return success();
  return op->emitOpError("input must have 1 to 3 spatial axes, got ")
         << input.getType();
}

template <typename Op>
static LogicalResult verifyConvolution(Op op, Value input, Value filter,
                                       Value output) {
  if (failed(verifySpatialRank(op, input)) ||
      failed(verifyMinimumRank(op, "filter", filter, 3)))
    return failure();
  int64_t groups = op.getGroups();
  int64_t channels = shapeOf(input)[1];
  int64_t filters = shapeOf(filter)[0];
  if (groups < 1 || filters % groups != 0 || channels % groups != 0 ||
      shapeOf(filter)[1] != channels / groups)
    return op.emitOpError("a filter of [")
           << shapeOf(filter) << "] does not suit " << channels
           << " channels in " << groups << " groups";
  return verifyWindow(op, op.getWindow(), shapeOf(filter).drop_front(2), input,
                      output, filters);
}

static double countConvolutionFlops(Value filter, Value output) {
  return 2 *
         countProducts(output, llvm::product_of(shapeOf(filter).drop_front()));
}

LogicalResult ConvolutionOp::verify() {
  if (failed(verifyConvolution(*this, getInput(), getFilter(), getResult())))
    return failure();
  return verifyShape(*this, "bias", getBias(), shapeOf(getFilter())[0]);
}

OpFoldResult ConvolutionOp::fold(FoldAdaptor) {
  if (!isZeroBias(getBias()))
    return {};
  getBiasMutable().clear();
  return getResult();
}

double ConvolutionOp::getFlops() {
  return countConvolutionFlops(getFilter(), getResult());
}

bool ConvolutionOp::isOperandNarrowable(unsigned index) { return index < 2; }

LogicalResult ConvolutionInputGradOp::verify() {
  return verifyConvolution(*this, getResult(), getFilter(), getGradient());
}

double ConvolutionInputGradOp::getFlops() {
  return countConvolutionFlops(getFilter(), getGradient());
}

LogicalResult ConvolutionFilterGradOp::verify() {
  return verifyConvolution(*this, getInput(), getResult(), getGradient());
}

double ConvolutionFilterGradOp::getFlops() {
  return countConvolutionFlops(getResult(), getGradient());
}

template <typename Op>
static LogicalResult verifyPool(Op op, Value output) {
  if (failed(verifySpatialRank(op, op.getInput())))
    return failure();
  return verifyWindow(op, op.getWindow(), op.getSize(), op.getInput(), output,
                      shapeOf(op.getInput())[1]);
}

LogicalResult MaxPoolOp::verify() { return verifyPool(*this, getResult()); }

LogicalResult MaxPoolGradOp::verify() {
  return verifyPool(*this, getGradient());
}

//===----------------------------------------------------------------------===//
// Attention
//===----------------------------------------------------------------------===//

template <typename Op>
static Shape getScoreShape(Op op) {
  ArrayRef<int64_t> query = shapeOf(op.getQuery());
  return {query[0], query[2], query[1], shapeOf(op.getKey())[1]};
}

template <typename Op>
static LogicalResult verifyAttention(Op op, Value output) {
  ArrayRef<int64_t> query = shapeOf(op.getQuery());
  ArrayRef<int64_t> key = shapeOf(op.getKey());
  ArrayRef<int64_t> value = shapeOf(op.getValue());
  if (query.size() != 4 || key.size() != 4 || value.size() != 4 ||
      key[0] != query[0] || key[3] != query[3] || key[2] == 0 ||
      query[2] % key[2] != 0 || key.drop_back() != value.drop_back())
    return op.emitOpError("operands must be [B, S, H, D], [B, T, G, D] and "
                          "[B, T, G, E], where G divides H, got [")
           << query << "], [" << key << "] and [" << value << "]";

  Shape scores = getScoreShape(op);
  auto repeatsTo = [](int64_t size, int64_t target) {
    return size == 1 || size == target;
  };
  for (Value each : {Value(op.getBias()), Value(op.getMask())})
    if (each && !llvm::all_of_zip(shapeOf(each), scores, repeatsTo))
      return op.emitOpError("bias and mask must broadcast to [")
             << ArrayRef(scores) << "], got [" << shapeOf(each) << "]";
  if (failed(
          verifyShape(op, "output", output, replaceAxis(query, 3, value[3]))))
    return failure();
  return verifyShape(op, "logsumexp", op.getLogsumexp(),
                     ArrayRef(scores).drop_back());
}

template <typename Op>
static double countAttentionFlops(Op op, Value output) {
  int64_t keys = shapeOf(op.getKey())[1];
  return 2 * (countProducts(op.getQuery(), keys) + countProducts(output, keys));
}

LogicalResult AttentionOp::verify() {
  return verifyAttention(*this, getResult());
}

double AttentionOp::getFlops() {
  return countAttentionFlops(*this, getResult());
}

bool AttentionOp::isOperandNarrowable(unsigned index) { return index < 3; }

LogicalResult AttentionGradOp::verify() {
  if (failed(verifyAttention(*this, getGradient())))
    return failure();
  auto verifyGradient = [&](StringRef name, Value gradient, Value operand) {
    return succeeded(verifyShape(*this, name, gradient, shapeOf(operand)));
  };
  return success(verifyGradient("query_grad", getQueryGrad(), getQuery()) &&
                 verifyGradient("key_grad", getKeyGrad(), getKey()) &&
                 verifyGradient("value_grad", getValueGrad(), getValue()) &&
                 succeeded(verifyShape(*this, "score_grad", getScoreGrad(),
                                       getScoreShape(*this))));
}

double AttentionGradOp::getFlops() {
  return 2 * countAttentionFlops(*this, getGradient());
}

bool AttentionGradOp::isOperandNarrowable(unsigned index) { return index < 4; }

bool AttentionGradOp::isResultNarrowable(unsigned index) { return index < 3; }

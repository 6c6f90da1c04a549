#include "IR/Verification.h"
#include "mlir/IR/Builders.h"
#include "tuner/IR/Ops.h"

using namespace tuner;

/// The state, old and new, has the weight's type, which is therefore all that
/// the assembly shows.
static ParseResult
parseStateTypes(OpAsmParser &, ArrayRef<OpAsmParser::UnresolvedOperand> state,
                Type weight, SmallVectorImpl<Type> &stateTypes,
                SmallVectorImpl<Type> &newStateTypes) {
  stateTypes.assign(state.size(), weight);
  newStateTypes.assign(state.size(), weight);
  return success();
}

static void printStateTypes(OpAsmPrinter &, Operation *, ValueRange, Type,
                            TypeRange, TypeRange) {}

#define GET_OP_CLASSES
#include "tuner/IR/NetworkOps.cpp.inc"

void TunerDialect::registerNetworkOps() {
  addOperations<
#define GET_OP_LIST
#include "tuner/IR/NetworkOps.cpp.inc"
      >();
}

LogicalResult DropoutOp::verify() {
  if (getRatio() >= 0 && getRatio() < 1)
    return verifySplit(*this, getInput(), getSplitAttr());
  return emitOpError("ratio must be in [0, 1), got ") << getRatio();
}

//===----------------------------------------------------------------------===//
// Norms
//===----------------------------------------------------------------------===//

/// Checks a norm's tensors, any of which may be null, by the shape they need.
template <typename Op>
static LogicalResult
verifyNorm(Op op, bool overBatch, ArrayRef<Value> likeInput,
           ArrayRef<Value> perFeature, ArrayRef<Value> statistics) {
  if (failed(verifyMinimumRank(op, "input", op.getInput(), overBatch ? 2 : 1)))
    return failure();
  auto verifyAll = [&](StringRef name, ArrayRef<Value> tensors,
                       ArrayRef<int64_t> shape) {
    return llvm::all_of(tensors, [&](Value tensor) {
      return succeeded(verifyShape(op, name, tensor, shape));
    });
  };
  ArrayRef<int64_t> shape = shapeOf(op.getInput());
  NormLayout layout = op.getLayout();
  return success(
      verifyAll("output", likeInput, shape) &&
      verifyAll("scale and bias", perFeature, shape[layout.featureAxis]) &&
      verifyAll("statistics", statistics,
                selectSizes(shape, layout.statisticAxes)));
}

NormLayout LayerNormOp::getLayout() { return {rankOf(getInput()), false}; }

bool LayerNormOp::isOperandNarrowable(unsigned index) { return index == 0; }

LogicalResult LayerNormOp::verify() {
  return verifyNorm(*this, false, {getResult()}, {getScale(), getBias()},
                    {getMean(), getVariance()});
}

NormLayout RmsNormOp::getLayout() { return {rankOf(getInput()), false}; }

bool RmsNormOp::isOperandNarrowable(unsigned index) { return index == 0; }

LogicalResult RmsNormOp::verify() {
  return verifyNorm(*this, false, {getResult()}, {getScale()},
                    {getMeanSquare()});
}

NormLayout BatchNormOp::getLayout() { return {rankOf(getInput()), true}; }

bool BatchNormOp::isOperandNarrowable(unsigned index) { return index == 0; }

LogicalResult BatchNormOp::verify() {
  return verifyNorm(*this, true, {getResult()}, {getScale(), getBias()},
                    {getMean(), getVariance()});
}

NormLayout FrozenNormOp::getLayout() { return {rankOf(getInput()), true}; }

bool FrozenNormOp::isOperandNarrowable(unsigned index) { return index == 0; }

LogicalResult FrozenNormOp::verify() {
  return verifyNorm(*this, true, {getResult()}, {getScale(), getBias()},
                    {getMean(), getVariance()});
}

NormLayout NormInputGradOp::getLayout() {
  return {rankOf(getInput()), getOverBatch()};
}

bool NormInputGradOp::isOperandNarrowable(unsigned index) { return index < 2; }

LogicalResult NormInputGradOp::verify() {
  return verifyNorm(*this, getOverBatch(), {getGradient(), getResult()},
                    {getScale()}, {getMean(), getVariance()});
}

NormLayout NormScaleGradOp::getLayout() {
  return {rankOf(getInput()), getOverBatch()};
}

bool NormScaleGradOp::isOperandNarrowable(unsigned index) { return index < 2; }

bool NormScaleGradOp::isResultNarrowable(unsigned) { return false; }

LogicalResult NormScaleGradOp::verify() {
  return verifyNorm(*this, getOverBatch(), {getGradient()}, {getResult()},
                    {getMean(), getVariance()});
}

//===----------------------------------------------------------------------===//
// Softmax and cross entropy
//===----------------------------------------------------------------------===//

LogicalResult SoftmaxOp::verify() {
  return verifyAxis(*this, getAxis(), rankOf(getInput()));
}

LogicalResult SoftmaxGradOp::verify() {
  return verifyAxis(*this, getAxis(), rankOf(getOutput()));
}

template <typename Op>
static LogicalResult verifyCrossEntropy(Op op, Value losses) {
  if (failed(verifyMinimumRank(op, "logits", op.getLogits(), 1)))
    return failure();
  ArrayRef<int64_t> rows = shapeOf(op.getLogits()).drop_back();
  SplitAttr split = op.getSplitAttr();
  if (split && split.getAxis() != std::ssize(rows))
    return op.emitOpError("can split only the last axis, got axis ")
           << split.getAxis();
  return success(
      succeeded(verifySplit(op, op.getLogits(), split)) &&
      succeeded(verifyShape(op, "labels", op.getLabels(), rows)) &&
      succeeded(verifyShape(op, "losses", losses, rows)) &&
      succeeded(verifyShape(op, "logsumexp", op.getLogsumexp(), rows)));
}

LogicalResult CrossEntropyOp::verify() {
  return verifyCrossEntropy(*this, getLosses());
}

bool CrossEntropyOp::isResultNarrowable(unsigned) { return false; }

LogicalResult CrossEntropyGradOp::verify() {
  return verifyCrossEntropy(*this, getGradient());
}

bool CrossEntropyGradOp::isOperandNarrowable(unsigned index) {
  return index == 0;
}

//===----------------------------------------------------------------------===//
// ApplyUpdateOp
//===----------------------------------------------------------------------===//

LogicalResult ApplyUpdateOp::verify() {
  OptimizerSettings settings = getOptimizer().getSettings();
  SmallVector<Type> expected(settings.getStateNames().size(),
                             getWeight().getType());
  if (llvm::equal(getState().getTypes(), expected) &&
      llvm::equal(getNewState().getTypes(), expected))
    return success();
  return emitOpError() << stringifyEnum(settings.kind) << " keeps "
                       << expected.size()
                       << " tensors of the weight's type as state";
}

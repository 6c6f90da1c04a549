#include "IR/Verification.h"
#include "mlir/IR/PatternMatch.h"
#include "tuner/IR/Ops.h"

using namespace tuner;

#define GET_OP_CLASSES
#include "tuner/IR/MovementOps.cpp.inc"

void TunerDialect::registerMovementOps() {
  addOperations<
#define GET_OP_LIST
#include "tuner/IR/MovementOps.cpp.inc"
      >();
}

OpFoldResult ConstantOp::fold(FoldAdaptor) { return getValue(); }

OpFoldResult IotaOp::fold(FoldAdaptor) {
  return tuner::detail::foldConstants(*this, {});
}

/// Makes `view` read `input`, and returns what it thereby folds to.
template <typename Op>
static OpFoldResult redirect(Op view, Value input) {
  view.getInputMutable().assign(input);
  return view.getResult();
}

//===----------------------------------------------------------------------===//
// ReshapeOp
//===----------------------------------------------------------------------===//

LogicalResult ReshapeOp::verify() {
  if (countElements(getInput()) == countElements(getResult()))
    return success();
  return emitOpError("cannot turn ")
         << countElements(getInput()) << " elements into "
         << countElements(getResult());
}

OpFoldResult ReshapeOp::fold(FoldAdaptor) {
  if (getInput().getType() == getType())
    return getInput();
  auto producer = getInput().getDefiningOp<ReshapeOp>();
  if (!producer)
    return {};
  if (producer.getInput().getType() == getType())
    return producer.getInput();
  return redirect(*this, producer.getInput());
}

//===----------------------------------------------------------------------===//
// TransposeOp
//===----------------------------------------------------------------------===//

LogicalResult TransposeOp::verify() {
  Axes sorted(getPermutation());
  llvm::sort(sorted);
  if (sorted != axisRange(0, rankOf(getInput())))
    return emitOpError("permutation must name each of ")
           << rankOf(getInput()) << " axes once, got [" << getPermutation()
           << "]";
  return verifyShape(*this, "result", getResult(),
                     selectSizes(shapeOf(getInput()), getPermutation()));
}

bool TransposeOp::isMatrixTranspose() {
  Axes axes = axisRange(0, rankOf(getInput()));
  if (axes.size() < 2)
    return false;
  std::swap(axes[axes.size() - 2], axes.back());
  return ArrayRef(axes) == getPermutation();
}

OpFoldResult TransposeOp::fold(FoldAdaptor) {
  if (llvm::is_sorted(getPermutation()))
    return getInput();
  auto producer = getInput().getDefiningOp<TransposeOp>();
  if (!producer)
    return {};
  Axes composed = selectSizes(producer.getPermutation(), getPermutation());
  if (llvm::is_sorted(composed))
    return producer.getInput();
  setPermutation(composed);
  return redirect(*this, producer.getInput());
}

/// Moving axes of size 1 moves no element.
LogicalResult TransposeOp::canonicalize(TransposeOp op,
                                        PatternRewriter &rewriter) {
  Axes moved(op.getPermutation());
  llvm::erase_if(
      moved, [&](int64_t axis) { return shapeOf(op.getInput())[axis] == 1; });
  if (!llvm::is_sorted(moved))
    return failure();
  auto reshape =
      ReshapeOp::create(rewriter, op.getLoc(), op.getType(), op.getInput());
  reshape->setDiscardableAttrs(op->getDiscardableAttrDictionary());
  rewriter.replaceOp(op, reshape);
  return success();
}

//===----------------------------------------------------------------------===//
// BroadcastOp
//===----------------------------------------------------------------------===//

LogicalResult BroadcastOp::verify() {
  if (std::ssize(getDims()) != rankOf(getInput()))
    return emitOpError("dims must have an entry for each of ")
           << rankOf(getInput()) << " axes, got [" << getDims() << "]";
  if (failed(
          verifyIncreasingAxes(*this, "dims", getDims(), rankOf(getResult()))))
    return failure();
  for (auto [size, axis] : llvm::zip_equal(shapeOf(getInput()), getDims()))
    if (size != 1 && size != shapeOf(getResult())[axis])
      return emitOpError("cannot repeat an axis of size ")
             << size << " to size " << shapeOf(getResult())[axis];
  return success();
}

OpFoldResult BroadcastOp::fold(FoldAdaptor) {
  if (getInput().getType() == getType())
    return getInput();
  auto producer = getInput().getDefiningOp<BroadcastOp>();
  if (!producer)
    return {};
  setDims(selectSizes(getDims(), producer.getDims()));
  return redirect(*this, producer.getInput());
}

//===----------------------------------------------------------------------===//
// SliceOp and ConcatOp
//===----------------------------------------------------------------------===//

LogicalResult SliceOp::verify() {
  if (failed(verifyAxis(*this, getAxis(), rankOf(getInput()))) ||
      failed(verifyPart(*this, getResult(), getInput(), getAxis())))
    return failure();
  int64_t size = shapeOf(getResult())[getAxis()];
  int64_t available = shapeOf(getInput())[getAxis()];
  if (getStart() < 0 || getStart() > available - size)
    return emitOpError("cannot take ")
           << size << " elements from " << getStart() << " of an axis of size "
           << available;
  return success();
}

OpFoldResult SliceOp::fold(FoldAdaptor) {
  if (getInput().getType() == getType())
    return getInput();
  if (auto producer = getInput().getDefiningOp<SliceOp>();
      producer && producer.getAxis() == getAxis()) {
    setStart(producer.getStart() + getStart());
    return redirect(*this, producer.getInput());
  }
  if (auto producer = getInput().getDefiningOp<ConcatOp>();
      producer && producer.getAxis() == getAxis()) {
    int64_t start = 0;
    for (Value part : producer.getInputs()) {
      if (start == getStart() && part.getType() == getType())
        return part;
      start += shapeOf(part)[getAxis()];
    }
  }
  return {};
}

LogicalResult ConcatOp::verify() {
  if (failed(verifyAxis(*this, getAxis(), rankOf(getResult()))))
    return failure();
  uint64_t total = 0;
  for (Value input : getInputs()) {
    if (failed(verifyPart(*this, input, getResult(), getAxis())))
      return failure();
    total = llvm::SaturatingAdd<uint64_t>(total, shapeOf(input)[getAxis()]);
  }
  if (std::cmp_not_equal(total, shapeOf(getResult())[getAxis()]))
    return emitOpError("inputs add up to size ")
           << total << ", but the result has "
           << shapeOf(getResult())[getAxis()];
  return success();
}

OpFoldResult ConcatOp::fold(FoldAdaptor) {
  // The others are then empty.
  for (Value input : getInputs())
    if (input.getType() == getType())
      return input;
  return {};
}

//===----------------------------------------------------------------------===//
// GatherOp and ScatterAddOp
//===----------------------------------------------------------------------===//

static LogicalResult verifyLookup(Operation *op, Value table, Value indices,
                                  int64_t axis, StringRef name, Value slices) {
  if (failed(verifyAxis(op, axis, rankOf(table))))
    return failure();
  return verifyShape(op, name, slices,
                     replaceAxis(shapeOf(table), axis, shapeOf(indices)));
}

LogicalResult GatherOp::verify() {
  return verifyLookup(*this, getInput(), getIndices(), getAxis(), "result",
                      getResult());
}

LogicalResult ScatterAddOp::verify() {
  return verifyLookup(*this, getResult(), getIndices(), getAxis(), "updates",
                      getUpdates());
}

//===----------------------------------------------------------------------===//
// Reductions
//===----------------------------------------------------------------------===//

template <typename Op>
static LogicalResult verifyReduction(Op op) {
  int64_t rank = rankOf(op.getInput());
  if (failed(verifyIncreasingAxes(op, "axes", op.getAxes(), rank)))
    return failure();
  return verifyShape(
      op, "result", op.getResult(),
      selectSizes(shapeOf(op.getInput()), otherAxes(rank, op.getAxes())));
}

LogicalResult ReduceSumOp::verify() {
  if (elementOf(getInput()) != elementOf(getResult()) &&
      !(holdsFloats(getInput()) && holdsFloats(getResult())))
    return emitOpError("cannot add up ")
           << elementOf(getInput()) << " into " << elementOf(getResult());
  return verifyReduction(*this);
}

bool ReduceSumOp::isResultNarrowable(unsigned) { return false; }

LogicalResult ReduceMaxOp::verify() { return verifyReduction(*this); }

LogicalResult CumSumOp::verify() {
  return verifyAxis(*this, getAxis(), rankOf(getInput()));
}

LogicalResult TopKOp::verify() {
  int64_t axis = rankOf(getInput()) - 1;
  if (failed(verifyMinimumRank(*this, "input", getInput(), 1)) ||
      failed(verifyPart(*this, getResult(), getInput(), axis)))
    return failure();
  if (shapeOf(getResult())[axis] <= shapeOf(getInput())[axis])
    return success();
  return emitOpError("cannot find ")
         << shapeOf(getResult())[axis] << " among " << shapeOf(getInput())[axis]
         << " elements";
}

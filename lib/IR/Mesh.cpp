// The mesh of ranks, and the splits of tensors along it.

#include "IR/Verification.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace tuner;

using ErrorFactory = function_ref<InFlightDiagnostic()>;

constexpr int64_t kMaxAxisRanks = 65536;
constexpr int64_t kMaxRanks = int64_t{1} << 24;

LogicalResult MeshAttr::verify(ErrorFactory emitError, int64_t data,
                               int64_t sharding, int64_t tensor) {
  for (int64_t size : {data, sharding, tensor})
    if (size < 1 || size > kMaxAxisRanks)
      return emitError() << "a degree must be in [1, " << kMaxAxisRanks
                         << "], got " << size
                         << (size == 0 ? "; set degree=" : "");
  if (data * sharding * tensor > kMaxRanks)
    return emitError() << "the degrees must multiply to at most " << kMaxRanks
                       << ", got " << data * sharding * tensor;
  return success();
}

int64_t MeshAttr::countRanks(MeshAxes axes) const {
  auto along = [&](MeshAxes axis, int64_t size) {
    return bitEnumContainsAny(axes, axis) ? size : 1;
  };
  return along(MeshAxes::Data, getData()) *
         along(MeshAxes::Sharding, getSharding()) *
         along(MeshAxes::Tensor, getTensor());
}

MeshAxes MeshAttr::keepProper(MeshAxes axes) const {
  for (MeshAxes axis : {MeshAxes::Data, MeshAxes::Sharding, MeshAxes::Tensor})
    if (countRanks(axis) == 1)
      axes = bitEnumClear(axes, axis);
  return axes;
}

RankedTensorType MeshAttr::getShardType(RankedTensorType whole) const {
  return whole.clone(
      {llvm::divideCeilSigned(whole.getNumElements(), getSharding())});
}

LogicalResult SplitAttr::verify(ErrorFactory emitError, int64_t axis,
                                int64_t parts, int64_t units,
                                ArrayRef<int64_t> segments) {
  if (axis < 0 || parts < 1 || parts > kMaxAxisRanks || units < 1)
    return emitError() << "a split needs an axis, 1 to " << kMaxAxisRanks
                       << " parts and some units, got " << axis << ", " << parts
                       << " and " << units;
  int64_t room = kMaxElements;
  for (int64_t size : segments) {
    if (size < 1 || size > room || size % units != 0)
      return emitError() << "a segment of " << size << " is no row of " << units
                         << " units that fits a tensor";
    room -= size;
  }
  return success();
}

int64_t SplitAttr::getWholeSize() const { return llvm::sum_of(getSegments()); }

int64_t SplitAttr::getPartSize(int64_t size) const {
  return size / getUnits() * llvm::divideCeilSigned(getUnits(), getParts());
}

RankedTensorType SplitAttr::getPartType(RankedTensorType whole) const {
  return whole.clone(
      replaceAxis(whole.getShape(), getAxis(), getPartSize(getWholeSize())));
}

LogicalResult tuner::verifySplit(Operation *op, Value tensor, SplitAttr split) {
  if (!split)
    return success();
  if (failed(verifyAxis(op, split.getAxis(), rankOf(tensor))))
    return failure();
  Shape whole =
      replaceAxis(shapeOf(tensor), split.getAxis(), split.getWholeSize());
  if (!isSupportedShape(whole))
    return op->emitOpError("splits a tensor that is too large");
  return verifyShape(op, "a part", tensor,
                     split.getPartType(typeOf(tensor)).getShape());
}

LogicalResult tuner::verifyParts(Operation *op, SplitAttr split,
                                 MeshAttr mesh) {
  if (!split || split.getParts() == mesh.getTensor())
    return success();
  return op->emitOpError("has a split in ")
         << split.getParts() << " parts, but the tensor degree is "
         << mesh.getTensor();
}

static LogicalResult verifyShares(ExchangeOp op, int64_t ranks) {
  bool gathers = op.getKind() == ExchangeKind::Gather;
  if (!gathers && op.getKind() != ExchangeKind::ScatterSum)
    return success();
  for (auto [input, output] : llvm::zip(op.getInputs(), op.getOutputs())) {
    int64_t whole = countElements(gathers ? output : input);
    int64_t share = countElements(gathers ? input : output);
    if (share != llvm::divideCeilSigned(whole, ranks))
      return op.emitOpError("cannot share ")
             << whole << " elements among " << ranks << " ranks as " << share
             << " each";
  }
  return success();
}

template <typename Op>
static LogicalResult verifyEvenParts(Op op, Value part, Value whole,
                                     MeshAttr mesh) {
  int64_t ranks = mesh.countRanks(op.getAxes());
  int64_t size = shapeOf(whole)[op.getAxis()];
  if (size % ranks == 0 && size / ranks == shapeOf(part)[op.getAxis()])
    return success();
  return op.emitOpError("cannot share an axis of size ")
         << size << " among " << ranks << " ranks as "
         << shapeOf(part)[op.getAxis()] << " each";
}

static LogicalResult verifyMeshUse(Operation *op, MeshAttr mesh,
                                   MeshAxes allowed) {
  if (auto axes = op->getAttrOfType<MeshAxesAttr>("axes");
      axes && !bitEnumContainsAll(allowed, axes.getValue()))
    return op->emitOpError("can name only the axis '")
           << stringifyEnum(allowed) << "' here, got '"
           << stringifyEnum(axes.getValue()) << "'";
  return TypeSwitch<Operation *, LogicalResult>(op)
      .Case([&](ExchangeOp op) {
        return verifyShares(op, mesh.countRanks(op.getAxes()));
      })
      .Case([&](AllGatherOp op) {
        return verifyEvenParts(op, op.getInput(), op.getResult(), mesh);
      })
      .Case<ReduceScatterOp, OwnPartOp>([&](auto op) {
        return verifyEvenParts(op, op.getResult(), op.getInput(), mesh);
      })
      .Case<DropoutOp, CrossEntropyOp, CrossEntropyGradOp>(
          [&](auto op) { return verifyParts(op, op.getSplitAttr(), mesh); })
      .Default(success());
}

LogicalResult tuner::verifyMeshUses(Operation *function, MeshAttr mesh,
                                    MeshAxes allowed) {
  WalkResult walk = function->walk([&](Operation *op) -> WalkResult {
    return verifyMeshUse(op, mesh, allowed);
  });
  return failure(walk.wasInterrupted());
}

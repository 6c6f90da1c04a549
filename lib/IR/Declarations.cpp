// What a program declares about its step, and which declarations go together.

#include "IR/Verification.h"
#include "Support/Conflicts.h"

#include <cmath>

using namespace tuner;

using ErrorFactory = function_ref<InFlightDiagnostic()>;

/// Counts of steps are exact in the f64 of a learning rate's arithmetic.
constexpr int64_t kMaxCount = int64_t{1} << 48;

static LogicalResult verifyCount(ErrorFactory emitError, StringRef name,
                                 int64_t count, int64_t least) {
  if (count < least)
    return emitError() << name << " must be " << least << " or more, got "
                       << count;
  if (count > kMaxCount)
    return emitError() << name << " must be at most " << kMaxCount << ", got "
                       << count;
  return success();
}

LogicalResult TensorParallelAttr::verify(ErrorFactory emitError,
                                         int64_t degree) {
  return MeshAttr::verify(emitError, 1, 1, degree);
}

LogicalResult DataParallelAttr::verify(ErrorFactory emitError, int64_t degree,
                                       int64_t bucketBytes) {
  if (failed(MeshAttr::verify(emitError, degree, 1, 1)))
    return failure();
  return verifyCount(emitError, "the bytes of a bucket", bucketBytes, 1);
}

LogicalResult ShardingAttr::verify(ErrorFactory emitError, int64_t degree,
                                   int64_t stage, int64_t bucketBytes) {
  if (stage < 1 || stage > 3)
    return emitError() << "stage must be 1, 2 or 3, got " << stage;
  return DataParallelAttr::verify(emitError, degree, bucketBytes);
}

LogicalResult GradientMergeAttr::verify(ErrorFactory emitError, int64_t steps,
                                        bool) {
  return verifyCount(emitError, "steps", steps, 1);
}

LogicalResult RecomputeAttr::verify(ErrorFactory emitError,
                                    int64_t memoryLimit) {
  if (memoryLimit > 0)
    return success();
  return emitError() << "the memory limit must be positive, got "
                     << memoryLimit;
}

LogicalResult GradientClipAttr::verify(ErrorFactory emitError, Real norm) {
  if (norm.value > 0 && norm.value <= std::numeric_limits<float>::max())
    return success();
  return emitError() << "norm must be positive, and finite in f32, got "
                     << norm.value;
}

LogicalResult LRScheduleAttr::verify(ErrorFactory emitError, Decay decay,
                                     int64_t warmupSteps, int64_t totalSteps,
                                     Real finalRatio) {
  if (failed(verifyCount(emitError, "the warm-up's steps", warmupSteps, 0)))
    return failure();
  if (std::isnan(finalRatio.value) || finalRatio.value < 0 ||
      finalRatio.value > 1)
    return emitError() << "the final ratio must be in [0, 1], got "
                       << finalRatio.value;
  if (decay == Decay::Linear || decay == Decay::Cosine)
    return verifyCount(emitError, "total-steps, which include the warm-up,",
                       totalSteps, warmupSteps + 1);
  if (totalSteps != 0)
    return emitError() << "total steps need a linear or cosine decay";
  if (decay == Decay::Constant && finalRatio.value != 0)
    return emitError() << "a final ratio needs a decay";
  return success();
}

LogicalResult LocalSGDAttr::verify(ErrorFactory emitError, int64_t steps,
                                   int64_t beginStep, bool) {
  return success(
      succeeded(verifyCount(emitError, "steps", steps, 1)) &&
      succeeded(verifyCount(emitError, "the begin step", beginStep, 0)));
}

LogicalResult DGCAttr::verify(ErrorFactory emitError, int64_t beginStep,
                              int64_t rampupSteps, int64_t minElements,
                              ArrayRef<Real> sparsity) {
  constexpr size_t kMaxLevels = 64;
  if (sparsity.empty() || sparsity.size() > kMaxLevels)
    return emitError() << "there must be 1 to " << kMaxLevels
                       << " sparsities, got " << sparsity.size();
  for (auto [share] : sparsity)
    if (std::isnan(share) || share < 0 || share >= 1)
      return emitError() << "a sparsity must be in [0, 1), got " << share;
  return success(
      succeeded(verifyCount(emitError, "the begin step", beginStep, 0)) &&
      succeeded(
          verifyCount(emitError, "the ramp-up's steps", rampupSteps, 1)) &&
      succeeded(verifyCount(emitError, "the least elements", minElements, 1)));
}

//===----------------------------------------------------------------------===//
// ProgramOp
//===----------------------------------------------------------------------===//

/// The name of a declaration's switch in a strategy.
static StringRef getMethod(Attribute declaration) {
  if (auto local = dyn_cast<LocalSGDAttr>(declaration);
      local && local.getAdaptive())
    return "adaptive_localsgd";
  return declaration.getAbstractAttribute().getName().split('.').second;
}

template <typename Declaration>
static int64_t getDegree(ProgramOp program) {
  auto declaration = program.getDeclared<Declaration>();
  return declaration ? declaration.getDegree() : 1;
}

ArrayRef<Attribute> ProgramOp::listDeclarations() {
  return getDeclarations() ? getDeclarationsAttr().getValue()
                           : ArrayRef<Attribute>();
}

MeshAttr ProgramOp::getMesh() {
  return MeshAttr::get(getContext(), getDegree<DataParallelAttr>(*this),
                       getDegree<ShardingAttr>(*this),
                       getDegree<TensorParallelAttr>(*this));
}

LogicalResult ProgramOp::verifyCompatible(StringRef method) {
  auto others = llvm::map_to_vector(listDeclarations(), getMethod);
  others.push_back(stringifyEnum(getOptimizer().getSettings().kind));
  for (auto [first, second, reason] : kConflicts)
    if ((first == method && llvm::is_contained(others, second)) ||
        (second == method && llvm::is_contained(others, first)))
      return mlir::emitError(getLoc())
             << first << " conflicts with " << second << ": " << reason;
  return success();
}

LogicalResult tuner::verifyDeclarations(ProgramOp program) {
  auto emitError = [&] { return mlir::emitError(program.getLoc()); };
  DenseMap<TypeID, Attribute> seen;
  for (Attribute declaration : program.listDeclarations()) {
    if (failed(program.verifyCompatible(getMethod(declaration))))
      return failure();
    if (auto [other, isNew] =
            seen.try_emplace(declaration.getTypeID(), declaration);
        !isNew)
      return emitError() << "the program cannot declare both " << other->second
                         << " and " << declaration;
  }
  OptimizerKind rule = program.getOptimizer().getSettings().kind;
  if (program.getDeclared<DGCAttr>() && rule != OptimizerKind::Momentum)
    return emitError() << "dgc needs the optimizer momentum, got "
                       << stringifyEnum(rule);
  return MeshAttr::verify(emitError, getDegree<DataParallelAttr>(program),
                          getDegree<ShardingAttr>(program),
                          getDegree<TensorParallelAttr>(program));
}

LogicalResult ProgramOp::declare(Attribute declaration) {
  SmallVector<Attribute> all(listDeclarations());
  if (llvm::is_contained(all, declaration))
    return success();
  all.insert(
      std::ranges::upper_bound(all, getMethod(declaration), {}, getMethod),
      declaration);
  ArrayAttr old = getDeclarationsAttr();
  setDeclarationsAttr(ArrayAttr::get(getContext(), all));
  if (succeeded(verifyDeclarations(*this)))
    return success();
  setDeclarationsAttr(old);
  return failure();
}

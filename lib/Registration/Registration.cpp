#include "tuner/Registration.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "tuner/Device/Passes.h"
#include "tuner/Pipeline/Passes.h"
#include "tuner/Precision/Passes.h"
#include "tuner/Precision/Upstream.h"
#include "tuner/Strategy/Passes.h"
#include "tuner/Transforms/Passes.h"

using namespace tuner;

/// A size that is not static counts as 1.
static double multiplySizes(ArrayRef<int64_t> sizes) {
  double product = 1;
  for (int64_t size : sizes)
    product *= ShapedType::isDynamic(size) ? 1 : static_cast<double>(size);
  return product;
}

static ArrayRef<int64_t> getSizes(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  return type ? type.getShape() : ArrayRef<int64_t>();
}

namespace {

struct LinalgFlops : ContractionOpInterface::FallbackModel<LinalgFlops> {
  static double getFlops(Operation *op) {
    return 2 * multiplySizes(cast<linalg::LinalgOp>(op).getStaticLoopRanges());
  }
};

/// Each element of the result is a sum over `kDepth` axes of the second
/// operand, from the one after its first.
template <size_t kDepth>
struct TosaFlops : ContractionOpInterface::FallbackModel<TosaFlops<kDepth>> {
  static double getFlops(Operation *op) {
    ArrayRef<int64_t> weights = getSizes(op->getOperand(1));
    return 2 * multiplySizes(getSizes(op->getResult(0))) *
           (weights.empty() ? 1 : multiplySizes(weights.slice(1, kDepth)));
  }
};

} // namespace

template <typename Model, typename... Ops>
static void attach(MLIRContext *context) {
  (Ops::template attachInterface<Model>(*context), ...);
}

void tuner::registerTunerDialect(DialectRegistry &registry) {
  registry.insert<TunerDialect>();
  registerUpstreamPrecisionModels(registry);
  // With these, a program without stages can be cut by its FLOPs.
  registry.addExtension(+[](MLIRContext *context, linalg::LinalgDialect *) {
    using namespace linalg;
    attach<LinalgFlops, linalg::MatmulOp, BatchMatmulOp, ContractOp, MatvecOp,
           VecmatOp, Conv1DNcwFcwOp, Conv1DNwcWcfOp, Conv2DNchwFchwOp,
           Conv2DNgchwGfchwOp, Conv2DNhwcFhwcOp, Conv2DNhwcHwcfOp,
           Conv3DNcdhwFcdhwOp, Conv3DNdhwcDhwcfOp>(context);
  });
  registry.addExtension(+[](MLIRContext *context, tosa::TosaDialect *) {
    attach<TosaFlops<1>, tosa::MatMulOp>(context);
    attach<TosaFlops<3>, tosa::Conv2DOp>(context);
    attach<TosaFlops<4>, tosa::Conv3DOp>(context);
  });
}

void tuner::registerTunerPasses(
    std::shared_ptr<const MetaOptimizerRegistry> metaOptimizers) {
  registerDevicePasses();
  registerPipelinePasses();
  registerPrecisionPasses();
  registerTransformsPasses();
  if (metaOptimizers)
    registerStrategyPass(std::move(metaOptimizers));
  else
    registerStrategyPasses();
}

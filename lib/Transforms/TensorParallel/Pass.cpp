#include "Support/Names.h"
#include "Transforms/TensorParallel/Division.h"
#include "mlir/IR/Remarks.h"
#include "tuner/Transforms/Passes.h"

namespace tuner {
#define GEN_PASS_DEF_TENSORPARALLELPASS
#include "tuner/Transforms/Passes.h.inc"
} // namespace tuner

using namespace tuner;

static void eraseDeadOps(ProgramOp program) {
  for (Operation &op :
       llvm::make_early_inc_range(llvm::reverse(program.getBody().front())))
    if (isOpTriviallyDead(&op))
      op.erase();
}

static void explain(ArrayRef<DividedIndex> indices, StringRef name,
                    int64_t degree) {
  for (const DividedIndex &index : indices)
    remark::passed(index.seed->getLoc(),
                   remark::RemarkOpts::name(name).category("tensor-parallel"))
        << remark::metric("source", describeSource(index.seed->getLoc()))
        << remark::metric("units", index.units)
        << remark::metric("padding",
                          llvm::alignTo(index.units, degree) - index.units)
        << remark::metric("ops", index.ops)
        << remark::metric("parameters", index.parameters);
}

/// Padding is right, but ranks that hold nothing else are wasted.
static void warnOfIdleRanks(ArrayRef<DividedIndex> layers, int64_t degree) {
  const auto *narrow = llvm::find_if(
      layers, [&](const DividedIndex &index) { return index.units < degree; });
  if (narrow != layers.end())
    emitWarning(narrow->seed->getLoc())
        << "this layer divides into " << narrow->units
        << " units, such as heads, "
        << "so " << degree - narrow->units << " of " << degree
        << " ranks hold only padding";
}

namespace {
struct TensorParallelPass
    : tuner::impl::TensorParallelPassBase<TensorParallelPass> {
  using Base::Base;

  void runOnOperation() final {
    FailureOr<ProgramOp> program =
        findProgram(getOperation(), "--tensor-parallel");
    if (failed(program) || failed(run(*program)))
      signalPassFailure();
  }

  LogicalResult run(ProgramOp program) {
    auto refuse = [&] {
      return emitError(program.getLoc()) << "--tensor-parallel: ";
    };
    auto declaration = TensorParallelAttr::getChecked(refuse, &getContext(),
                                                      degree.getValue());
    if (!declaration || degree == 1)
      return success(static_cast<bool>(declaration));
    if (program.getDeclared<TensorParallelAttr>())
      return refuse() << "the program is divided already";
    if (program.isDifferentiated())
      return refuse() << "it needs a forward program; run it before --autodiff "
                         "and --recompute";
    if (failed(program.verifyCompatible(TensorParallelAttr::getMnemonic())))
      return failure();

    eraseDeadOps(program);
    Division division = divide(Dataflow(program), degree, sequenceParallel);
    if (division.layers.empty())
      return refuse()
             << "found nothing to divide: no index leads from one "
                "weight to another, and there is no embedding or cross "
                "entropy";
    if (failed(program.declare(declaration)))
      return failure();
    if (sequenceParallel && division.sequences.empty())
      emitWarning(program.getLoc(), "sequence-parallel changes nothing, since "
                                    "no norm follows a divided layer");
    warnOfIdleRanks(division.layers, degree);
    explain(division.layers, "layer", degree);
    explain(division.sequences, "sequence", degree);
    applyDivision(program, division);
    eraseDeadOps(program);
    return success();
  }
};
} // namespace

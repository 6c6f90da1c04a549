#include "Search/Sample.h"

#include "Analysis/Blocks.h"

using namespace tuner;
using namespace tuner::search;

/// Whether `later` does the work of `earlier` again, on other values.
static bool repeats(const Dataflow &dataflow, ArrayRef<Operation *> earlier,
                    ArrayRef<Operation *> later) {
  return llvm::equal(earlier, later, [&](Operation *lhs, Operation *rhs) {
    return lhs->getName() == rhs->getName() && isMemoryEffectFree(rhs) &&
           !dataflow.getChangingBuffer(rhs) &&
           lhs->getOperandTypes() == rhs->getOperandTypes() &&
           lhs->getResultTypes() == rhs->getResultTypes();
  });
}

static void eraseDeadOps(ProgramOp program) {
  DenseSet<Attribute> used;
  for (Operation &op :
       llvm::make_early_inc_range(llvm::reverse(program.getBody().front()))) {
    if (isOpTriviallyDead(&op) || (isa<ReadOp>(op) && op.use_empty()))
      op.erase();
    else if (auto name = op.getAttrOfType<FlatSymbolRefAttr>("parameter"))
      used.insert(name.getAttr());
  }
  for (auto parameter :
       llvm::make_early_inc_range(program.getParentOp().getOps<ParameterOp>()))
    if (!used.contains(parameter.getSymNameAttr()))
      parameter.erase();
}

Sample Sample::take(OwningOpRef<ModuleOp> module) {
  Sample sample{std::move(module)};
  ProgramOp program = sample.getProgram();
  Dataflow dataflow(program);
  ForwardChain chain(dataflow);
  std::vector<size_t> cuts = findBlockCuts(chain);
  bool hasBlocks = !cuts.empty();
  size_t first = !hasBlocks || startsWithBlock(chain) ? 0 : cuts.front();
  size_t last = hasBlocks ? cuts.back() : chain.getOps().size();
  std::vector<bool> forbidden = chain.findForbiddenCuts();
  llvm::erase_if(cuts, [&](size_t cut) {
    return cut >= forbidden.size() || forbidden[cut];
  });
  cuts.push_back(chain.getOps().size());

  TunerDialect::StageAttrHelper annotations(program.getContext());
  for (Operation &op : program.getBody().front())
    op.removeDiscardableAttr(annotations.getName());
  Builder builder(program);
  ArrayRef<Operation *> kept;
  size_t begin = 0;
  for (size_t end : cuts) {
    ArrayRef<Operation *> ops = chain.getOps().slice(begin, end - begin);
    bool isBlock = end > first && begin < last;
    begin = end;
    if (isBlock && !kept.empty() && sample.parts.back().isBlock &&
        repeats(dataflow, kept, ops)) {
      for (auto [original, again] : llvm::zip_equal(kept, ops))
        again->replaceAllUsesWith(original);
      ++sample.parts.back().repeats;
      continue;
    }
    for (Operation *op : kept = ops)
      annotations.setAttr(op,
                          builder.getI64IntegerAttr(std::ssize(sample.parts)));
    sample.parts.push_back({1, isBlock});
  }
  eraseDeadOps(program);
  return sample;
}

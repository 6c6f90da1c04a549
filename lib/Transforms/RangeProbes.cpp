#include "tuner/Transforms/RangeProbes.h"

#include "tuner/IR/TensorBuilder.h"

using namespace tuner;

namespace {

/// Adds probes to one binding, and to a copy of its sub-program that no other
/// binding shares.
class Prober {
public:
  Prober(BindOp binding, SymbolTable &symbols, std::vector<RangeProbe> &probes)
      : binding(binding), probes(probes) {
    callee = cast<SubprogramOp>(symbols.lookup(binding.getCallee())->clone());
    binding.setCallee(symbols.insert(callee).getValue());
  }

  void run() {
    Block &body = callee.getBody().front();
    SmallVector<std::pair<Value, std::string>> values;
    for (auto [argument, operand] :
         llvm::zip_equal(body.getArguments(), binding.getReads())) {
      auto slot = operand.getDefiningOp<SlotOp>();
      if (slot.getKind() == SlotKind::Input ||
          slot.getKind() == SlotKind::Parameter)
        values.emplace_back(argument, getRangeKey(slot.getLabelText()));
    }
    for (Operation &op : body.without_terminator())
      if (isa<PrecisionOpInterface>(op) && op.getNumResults() > 0)
        values.emplace_back(op.getResult(0), getRangeKey(&op));
    for (auto &[value, key] : values)
      if (isSupportedTensor(value.getType()) && holdsFloats(value))
        probe(value, std::move(key));

    body.getTerminator()->insertOperands(0, results);
    callee.setType(FunctionType::get(callee.getContext(),
                                     body.getArgumentTypes(),
                                     body.getTerminator()->getOperandTypes()));
    callee.removeArgAttrsAttr();
    callee.removeResAttrsAttr();
    binding.getReadsMutable().append(slots);
    llvm::append_range(slots, binding.getWrites());
    binding.getWritesMutable().assign(slots);
  }

private:
  void probe(Value value, std::string key) {
    OpBuilder builder(value.getContext());
    builder.setInsertionPointAfterValue(value);
    TensorBuilder b(builder, value.getLoc());
    Value magnitude = b.apply<AbsOp>(b.widen(value));
    Value infinity =
        b.splatLike(magnitude, std::numeric_limits<double>::infinity());
    Value finite =
        b.keepWhere(b.compare(Predicate::Less, magnitude, infinity), magnitude);
    Value isCounted =
        b.compare(Predicate::Less, b.splatLike(finite, 0), finite);

    Axes all = axisRange(0, rankOf(value));
    Type f64 = builder.getF64Type();
    std::string label = "range" + std::to_string(probes.size());
    const RangeProbe &added = probes.emplace_back(
        std::move(key), binding.getParentOp().getIndex(), label + ".largest",
        label + ".sum", label + ".count");
    track<MaxOp>(b, added.largest, b.cast(b.maximum(finite, all), f64));
    track<AddOp>(b, added.sum, b.sum(b.cast(finite, f64), all));
    track<AddOp>(b, added.count, b.sum(b.cast(isCounted, f64), all));
  }

  template <typename Combine>
  void track(TensorBuilder &b, StringRef label, Value figure) {
    OpBuilder builder(binding);
    slots.push_back(SlotOp::create(builder, b.getLoc(), SlotKind::State,
                                   builder.getStringAttr(label),
                                   typeOf(figure)));
    Value old = callee.getBody().addArgument(figure.getType(), b.getLoc());
    results.push_back(b.apply<Combine>(old, figure));
  }

  BindOp binding;
  SubprogramOp callee;
  std::vector<RangeProbe> &probes;
  SmallVector<Value> slots, results;
};

} // namespace

std::vector<RangeProbe> tuner::addRangeProbes(PlanOp plan) {
  SymbolTable symbols(plan.getParentOp());
  std::vector<RangeProbe> probes;
  for (StageOp stage : plan.getOps<StageOp>())
    for (BindOp binding : stage.getOps<BindOp>())
      if (binding.getKind() == JobKind::Prologue ||
          binding.getKind() == JobKind::Forward)
        Prober(binding, symbols, probes).run();
  return probes;
}

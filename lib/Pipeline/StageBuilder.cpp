#include "Pipeline/StageBuilder.h"

using namespace tuner;

JobBuilder::JobBuilder(JobKind kind, Location loc)
    : kind(kind), loc(loc), builder(loc.getContext()) {
  builder.setInsertionPointToEnd(&body.emplaceBlock());
}

void JobBuilder::clone(Operation *op) {
  Operation *copy = builder.clone(*op, mapping);
  // The job now says what the role, origin and stage said.
  NamedAttrList kept;
  for (NamedAttribute attribute : copy->getDiscardableAttrs())
    if (!isa_and_nonnull<TunerDialect>(attribute.getNameDialect()))
      kept.push_back(attribute);
  copy->setDiscardableAttrs(kept);
}

Value JobBuilder::read(SlotOp slot) {
  Value &argument = reads[slot];
  if (!argument)
    argument = body.addArgument(slot.getTensorType(), slot.getLoc());
  return argument;
}

void JobBuilder::accumulate(SlotOp slot, Value value) {
  Value &sum = accumulates[slot];
  sum = sum ? at(value.getLoc()).add(sum, value) : value;
}

BindOp JobBuilder::finish(StageOp stage, SymbolTable &symbols) {
  if (writes.empty() && accumulates.empty() && body.front().empty())
    return {};
  auto results = llvm::to_vector(llvm::make_second_range(writes));
  llvm::append_range(results, llvm::make_second_range(accumulates));
  ReturnOp::create(builder, loc, results);

  builder.clearInsertionPoint();
  std::string name =
      ("stage" + Twine(stage.getIndex()) + "." + stringifyEnum(kind)).str();
  FunctionType type = builder.getFunctionType(body.getArgumentTypes(),
                                              ValueRange(results).getTypes());
  auto subprogram =
      SubprogramOp::create(builder, loc, name, type, nullptr, nullptr);
  subprogram.getBody().takeBody(body);
  StringAttr symbol =
      symbols.insert(subprogram, stage.getParentOp()->getIterator());

  auto slotsOf = [](const auto &values) {
    return llvm::to_vector(llvm::make_first_range(values));
  };
  builder.setInsertionPointToEnd(stage.getBody());
  return BindOp::create(builder, loc, kind, symbol.getValue(), slotsOf(reads),
                        slotsOf(writes), slotsOf(accumulates));
}

StageBuilder::StageBuilder(PlanOp plan, int64_t index) {
  auto builder = OpBuilder::atBlockEnd(plan.getBody());
  op = StageOp::create(builder, plan.getLoc(), index);
  op.getBodyRegion().emplaceBlock();
}

JobBuilder &StageBuilder::getJob(JobKind kind) {
  return jobs.try_emplace(kind, kind, op.getLoc()).first->second;
}

SlotOp StageBuilder::addSlot(SlotKind kind, Type type, Location loc,
                             Attribute label) {
  auto builder = OpBuilder::atBlockEnd(op.getBody());
  return SlotOp::create(builder, loc, kind, label, cast<RankedTensorType>(type),
                        /*initial=*/nullptr);
}

SlotOp StageBuilder::getSlot(SlotKind kind, Attribute label, Type type,
                             Location loc) {
  SlotOp &slot = labelled[{kind, label}];
  if (!slot)
    slot = addSlot(kind, type, loc, label);
  return slot;
}

SlotOp StageBuilder::getScalarSlot(SlotKind kind, StringRef name) {
  Builder builder(op);
  return getSlot(kind, name.empty() ? nullptr : builder.getStringAttr(name),
                 RankedTensorType::get({}, builder.getF32Type()), op.getLoc());
}

SlotOp StageBuilder::getScaleSlot(const LossScaler &scaler) {
  SlotOp slot = getScalarSlot(SlotKind::State, "loss_scale");
  slot.setInitial(APFloat(static_cast<float>(scaler.scale)));
  return slot;
}

void StageBuilder::connect(Channel channel, SlotOp slot, StageBuilder &receiver,
                           SlotOp destination) {
  sends[channel][receiver.getIndex()].push_back(slot);
  receiver.receives[channel][getIndex()].push_back(destination);
}

SmallVector<SlotOp> StageBuilder::listSlots(SlotKind kind) {
  return llvm::filter_to_vector(
      op.getOps<SlotOp>(), [&](SlotOp slot) { return slot.getKind() == kind; });
}

#include "Pipeline/StageBuilder.h"

#include "llvm/Support/FormatVariadic.h"

using namespace tuner;

JobBuilder::JobBuilder(JobKind kind, int64_t chunk, Location loc)
    : kind(kind), chunk(chunk), loc(loc), builder(loc.getContext()) {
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

SmallVector<SlotOp> JobBuilder::listSumsInOrder() const {
  DenseMap<Operation *, size_t> positions;
  for (Operation &op : *builder.getBlock())
    positions.try_emplace(&op, positions.size() + 1);
  SmallVector<std::pair<size_t, size_t>> order;
  for (auto [index, entry] : llvm::enumerate(accumulates))
    order.emplace_back(positions.lookup(entry.second.getDefiningOp()), index);
  llvm::sort(order);
  return llvm::map_to_vector(order, [&](auto entry) {
    Value slot = accumulates.begin()[entry.second].first;
    return slot.getDefiningOp<SlotOp>();
  });
}

SlotOp JobBuilder::getSource(BlockArgument argument) const {
  return reads.begin()[argument.getArgNumber()].first.getDefiningOp<SlotOp>();
}

void JobBuilder::eraseDeadOps() {
  DenseSet<Operation *> needed;
  for (auto [slot, value] :
       llvm::concat<std::pair<Value, Value>>(writes, accumulates))
    needed.insert(value.getDefiningOp());
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(getBlock())))
    if (!needed.contains(&op) && isOpTriviallyDead(&op))
      op.erase();
}

void JobBuilder::replaceValues(const IRMapping &replacements) {
  for (auto [old, replacement] : replacements.getValueMap())
    old.replaceAllUsesWith(replacement);
  for (auto &[slot, value] :
       llvm::concat<std::pair<Value, Value>>(writes, accumulates))
    value = replacements.lookupOrDefault(value);
}

BindOp JobBuilder::finish(StageOp stage, bool namesChunk,
                          SymbolTable &symbols) {
  eraseDeadOps();
  if (writes.empty() && accumulates.empty() && body.front().empty())
    return {};
  auto results = llvm::to_vector(llvm::make_second_range(writes));
  llvm::append_range(results, llvm::make_second_range(accumulates));
  ReturnOp::create(builder, loc, results);

  reads.remove_if([](const auto &read) { return read.second.use_empty(); });
  body.front().eraseArguments(
      [](BlockArgument argument) { return argument.use_empty(); });

  builder.clearInsertionPoint();
  std::string name =
      llvm::formatv("{0}{1}.{2}", namesChunk ? "chunk" : "stage",
                    namesChunk ? chunk : stage.getIndex(), stringifyEnum(kind));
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
                        slotsOf(writes), slotsOf(accumulates),
                        namesChunk ? builder.getI64IntegerAttr(chunk)
                                   : nullptr);
}

PlanSource::PlanSource(const Dataflow &dataflow)
    : dataflow(dataflow), symbols(dataflow.getProgram().getParentOp()),
      mesh(dataflow.getProgram().getMesh()) {
  DenseSet<Attribute> whole;
  for (auto gradient : dataflow.getProgram().getOps<GradientOp>()) {
    auto sum = gradient.getValue().getDefiningOp<AllReduceOp>();
    bool isPartial =
        sum && sum->hasOneUse() && sum.getAxes() == MeshAxes::Tensor;
    (isPartial ? partialGradients : whole).insert(gradient.getParameterAttr());
  }
  for (Attribute symbol : whole)
    partialGradients.erase(symbol);
}

MeshAxes PlanSource::getDividedAxes(Attribute symbol) const {
  MeshAxes axes = MeshAxes::None;
  axes = bitEnumSet(axes, MeshAxes::Sharding, dataflow.isSharded(symbol));
  axes = bitEnumSet(axes, MeshAxes::Tensor,
                    getParameter(symbol).getSplit().has_value());
  return mesh.keepProper(axes);
}

bool PlanSource::isCompressed(Attribute symbol) const {
  auto compression = getDeclared<DGCAttr>();
  return compression && getParameter(symbol).getType().getNumElements() >=
                            compression.getMinElements();
}

StageBuilder::StageBuilder(const PlanSource &source, PlanOp plan, int64_t index,
                           SmallVector<int64_t> chunks)
    : source(source), chunks(std::move(chunks)) {
  auto builder = OpBuilder::atBlockEnd(plan.getBody());
  op = StageOp::create(builder, plan.getLoc(), index);
  op.getBodyRegion().emplaceBlock();
}

JobBuilder &StageBuilder::getJob(JobKind kind, int64_t chunk) {
  return jobs.try_emplace({kind, chunk}, kind, chunk, op.getLoc())
      .first->second;
}

bool StageBuilder::isAssigned(SlotOp parameter) {
  return source.getParameter(parameter.getLabelAttr()).getFrozen() &&
         llvm::any_of(chunks, [&](int64_t chunk) {
           return getJob(JobKind::Forward, chunk).isWriting(parameter);
         });
}

SlotOp StageBuilder::addSlot(SlotKind kind, Type type, Location loc,
                             Attribute label) {
  auto builder = OpBuilder::atBlockEnd(op.getBody());
  return SlotOp::create(builder, loc, kind, label,
                        cast<RankedTensorType>(type));
}

SlotOp StageBuilder::getSlot(SlotKind kind, Attribute label, Type type,
                             Location loc) {
  SlotOp &slot = labelled[{kind, label}];
  if (!slot)
    slot = addSlot(kind, type, loc, label);
  return slot;
}

SlotOp StageBuilder::getParameterSlot(Attribute symbol, Location loc) {
  ParameterOp parameter = source.getParameter(symbol);
  bool isSharded = source.dataflow.isSharded(symbol);
  RankedTensorType type = parameter.getPartType();
  SlotOp slot = getSlot(SlotKind::Parameter, symbol,
                        isSharded ? source.mesh.getShardType(type) : type, loc);
  slot.setSharded(isSharded);
  slot.setPerReplica(source.getDeclared<LocalSGDAttr>() &&
                     !parameter.getFrozen());
  return slot;
}

SlotOp StageBuilder::addState(SlotOp parameter, StringRef name) {
  SlotOp slot = addSlot(
      SlotKind::State, parameter.getTensorType(), parameter.getLoc(),
      StringAttr::get(op.getContext(), parameter.getLabelText() + "." + name));
  FlatSymbolRefAttr symbol = parameter.getParameterSymbol();
  slot.setLikeAttr(symbol);
  slot.setSharded(parameter.getSharded());
  slot.setPerReplica(parameter.getPerReplica() || source.isCompressed(symbol));
  return slot;
}

SlotOp StageBuilder::addState(StringRef name, Type element) {
  return addSlot(SlotKind::State, RankedTensorType::get({}, element),
                 op.getLoc(), StringAttr::get(op.getContext(), name));
}

SlotOp StageBuilder::demote(SlotOp slot) {
  labelled.erase({slot.getKind(), slot.getLabelAttr()});
  slot.setKind(SlotKind::Temporary);
  slot.removeLabelAttr();
  slot.setSharded(false);
  slot.setPerReplica(false);
  return slot;
}

SlotOp StageBuilder::addScalarSlot() {
  return addSlot(SlotKind::Temporary,
                 RankedTensorType::get({}, Float32Type::get(op.getContext())),
                 op.getLoc());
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
                           SlotOp destination, int64_t from, int64_t to) {
  // Each pair of chunks has channels of its own.
  constexpr int64_t kChannels = llvm::to_underlying(Channel::Loss) + 1;
  auto findPlace = [](ArrayRef<int64_t> chunks, int64_t chunk) {
    return llvm::lower_bound(chunks, chunk) - chunks.begin();
  };
  int64_t pair = (findPlace(chunks, from) * std::ssize(receiver.chunks)) +
                 findPlace(receiver.chunks, to);
  int64_t number = (pair * kChannels) + llvm::to_underlying(channel);
  sends[{channel, from}][{receiver.getIndex(), number}].push_back(slot);
  receiver.receives[{channel, to}][{getIndex(), number}].push_back(destination);
}

SmallVector<SlotOp> StageBuilder::listSlots(SlotKind kind) {
  return llvm::filter_to_vector(
      op.getOps<SlotOp>(), [&](SlotOp slot) { return slot.getKind() == kind; });
}

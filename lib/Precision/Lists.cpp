#include "Precision/Lists.h"

#include "Support/Names.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/GlobPattern.h"

using namespace tuner;

std::optional<PrecisionLevel> tuner::parsePrecisionLevel(StringRef name) {
  return llvm::StringSwitch<std::optional<PrecisionLevel>>(name)
      .CaseLower("od", PrecisionLevel::OD)
      .CaseLower("o1", PrecisionLevel::O1)
      .CaseLower("o2", PrecisionLevel::O2)
      .Default(std::nullopt);
}

FailureOr<Lists> Lists::create(const Device &device,
                               const MixedPrecisionOptions &options,
                               const Policy &policy, Location loc) {
  Lists lists(device, options);
  auto ruled = llvm::to_vector(policy.rules.keys());
  auto addAll = [&](ArrayRef<std::string> names, OpSet &ops) {
    return llvm::all_of(names, [&](StringRef name) {
      return succeeded(ops.add(name, loc, ruled));
    });
  };
  if (!addAll(options.allow, lists.allowed) ||
      !addAll(options.deny, lists.denied))
    return failure();
  if (std::optional<std::string> shared =
          lists.allowed.findShared(lists.denied))
    return emitError(loc) << "'" << *shared << "' is in both allow= and deny=";
  return lists;
}

Verdict Lists::getWish(OperationName op, const PrecisionTraits &traits) const {
  if (denied.contains(op))
    return {Verdict::Barred, reasons::kDenied};
  if (allowed.contains(op))
    return {Verdict::White, reasons::kAllowed};
  PrecisionList list =
      type == NarrowType::BF16 ? traits.bf16List : traits.fp16List;
  if (list == PrecisionList::White)
    return {Verdict::White, reasons::kWhite};
  if (level == PrecisionLevel::OD)
    return {Verdict::Barred, reasons::kLevelOD};
  if (list == PrecisionList::ExtraBlack)
    return {Verdict::Barred, reasons::kExtraBlack};
  if (list == PrecisionList::Gray || level == PrecisionLevel::O2)
    return {};
  return {traits.precisionClass == PrecisionClass::Tolerant ? Verdict::Black
                                                            : Verdict::Barred,
          reasons::kBlack};
}

Verdict Lists::judge(OperationName op, const PrecisionTraits &traits,
                     bool needsGradient) const {
  Verdict wish = getWish(op, traits);
  OpSupport support = device->getSupport(type).lookup(op);
  if (wish.kind == Verdict::Barred || support == OpSupport::Full)
    return wish;
  if (support == OpSupport::None)
    return {Verdict::Barred, reasons::kMissing};
  return needsGradient ? Verdict{Verdict::Barred, reasons::kMissingGradient}
                       : wish;
}

Verdict Lists::judge(const Node &node, const TrainingFacts &training) const {
  // Every device has control flow and casts.
  if (node.isJunction() && level == PrecisionLevel::OD)
    return {Verdict::Barred, reasons::kLevelOD};
  if (node.isJunction() || node.is(PrecisionClass::Cast))
    return {};
  OperationName name = node.op->getName();
  auto origin =
      dyn_cast_or_null<PrecisionOpInterface>(training.origins.lookup(node.op));
  if (!origin)
    return judge(name, node.traits,
                 !training.withoutGradient.contains(node.op));

  // The lists and the device speak of a gradient by its forward op's name.
  Verdict forward = judge(origin->getName(), origin.getPrecisionTraits(),
                          /*needsGradient=*/true);
  return forward.kind == Verdict::Barred ? forward : getWish(name, node.traits);
}

void Lists::warnOfMissingOps(const PrecisionGraph &graph, Location loc) const {
  const TrainingFacts &training = graph.getTraining();
  std::set<std::string> missing;
  for (const Node &node : graph.getNodes()) {
    if (node.isJunction() || node.freeInputs.empty() ||
        training.origins.contains(node.op) ||
        getWish(node.op->getName(), node.traits).kind != Verdict::White)
      continue;
    Reason reason = judge(node, training).reason;
    StringRef name = node.op->getName().getStringRef();
    if (reason == reasons::kMissing)
      missing.emplace(name);
    if (reason == reasons::kMissingGradient)
      missing.insert(("the gradient of " + name).str());
  }
  if (!missing.empty())
    emitWarning(loc) << "device '" << device->name << "' has no "
                     << stringifyNarrowType(type)
                     << " for these allowed ops, which stay f32: "
                     << llvm::join(missing, ", ");
}

/// Wraps a list of names, and indents it under its heading.
static void printList(raw_ostream &stream, StringRef heading,
                      SmallVector<StringRef> names) {
  constexpr size_t kWidth = 80;
  llvm::sort(names);
  stream << '\n' << heading << ":";
  size_t column = kWidth;
  for (StringRef name : names) {
    if (column + name.size() >= kWidth) {
      stream << "\n ";
      column = 1;
    }
    stream << ' ' << name;
    column += name.size() + 1;
  }
  stream << (names.empty() ? " none\n" : "\n");
}

LogicalResult tuner::printPrecisionLists(const Device &device,
                                         const MixedPrecisionOptions &options,
                                         raw_ostream &stream) {
  MLIRContext *context = device.fields.getContext();
  FailureOr<Lists> lists =
      Lists::create(device, options, Policy(), UnknownLoc::get(context));
  if (failed(lists))
    return failure();
  llvm::MapVector<StringRef, SmallVector<StringRef>> groups;
  constexpr StringRef kWhite = "white (narrow)";
  constexpr StringRef kGray = "gray (whichever costs less)";
  constexpr StringRef kBlack =
      "black (f32 inside, narrow operands and results if that saves a cast)";
  for (StringRef heading : {kWhite, kGray, kBlack})
    groups[heading];
  std::map<std::string, SmallVector<StringRef>> barred;

  for (RegisteredOperationName op : context->getRegisteredOperations()) {
    auto *model = op.getInterface<PrecisionOpInterface>();
    // A gradient follows its forward op, and the others here have no floats to
    // narrow.
    if (!model || op.getStringRef().ends_with("_grad") ||
        model->getPrecisionTraits().precisionClass == PrecisionClass::Cast ||
        model->getPrecisionTraits().arithmetic == Arithmetic::Counts)
      continue;
    Verdict verdict =
        lists->judge(op, model->getPrecisionTraits(), /*needsGradient=*/true);
    (verdict.kind == Verdict::Barred
         ? barred[llvm::formatv("f32 ({0})", verdict.reason)]
         : groups.begin()[verdict.kind].second)
        .push_back(op.stripDialect());
  }
  for (const auto &[heading, names] : groups)
    printList(stream, heading, names);
  for (const auto &[heading, names] : barred)
    printList(stream, heading, names);
  return success();
}

FailureOr<DenseSet<Value>>
tuner::findNamedValues(ArrayRef<std::string> patterns, ModuleOp module,
                       const TrainingFacts &training) {
  DenseSet<Value> found;
  if (patterns.empty())
    return found;
  llvm::StringMap<SmallVector<Value>> named;
  auto enter = [&](ValueRange values) {
    for (Value value : values) {
      if (StringAttr name = training.names.lookup(value))
        named[name].push_back(value);
      // Equal constants are merged, so theirs is the name of just one user.
      else if (!matchPattern(value, m_Constant()))
        for (StringRef source : getSourceNames(value.getLoc()))
          named[source].push_back(value);
    }
  };
  module.walk([&](Block *block) {
    enter(block->getArguments());
    for (Operation &op : *block)
      enter(op.getResults());
  });

  for (StringRef pattern : patterns) {
    std::optional<llvm::GlobPattern> glob =
        llvm::expectedToOptional(llvm::GlobPattern::create(pattern));
    bool hasMatched = false;
    for (const auto &[name, values] : named) {
      StringRef within = name;
      if (name != pattern && !(glob && glob->match(name)) &&
          !(within.consume_front(pattern) && within.starts_with(".")))
        continue;
      found.insert_range(values);
      hasMatched = true;
    }
    if (!hasMatched)
      return emitError(module.getLoc())
             << "'" << pattern
             << "' matches no node, module, input or parameter"
             << suggest(pattern, llvm::to_vector_of<std::string>(named.keys()));
  }
  return found;
}

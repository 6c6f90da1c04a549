#include "Precision/Signatures.h"

#include "Precision/Rewrite.h"
#include "Support/Names.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"

using namespace tuner;

/// Parameters, losses and gradients, which tuner's attributes mark, stay f32.
static bool mayNarrow(Type type, DictionaryAttr marks) {
  return getElementTypeOrSelf(type).isF32() && !isa<BaseMemRefType>(type) &&
         (!marks || llvm::none_of(marks, [](NamedAttribute mark) {
           StringRef name = mark.getName();
           return name.starts_with("tuner.") && name != "tuner.input";
         }));
}

static void narrowUse(OpOperand &use, const PrecisionGraph &graph) {
  use.set(createCast(graph, use.get(), graph.getNarrowType(), &use));
}

static void narrowValue(Value value, const PrecisionGraph &graph) {
  Type wide = getElementTypeOrSelf(value);
  auto uses = llvm::to_vector(llvm::make_pointer_range(value.getUses()));
  value.setType(withElement(value.getType(), graph.getNarrowType()));
  if (uses.empty())
    return;
  Value widened = createCast(graph, value, wide, uses);
  for (OpOperand *use : uses)
    use->set(widened);
}

static void narrowSignature(FunctionOpInterface function,
                            ArrayRef<CallOpInterface> calls,
                            const PrecisionGraph &graph) {
  for (auto [index, type] : llvm::enumerate(function.getArgumentTypes())) {
    if (!mayNarrow(type, function.getArgAttrDict(index)))
      continue;
    narrowValue(function.getArgument(index), graph);
    for (CallOpInterface call : calls)
      narrowUse(call.getArgOperandsMutable()[index], graph);
  }
  for (auto [index, type] : llvm::enumerate(function.getResultTypes())) {
    if (!mayNarrow(type, function.getResultAttrDict(index)))
      continue;
    for (Block &block : function.getFunctionBody())
      if (block.back().hasTrait<OpTrait::ReturnLike>())
        narrowUse(block.back().getOpOperand(index), graph);
    for (CallOpInterface call : calls)
      narrowValue(call->getResult(index), graph);
  }
  updateSignature(function);
}

LogicalResult tuner::narrowSignatures(ModuleOp module,
                                      ArrayRef<std::string> names,
                                      const PrecisionGraph &graph) {
  llvm::MapVector<FunctionOpInterface, SmallVector<CallOpInterface>> named;
  SmallVector<std::string> known;
  for (FunctionOpInterface function : graph.getFunctions()) {
    if (function.isExternal())
      continue;
    known.emplace_back(function.getName());
    if (llvm::is_contained(names, known.back()))
      named[function];
  }
  for (const std::string &name : names)
    if (!llvm::is_contained(known, name))
      return emitError(module.getLoc())
             << "narrow-signatures: no function with a body is named '" << name
             << "'" << suggest(name, known);

  SymbolTableCollection symbols;
  module.walk([&](CallOpInterface call) {
    if (auto *found = named.find(findCallee(call, symbols));
        found != named.end())
      found->second.push_back(call);
  });
  DenseMap<StringAttr, size_t> mentions = countMentions(module);
  for (auto &[function, calls] : named)
    if (mentions.lookup(function.getNameAttr()) != calls.size())
      return emitError(function.getLoc())
             << "narrow-signatures: @" << function.getName()
             << " is used by other ops than calls, which could not follow";
  for (auto &[function, calls] : named)
    narrowSignature(function, calls, graph);
  return success();
}

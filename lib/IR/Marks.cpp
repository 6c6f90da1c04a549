#include "IR/Marks.h"

#include "Support/Names.h"
#include "llvm/ADT/StringExtras.h"

using namespace tuner;
using namespace tuner::marks;

SmallVector<unsigned> tuner::findArguments(FunctionOpInterface function,
                                           StringRef mark) {
  return llvm::filter_to_vector(
      llvm::seq(function.getNumArguments()),
      [&](unsigned index) { return !!function.getArgAttr(index, mark); });
}

SmallVector<unsigned> tuner::findResults(FunctionOpInterface function,
                                         StringRef mark) {
  return llvm::filter_to_vector(
      llvm::seq(function.getNumResults()),
      [&](unsigned index) { return !!function.getResultAttr(index, mark); });
}

static LogicalResult verifyMark(Operation *op, StringRef what, unsigned index,
                                NamedAttribute mark, ArrayRef<StringRef> names,
                                ArrayRef<StringRef> flags) {
  StringRef name = mark.getName();
  auto refuse = [&] {
    return emitError(op->getLoc())
           << "'" << name << "' on " << what << " " << index << " ";
  };
  if (llvm::is_contained(names, name)) {
    auto text = dyn_cast<StringAttr>(mark.getValue());
    if (!text || text.empty())
      return refuse() << "must be a name in quotes, got " << mark.getValue();
    return success();
  }
  if (llvm::is_contained(flags, name)) {
    if (!isa<UnitAttr>(mark.getValue()))
      return refuse() << "takes no value, got " << mark.getValue();
    return success();
  }
  SmallVector<std::string> known(names.begin(), names.end());
  known.append(flags.begin(), flags.end());
  return refuse() << "is none of " << llvm::join(known, ", ")
                  << suggest(name, known);
}

LogicalResult TunerDialect::verifyRegionArgAttribute(Operation *op, unsigned,
                                                     unsigned index,
                                                     NamedAttribute attribute) {
  return verifyMark(op, "argument", index, attribute, {kParameter, kInput},
                    {kFrozen, kNoDecay, kSeed});
}

LogicalResult TunerDialect::verifyRegionResultAttribute(
    Operation *op, unsigned, unsigned index, NamedAttribute attribute) {
  return verifyMark(op, "result", index, attribute, {kGradient, kAssign},
                    {kLoss, kCount});
}

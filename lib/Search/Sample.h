// A program with one of each run of equal blocks, which is quick to cost.

#ifndef TUNER_LIB_SEARCH_SAMPLE_H
#define TUNER_LIB_SEARCH_SAMPLE_H

#include "mlir/IR/BuiltinOps.h"
#include "tuner/IR/Ops.h"

namespace tuner::search {

struct Sample {
  /// A block, or what lies before or after all blocks.
  struct Part {
    int64_t repeats = 1;
    bool isBlock = true;
  };

  /// Takes a module with a forward program.
  static Sample take(OwningOpRef<ModuleOp> module);

  ProgramOp getProgram() const {
    return *module.get().getOps<ProgramOp>().begin();
  }

  /// Its `tuner.stage` annotations number the parts.
  OwningOpRef<ModuleOp> module;
  SmallVector<Part> parts;
};

} // namespace tuner::search

#endif // TUNER_LIB_SEARCH_SAMPLE_H

// What the command-line tools share.

#ifndef TUNER_TOOLS_COMMON_TOOL_H
#define TUNER_TOOLS_COMMON_TOOL_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/OwningOpRef.h"
#include "tuner/Support/LLVM.h"
#include "llvm/Support/SourceMgr.h"

namespace tuner {

/// Sets up LLVM and `--version`, runs `body`, and returns the exit status. An
/// exception becomes a message.
int runTool(StringRef name, int &argc, char **&argv,
            function_ref<LogicalResult()> body);

/// Frees the command line of the flags that LLVM's library registers, which
/// include `--threads`. Call it before declaring a tool's own.
void dropLibraryFlags();

/// Reads IR, as text or bytecode, from a file or for `-` from standard input.
/// Throws if it cannot.
std::unique_ptr<llvm::MemoryBuffer> readInput(StringRef path);

/// Replaces a file in one step, or for `-` writes to standard output. Throws if
/// it cannot.
void writeOutput(StringRef path, StringRef content);

/// As in `storage`, where a single path does not pass for a list.
void checkDistinct(ArrayRef<std::string> outputs, ArrayRef<std::string> inputs);

/// Has diagnostics that point into a model, and not at a line of text, say
/// where in the model's terms. Takes precedence over earlier handlers.
void printModelLocations(MLIRContext &context);

/// A context with the tuner dialect, whose diagnostics go to standard error.
class Workspace {
public:
  Workspace();

  MLIRContext &getContext() { return context; }

  /// Knows MLIR's dialects too. Returns null after a diagnostic if the file
  /// holds no valid IR.
  OwningOpRef<ModuleOp> parse(StringRef path);

private:
  MLIRContext context{MLIRContext::Threading::DISABLED};
  llvm::SourceMgr quotedSources;
  SourceMgrDiagnosticHandler handler{quotedSources, &context};
};

} // namespace tuner

#endif // TUNER_TOOLS_COMMON_TOOL_H

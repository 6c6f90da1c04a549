// MLIR's language server with tuner's dialect.

#include "Common/Tool.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/Tools/mlir-lsp-server/MlirLspServerMain.h"
#include "tuner/Registration.h"
#include "llvm/Support/CommandLine.h"

using namespace tuner;

int main(int argc, char **argv) {
  return runTool("tuner-lsp-server", argc, argv, [&] {
    dropLibraryFlags();
    llvm::cl::extrahelp example(R"(
An editor starts it, and talks to it on standard input and output. For example,
in the settings of Visual Studio Code's MLIR extension:
  "mlir.server_path": "tuner-lsp-server"
)");
    DialectRegistry registry;
    registerAllDialects(registry);
    registerAllExtensions(registry);
    registerTunerDialect(registry);
    return MlirLspServerMain(argc, argv, registry);
  });
}

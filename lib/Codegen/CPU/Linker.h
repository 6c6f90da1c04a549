// Lays an object file out as one block that the runtime can load.

#ifndef TUNER_LIB_CODEGEN_CPU_LINKER_H
#define TUNER_LIB_CODEGEN_CPU_LINKER_H

#include "tuner/Runtime/MachineCode.h"
#include "tuner/Support/LLVM.h"
#include "llvm/Support/Error.h"

namespace tuner {

/// Takes position-independent x86-64 ELF without writable data. LLVM's own
/// linkers bind code to the addresses of the process that runs them.
llvm::Expected<runtime::MachineCode> linkObject(StringRef object,
                                                ArrayRef<std::string> entries);

} // namespace tuner

#endif // TUNER_LIB_CODEGEN_CPU_LINKER_H

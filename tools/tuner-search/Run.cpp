#include "tuner-search/Commands.h"

llvm::LogicalResult tuner::runCommand(ArrayRef<const char *>) { return failure(); }

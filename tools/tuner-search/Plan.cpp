#include "tuner-search/Commands.h"

llvm::LogicalResult tuner::planCommand(ArrayRef<const char *>) { return failure(); }

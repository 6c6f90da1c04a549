#include "tuner-c/Registration.h"

#include "mlir/CAPI/IR.h"
#include "tuner/Registration.h"

void tunerRegisterDialect(MlirDialectRegistry registry) {
  tuner::registerTunerDialect(*unwrap(registry));
}

void tunerRegisterPasses() { tuner::registerTunerPasses(); }

// Both a dialect plugin and a pass plugin for mlir-opt.

#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"
#include "tuner/Registration.h"

extern "C" mlir::DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "tuner", TUNER_VERSION,
          [](mlir::DialectRegistry *registry) {
            tuner::registerTunerDialect(*registry);
          }};
}

extern "C" mlir::PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "tuner", TUNER_VERSION,
          [] { tuner::registerTunerPasses(); }};
}

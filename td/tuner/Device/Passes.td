#ifndef TUNER_DEVICE_PASSES_TD
#define TUNER_DEVICE_PASSES_TD

include "mlir/Pass/PassBase.td"

def AttachDevicePass : Pass<"attach-device", "::mlir::ModuleOp"> {
  let summary = "Say which device the module is for";
  let description = [{
    Sets the module's `tuner.device` to the whole description of a built-in
    device, or of one from a file, so that later passes depend on the IR alone.
    Without it they assume a device that has every op in every type.

    ```mlir
    module attributes {tuner.device = {name = "t4", memory = "16 GB", ...}}
    ```
  }];
  let options = [
    Option<"name", "name", "std::string", "",
           "A built-in device; tuner-device lists them">,
    Option<"file", "file", "std::string", "", "A description in YAML or JSON">
  ];
}

#endif // TUNER_DEVICE_PASSES_TD

// RUN: tuner-opt %s | tuner-opt | FileCheck %s
// RUN: tuner-opt %s --mlir-print-op-generic | tuner-opt | FileCheck %s
// RUN: tuner-opt %s --emit-bytecode | tuner-opt | FileCheck %s

// CHECK-LABEL: module @optimizer_omits_defaults_but_for_the_rate
// CHECK-SAME:    #tuner.optimizer<adamw, lr = 1.000000e-03>
module @optimizer_omits_defaults_but_for_the_rate attributes {
  test.rule = #tuner.optimizer<adamw, weight_decay = 0.01, beta1 = 0.9>
} {}

// CHECK-LABEL: module @optimizer_takes_settings_in_any_order
// CHECK-SAME:    <adam, lr = 5.000000e-01, weight_decay = 1.000000e-02,
// CHECK-SAME:    beta1 = 2.500000e-01, beta2 = 7.500000e-01, epsilon = 1.250000e-01>
module @optimizer_takes_settings_in_any_order attributes {
  test.rule = #tuner.optimizer<adam, epsilon = 0.125, beta2 = 0.75, beta1 = 0.25,
                               weight_decay = 0.01, lr = 0.5>
} {}

// CHECK-LABEL: module @optimizer_takes_integers
// CHECK-SAME:    <momentum, lr = 1.000000e+00, momentum = 0.000000e+00>
module @optimizer_takes_integers attributes {
  test.rule = #tuner.optimizer<momentum, lr = 1, momentum = 0>
} {}

// CHECK-LABEL: module @optimizer_keeps_every_digit
// CHECK-SAME:    <sgd, lr = 0.12345678901234566>
module @optimizer_keeps_every_digit attributes {
  test.rule = #tuner.optimizer<sgd, lr = 0.12345678901234566>
} {}

// CHECK-LABEL: module @of_a_module
// CHECK-SAME:    {tuner.format = 1 : i64, tuner.weights = "model.onnx"}
module @of_a_module attributes {tuner.format = 1, tuner.weights = "model.onnx"} {}

// CHECK-LABEL: func.func @of_an_op
func.func @of_an_op() {
  // CHECK: {tuner.origin = 7 : i64, tuner.role = #tuner.role<backward>, tuner.stage = 2 : i64}
  %0 = tuner.iota {tuner.origin = 7, tuner.role = #tuner.role<backward>, tuner.stage = 2}
      : tensor<4xi64>
  return
}

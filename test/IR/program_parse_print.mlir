// RUN: tuner-opt %s | tuner-opt | FileCheck %s
// RUN: tuner-opt %s --mlir-print-op-generic | tuner-opt | FileCheck %s
// RUN: tuner-opt %s --emit-bytecode | tuner-opt --mlir-print-debuginfo=false | FileCheck %s

// CHECK: tuner.parameter @w : tensor<4xf32>
tuner.parameter @w : tensor<4xf32>
// CHECK: tuner.parameter @"norm/batches" frozen : tensor<i64>
tuner.parameter @"norm/batches" frozen : tensor<i64>

// CHECK-LABEL: tuner.program @optimizer_defaults_to_adamw
// CHECK-SAME:    (%x: tensor<4xf32>) optimizer <adamw, lr = 1.000000e-03> {
tuner.program @optimizer_defaults_to_adamw(%x: tensor<4xf32>) {
  // CHECK: tuner.minimize %x : tensor<4xf32>
  tuner.minimize %x : tensor<4xf32>
}

// CHECK-LABEL: tuner.program @inputs_keep_their_names
// CHECK-SAME:    (%plain: tensor<4xf32>, "y/0" as %{{.+}}: tensor<4xf32>,
// CHECK-SAME:    "7" as %{{.+}}: tensor<4xf32>)
tuner.program @inputs_keep_their_names(
    "plain" as %x: tensor<4xf32>, "y/0" as %y: tensor<4xf32>, %7: tensor<4xf32>) {
  tuner.minimize %x : tensor<4xf32>
}

// CHECK-LABEL: tuner.program @keeps_attributes
// CHECK-SAME:    (%x: tensor<4xf32> {test.input})
// CHECK-SAME:    optimizer <sgd, lr = 5.000000e-01> attributes {test.program} {
tuner.program @keeps_attributes(%x: tensor<4xf32> {test.input})
    optimizer <sgd, lr = 0.5> attributes {test.program} {
  tuner.minimize %x : tensor<4xf32>
}

// CHECK-LABEL: tuner.program @body
tuner.program @body(%x: tensor<4xf32>) {
  // CHECK: tuner.random_key stream = 3
  %key = tuner.random_key stream = 3
  // CHECK: %[[BATCHES:.+]] = tuner.read @"norm/batches" : tensor<i64>
  %batches = tuner.read @"norm/batches" : tensor<i64>
  // CHECK: tuner.assign @"norm/batches", %[[BATCHES]] : tensor<i64>
  tuner.assign @"norm/batches", %batches : tensor<i64>
  // CHECK: %[[COUNT:.+]] = tuner.constant
  %count = tuner.constant dense<2.0> : tensor<f32>
  // CHECK: tuner.seed
  %seed = tuner.seed
  // CHECK: tuner.gradient @w, %x : tensor<4xf32>
  tuner.gradient @w, %x : tensor<4xf32>
  // CHECK: tuner.minimize %x count %[[COUNT]] : tensor<4xf32>
  tuner.minimize %x count %count : tensor<4xf32>
}

// Only ops between a trainable parameter and the loss get backward work.

// RUN: tuner-opt %s --split-input-file --autodiff | FileCheck %s

tuner.parameter @frozen frozen : tensor<4x4xf32>
tuner.parameter @w : tensor<4x4xf32>

// CHECK-LABEL: tuner.program @frozen_first_layer
// CHECK:         %[[H:.+]] = tuner.matmul %x
// CHECK:         %[[DY:.+]] = tuner.broadcast
// CHECK-NEXT:    %[[DW:.+]] = tuner.matmul %[[H]], %[[DY]] transpose_lhs
// CHECK-NEXT:    tuner.gradient @w, %[[DW]]
// CHECK-NEXT:    tuner.minimize
tuner.program @frozen_first_layer(%x: tensor<4x4xf32>) {
  %frozen = tuner.read @frozen : tensor<4x4xf32>
  %w = tuner.read @w : tensor<4x4xf32>
  %h = tuner.matmul %x, %frozen : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  %y = tuner.matmul %h, %w : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  tuner.minimize %y : tensor<4x4xf32>
}

// -----

tuner.parameter @frozen frozen : tensor<4x4xf32>
tuner.parameter @w : tensor<4x4xf32>

// CHECK-LABEL: tuner.program @frozen_last_layer
// CHECK:         %[[FROZEN:.+]] = tuner.read @frozen
// CHECK:         %[[DY:.+]] = tuner.broadcast
// CHECK-NEXT:    %[[DH:.+]] = tuner.matmul %[[DY]], %[[FROZEN]] transpose_rhs
// CHECK-NEXT:    %[[DW:.+]] = tuner.matmul %x, %[[DH]] transpose_lhs
// CHECK-NEXT:    tuner.gradient @w, %[[DW]]
// CHECK-NEXT:    tuner.minimize
tuner.program @frozen_last_layer(%x: tensor<4x4xf32>) {
  %frozen = tuner.read @frozen : tensor<4x4xf32>
  %w = tuner.read @w : tensor<4x4xf32>
  %h = tuner.matmul %x, %w : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  %y = tuner.matmul %h, %frozen : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  tuner.minimize %y : tensor<4x4xf32>
}

// -----

tuner.parameter @buffer frozen : tensor<4xf32>
tuner.parameter @w : tensor<4xf32>

// CHECK-LABEL: tuner.program @buffer_update_and_count_have_no_gradient
// CHECK:         %[[DY:.+]] = tuner.broadcast
// CHECK-NEXT:    tuner.gradient @w, %[[DY]]
// CHECK-NEXT:    tuner.minimize
tuner.program @buffer_update_and_count_have_no_gradient() {
  %w = tuner.read @w : tensor<4xf32>
  %new = tuner.exp %w : tensor<4xf32>
  tuner.assign @buffer, %new : tensor<4xf32>
  %count = tuner.reduce_sum %w axes = [0] : tensor<4xf32> to tensor<f32>
  tuner.minimize %w count %count : tensor<4xf32>
}

// -----

tuner.parameter @rounded : tensor<4xf32>
tuner.parameter @w : tensor<4xf32>

// CHECK-LABEL: tuner.program @integers_end_a_path
// CHECK:         %[[DY:.+]] = tuner.broadcast
// CHECK-NEXT:    tuner.gradient @w, %[[DY]]
// CHECK-NEXT:    tuner.minimize
tuner.program @integers_end_a_path() {
  %rounded = tuner.read @rounded : tensor<4xf32>
  %w = tuner.read @w : tensor<4xf32>
  %integers = tuner.cast %rounded : tensor<4xf32> to tensor<4xi64>
  %floats = tuner.cast %integers : tensor<4xi64> to tensor<4xf32>
  %y = tuner.add %w, %floats : tensor<4xf32>
  tuner.minimize %y : tensor<4xf32>
}

// -----

tuner.parameter @w : tensor<4xf32>

// CHECK-LABEL: tuner.program @op_off_the_path_needs_no_rule
// CHECK:         %[[H:.+]] = math.cbrt %x
// CHECK:         %[[DW:.+]] = tuner.mul %{{.+}}, %[[H]] {{.+}}<backward>
// CHECK-NEXT:    tuner.gradient @w, %[[DW]]
tuner.program @op_off_the_path_needs_no_rule(%x: tensor<4xf32>) {
  %w = tuner.read @w : tensor<4xf32>
  %h = math.cbrt %x : tensor<4xf32>
  %y = tuner.mul %h, %w : tensor<4xf32>
  tuner.minimize %y : tensor<4xf32>
}

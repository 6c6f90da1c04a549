// A weight's gradient is not rounded on its way back through a view.

// RUN: tuner-opt %s --amp-bf16 --autodiff | FileCheck %s
// RUN: tuner-opt %s --autodiff --amp-bf16 | FileCheck %s

tuner.parameter @w : tensor<16xf32>

// CHECK-LABEL: tuner.program @step
// CHECK:         %[[DVIEW:.+]] = tuner.matmul {{.+}} transpose_lhs {{.+}} -> tensor<8x2xf32>
// CHECK-NEXT:    %[[DW:.+]] = tuner.reshape %[[DVIEW]]
// CHECK-NEXT:    tuner.gradient @w, %[[DW]]
tuner.program @step(%x: tensor<4x8xf32>) {
  %w = tuner.read @w : tensor<16xf32>
  %view = tuner.reshape %w : tensor<16xf32> to tensor<8x2xf32>
  %y = tuner.matmul %x, %view : (tensor<4x8xf32>, tensor<8x2xf32>) -> tensor<4x2xf32>
  tuner.minimize %y : tensor<4x2xf32>
}

// A weight's gradient is computed in f32, and not widened from bf16.

// RUN: tuner-opt %s --split-input-file --amp-bf16 --autodiff | FileCheck %s

tuner.parameter @w : tensor<8x2xf32>
tuner.parameter @b : tensor<2xf32>

// CHECK-LABEL: tuner.program @linear
// CHECK:         tuner.seed
// CHECK:         %[[DW:.+]] = tuner.matmul
// CHECK-SAME:      (tensor<4x8xbf16>, tensor<4x2xbf16>) -> tensor<8x2xf32>
// CHECK-NEXT:    tuner.gradient @w, %[[DW]]
// CHECK-NEXT:    %[[DB:.+]] = tuner.reduce_sum {{.+}} : tensor<4x2xf32> to tensor<2xf32>
// CHECK-NEXT:    tuner.gradient @b, %[[DB]]
tuner.program @linear(%x: tensor<4x8xf32>) {
  %w = tuner.read @w : tensor<8x2xf32>
  %b = tuner.read @b : tensor<2xf32>
  %h = tuner.matmul %x, %w bias %b
      : (tensor<4x8xf32>, tensor<8x2xf32>, tensor<2xf32>) -> tensor<4x2xf32>
  %y = tuner.tanh %h : tensor<4x2xf32>
  tuner.minimize %y : tensor<4x2xf32>
}

// -----

tuner.parameter @w : tensor<4x2x3xf32>

// CHECK-LABEL: tuner.program @convolution
// CHECK:         %[[DW:.+]] = tuner.convolution_filter_grad
// CHECK-SAME:      (tensor<1x4x6xbf16>, tensor<1x2x8xbf16>) -> tensor<4x2x3xf32>
// CHECK-NEXT:    tuner.gradient @w, %[[DW]]
tuner.program @convolution(%x: tensor<1x2x8xf32>) {
  %w = tuner.read @w : tensor<4x2x3xf32>
  %y = tuner.convolution %x, %w strides = [1] dilations = [1] pads = [0], [0]
      : (tensor<1x2x8xf32>, tensor<4x2x3xf32>) -> tensor<1x4x6xf32>
  tuner.minimize %y : tensor<1x4x6xf32>
}

// -----

tuner.parameter @w : tensor<4x4xf32>

// CHECK-LABEL: tuner.program @uses_of_one_narrow_copy_are_not_added_in_bf16
// CHECK:         tuner.seed
// CHECK:         %[[LATER:.+]] = tuner.matmul {{.+}} transpose_lhs {{.+}} -> tensor<4x4xf32>
// CHECK-NEXT:    tuner.gradient @w, %[[LATER]]
// CHECK-NEXT:    %[[EARLIER:.+]] = tuner.matmul {{.+}} transpose_lhs {{.+}} -> tensor<4x4xf32>
// CHECK-NEXT:    tuner.gradient @w, %[[EARLIER]]
tuner.program @uses_of_one_narrow_copy_are_not_added_in_bf16(%x: tensor<4x4xf32>) {
  %w = tuner.read @w : tensor<4x4xf32>
  %h = tuner.matmul %x, %w : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  %y = tuner.matmul %h, %w : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  tuner.minimize %y : tensor<4x4xf32>
}

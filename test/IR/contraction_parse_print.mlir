// RUN: tuner-opt %s | tuner-opt | FileCheck %s
// RUN: tuner-opt %s --mlir-print-op-generic | tuner-opt | FileCheck %s
// RUN: tuner-opt %s --emit-bytecode | tuner-opt | FileCheck %s

// CHECK-LABEL: func.func @matmul_of_rows_with_bias(
func.func @matmul_of_rows_with_bias(
    %x: tensor<2x3x4xbf16>, %w: tensor<4x5xbf16>, %b: tensor<5xf32>) {
  // CHECK: tuner.matmul %arg0, %arg1 bias %arg2
  // CHECK-SAME: : (tensor<2x3x4xbf16>, tensor<4x5xbf16>, tensor<5xf32>) -> tensor<2x3x5xf32>
  %0 = tuner.matmul %x, %w bias %b
      : (tensor<2x3x4xbf16>, tensor<4x5xbf16>, tensor<5xf32>) -> tensor<2x3x5xf32>
  return
}

// CHECK-LABEL: func.func @matmul_of_transposed_batches(
func.func @matmul_of_transposed_batches(%x: tensor<2x4x3xf32>, %y: tensor<2x5x4xf32>) {
  // CHECK: tuner.matmul %arg0, %arg1 transpose_lhs transpose_rhs
  // CHECK-SAME: : (tensor<2x4x3xf32>, tensor<2x5x4xf32>) -> tensor<2x3x5xf32>
  %0 = tuner.matmul %x, %y transpose_lhs transpose_rhs
      : (tensor<2x4x3xf32>, tensor<2x5x4xf32>) -> tensor<2x3x5xf32>
  return
}

// CHECK-LABEL: func.func @convolution(
func.func @convolution(%x: tensor<1x4x9xf32>, %w: tensor<6x2x2xf32>, %b: tensor<6xf32>) {
  // CHECK: tuner.convolution %arg0, %arg1 bias %arg2 strides = [2] dilations = [3] pads = [1], [0] groups = 2
  // CHECK-SAME: : (tensor<1x4x9xf32>, tensor<6x2x2xf32>, tensor<6xf32>) -> tensor<1x6x4xf32>
  %0 = tuner.convolution %x, %w bias %b strides = [2] dilations = [3] pads = [1], [0] groups = 2
      : (tensor<1x4x9xf32>, tensor<6x2x2xf32>, tensor<6xf32>) -> tensor<1x6x4xf32>
  return
}

// CHECK-LABEL: func.func @convolution_of_images(
func.func @convolution_of_images(%x: tensor<1x3x8x8xf32>, %w: tensor<6x3x3x3xf32>) {
  // CHECK: tuner.convolution %arg0, %arg1 strides = [1, 2] dilations = [1, 1] pads = [0, 1], [0, 1]
  // CHECK-SAME: : (tensor<1x3x8x8xf32>, tensor<6x3x3x3xf32>) -> tensor<1x6x6x4xf32>
  %0 = tuner.convolution %x, %w strides = [1, 2] dilations = [1, 1] pads = [0, 1], [0, 1]
      : (tensor<1x3x8x8xf32>, tensor<6x3x3x3xf32>) -> tensor<1x6x6x4xf32>
  return
}

// CHECK-LABEL: func.func @convolution_gradients(
func.func @convolution_gradients(
    %dy: tensor<1x6x4xf32>, %w: tensor<6x4x2xf32>, %x: tensor<1x4x9xf32>) {
  // CHECK: tuner.convolution_input_grad %arg0, %arg1 strides = [2] dilations = [3] pads = [1], [0]
  // CHECK-SAME: : (tensor<1x6x4xf32>, tensor<6x4x2xf32>) -> tensor<1x4x9xf32>
  %0 = tuner.convolution_input_grad %dy, %w strides = [2] dilations = [3] pads = [1], [0]
      : (tensor<1x6x4xf32>, tensor<6x4x2xf32>) -> tensor<1x4x9xf32>
  // CHECK: tuner.convolution_filter_grad %arg0, %arg2 strides = [2] dilations = [3] pads = [1], [0]
  // CHECK-SAME: : (tensor<1x6x4xf32>, tensor<1x4x9xf32>) -> tensor<6x4x2xf32>
  %1 = tuner.convolution_filter_grad %dy, %x strides = [2] dilations = [3] pads = [1], [0]
      : (tensor<1x6x4xf32>, tensor<1x4x9xf32>) -> tensor<6x4x2xf32>
  return
}

// CHECK-LABEL: func.func @max_pool(
func.func @max_pool(%x: tensor<1x4x9xf32>, %dy: tensor<1x4x4xf32>) {
  // CHECK: tuner.max_pool %arg0 size = [2] strides = [2] dilations = [3] pads = [1], [0]
  // CHECK-SAME: : (tensor<1x4x9xf32>) -> tensor<1x4x4xf32>
  %0 = tuner.max_pool %x size = [2] strides = [2] dilations = [3] pads = [1], [0]
      : (tensor<1x4x9xf32>) -> tensor<1x4x4xf32>
  // CHECK: tuner.max_pool_grad %arg1, %arg0 size = [2] strides = [2] dilations = [3] pads = [1], [0]
  // CHECK-SAME: : (tensor<1x4x4xf32>, tensor<1x4x9xf32>) -> tensor<1x4x9xf32>
  %1 = tuner.max_pool_grad %dy, %x size = [2] strides = [2] dilations = [3] pads = [1], [0]
      : (tensor<1x4x4xf32>, tensor<1x4x9xf32>) -> tensor<1x4x9xf32>
  return
}

// CHECK-LABEL: func.func @attention_with_shared_heads(
func.func @attention_with_shared_heads(
    %q: tensor<1x3x4x8xf32>, %k: tensor<1x5x2x8xf32>, %v: tensor<1x5x2x6xf32>) {
  // CHECK: tuner.attention %arg0, %arg1, %arg2 scale = 2.500000e-01 causal
  // CHECK-SAME: : (tensor<1x3x4x8xf32>, tensor<1x5x2x8xf32>, tensor<1x5x2x6xf32>)
  // CHECK-SAME: -> (tensor<1x3x4x6xf32>, tensor<1x4x3xf32>)
  %0:2 = tuner.attention %q, %k, %v scale = 2.500000e-01 causal
      : (tensor<1x3x4x8xf32>, tensor<1x5x2x8xf32>, tensor<1x5x2x6xf32>)
      -> (tensor<1x3x4x6xf32>, tensor<1x4x3xf32>)
  return
}

// CHECK-LABEL: func.func @attention_with_mask_alone(
func.func @attention_with_mask_alone(%x: tensor<1x3x2x4xf32>, %m: tensor<1x1x1x3xi1>) {
  // CHECK: tuner.attention %arg0, %arg0, %arg0 mask %arg1 scale = 1.000000e+00
  // CHECK-SAME: : (tensor<1x3x2x4xf32>, tensor<1x3x2x4xf32>, tensor<1x3x2x4xf32>, tensor<1x1x1x3xi1>)
  // CHECK-SAME: -> (tensor<1x3x2x4xf32>, tensor<1x2x3xf32>)
  %0:2 = tuner.attention %x, %x, %x mask %m scale = 1.000000e+00
      : (tensor<1x3x2x4xf32>, tensor<1x3x2x4xf32>, tensor<1x3x2x4xf32>, tensor<1x1x1x3xi1>)
      -> (tensor<1x3x2x4xf32>, tensor<1x2x3xf32>)
  return
}

// CHECK-LABEL: func.func @attention_grad_with_bias(
func.func @attention_grad_with_bias(
    %dy: tensor<1x3x2x4xf32>, %x: tensor<1x3x2x4xf32>, %lse: tensor<1x2x3xf32>,
    %b: tensor<1x1x3x3xf32>) {
  // CHECK: tuner.attention_grad %arg0, %arg1, %arg1, %arg1, %arg2 bias %arg3 scale = 1.000000e+00
  // CHECK-SAME: : (tensor<1x3x2x4xf32>, tensor<1x3x2x4xf32>, tensor<1x3x2x4xf32>, tensor<1x3x2x4xf32>, tensor<1x2x3xf32>, tensor<1x1x3x3xf32>)
  // CHECK-SAME: -> (tensor<1x3x2x4xf32>, tensor<1x3x2x4xf32>, tensor<1x3x2x4xf32>, tensor<1x2x3x3xf32>)
  %0:4 = tuner.attention_grad %dy, %x, %x, %x, %lse bias %b scale = 1.000000e+00
      : (tensor<1x3x2x4xf32>, tensor<1x3x2x4xf32>, tensor<1x3x2x4xf32>, tensor<1x3x2x4xf32>, tensor<1x2x3xf32>, tensor<1x1x3x3xf32>)
      -> (tensor<1x3x2x4xf32>, tensor<1x3x2x4xf32>, tensor<1x3x2x4xf32>, tensor<1x2x3x3xf32>)
  return
}

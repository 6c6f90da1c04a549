// The example in the description of --amp-bf16.

// RUN: tuner-opt %s --amp-bf16 | FileCheck %s

// CHECK-LABEL: func.func @example(
// CHECK-DAG:     %[[X:.+]] = tuner.cast %arg0 : tensor<4x8xf32> to tensor<4x8xbf16>
// CHECK-DAG:     %[[W:.+]] = tuner.cast %arg1 : tensor<8x2xf32> to tensor<8x2xbf16>
// CHECK:         tuner.matmul %[[X]], %[[W]] : (tensor<4x8xbf16>, tensor<8x2xbf16>) -> tensor<4x2xf32>
func.func @example(%x: tensor<4x8xf32>, %w: tensor<8x2xf32>) -> tensor<4x2xf32> {
  %y = tuner.matmul %x, %w : (tensor<4x8xf32>, tensor<8x2xf32>) -> tensor<4x2xf32>
  return %y : tensor<4x2xf32>
}

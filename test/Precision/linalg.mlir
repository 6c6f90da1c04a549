// The pass needs nothing of the tuner dialect.

// RUN: tuner-opt %s --amp-bf16 | FileCheck %s --implicit-check-not=tuner.
// RUN: tuner-opt %s --amp-bf16 --amp-bf16 | FileCheck %s --implicit-check-not=tuner.

// CHECK-LABEL: func.func @matmul_accumulates_widely(
// CHECK-DAG:     %[[X:.+]] = arith.truncf %arg0 : tensor<4x4xf32> to tensor<4x4xbf16>
// CHECK-DAG:     %[[W:.+]] = arith.truncf %arg1 : tensor<4x4xf32> to tensor<4x4xbf16>
// CHECK:         %[[Y:.+]] = linalg.matmul ins(%[[X]], %[[W]] :
// CHECK-SAME:    outs(%arg2 : tensor<4x4xf32>) -> tensor<4x4xf32>
// CHECK:         return %[[Y]]
func.func @matmul_accumulates_widely(
    %x: tensor<4x4xf32>, %w: tensor<4x4xf32>, %init: tensor<4x4xf32>)
    -> tensor<4x4xf32> {
  %y = linalg.matmul ins(%x, %w : tensor<4x4xf32>, tensor<4x4xf32>)
                     outs(%init : tensor<4x4xf32>) -> tensor<4x4xf32>
  return %y : tensor<4x4xf32>
}

// CHECK-LABEL: func.func @batch_matmul(
// CHECK:         %[[X:.+]] = arith.truncf %arg0
// CHECK:         linalg.batch_matmul ins(%[[X]], %[[X]] : {{.+}}) outs(%arg0 :
func.func @batch_matmul(%x: tensor<2x4x4xf32>) -> tensor<2x4x4xf32> {
  %y = linalg.batch_matmul ins(%x, %x : tensor<2x4x4xf32>, tensor<2x4x4xf32>)
                           outs(%x : tensor<2x4x4xf32>) -> tensor<2x4x4xf32>
  return %y : tensor<2x4x4xf32>
}

// CHECK-LABEL: func.func @matmul_in_a_loop(
// CHECK:         %[[W:.+]] = arith.truncf %arg1
// CHECK:         scf.for {{.+}} iter_args(%[[H:.+]] = %arg0)
// CHECK:         %[[NARROW:.+]] = arith.truncf %[[H]]
// CHECK:         linalg.matmul ins(%[[NARROW]], %[[W]] :
func.func @matmul_in_a_loop(%x: tensor<4x4xf32>, %w: tensor<4x4xf32>, %count: index)
    -> tensor<4x4xf32> {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %y = scf.for %i = %zero to %count step %one iter_args(%h = %x) -> tensor<4x4xf32> {
    %next = linalg.matmul ins(%h, %w : tensor<4x4xf32>, tensor<4x4xf32>)
                          outs(%h : tensor<4x4xf32>) -> tensor<4x4xf32>
    scf.yield %next : tensor<4x4xf32>
  }
  return %y : tensor<4x4xf32>
}

// CHECK-LABEL: func.func @buffers_are_untouched(
// CHECK-NEXT:    linalg.matmul ins(%arg0, %arg0 :
func.func @buffers_are_untouched(%x: memref<4x4xf32>, %y: memref<4x4xf32>) {
  linalg.matmul ins(%x, %x : memref<4x4xf32>, memref<4x4xf32>) outs(%y : memref<4x4xf32>)
  return
}

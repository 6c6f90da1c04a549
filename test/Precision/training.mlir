// In either order of the passes, every contraction has bf16 operands, and the
// weights and their gradients are f32 that was never rounded.

// RUN: tuner-opt %s --amp-bf16 --autodiff | FileCheck %s
// RUN: tuner-opt %s --autodiff --amp-bf16 | FileCheck %s

// CHECK: tuner.parameter @first : tensor<8x6xf32>
// CHECK: tuner.parameter @second : tensor<6x2xf32>
tuner.parameter @first : tensor<8x6xf32>
tuner.parameter @second : tensor<6x2xf32>

// CHECK-LABEL: tuner.program @step(%x: tensor<4x8xf32>)
// CHECK:         %[[X:.+]] = tuner.cast %x
// CHECK:         %[[FIRST:.+]] = tuner.cast %{{.+}} to tensor<8x6xbf16>
// CHECK:         %[[SECOND:.+]] = tuner.cast %{{.+}} to tensor<6x2xbf16>
// CHECK:         %[[H:.+]] = tuner.matmul %[[X]], %[[FIRST]] {{.+}} -> tensor<4x6xbf16>
// CHECK:         %[[Y:.+]] = tuner.matmul %[[H]], %[[SECOND]] {{.+}} -> tensor<4x2xf32>
// CHECK:         %[[DH:.+]] = tuner.matmul %[[DY:[^,]+]], %[[SECOND]] transpose_rhs
// CHECK-SAME:      -> tensor<4x6xbf16>
// CHECK:         %[[DSECOND:.+]] = tuner.matmul %[[H]], %[[DY]] transpose_lhs
// CHECK-SAME:      -> tensor<6x2xf32>
// CHECK:         tuner.gradient @second, %[[DSECOND]]
// CHECK:         %[[DFIRST:.+]] = tuner.matmul %[[X]], %[[DH]] transpose_lhs
// CHECK-SAME:      -> tensor<8x6xf32>
// CHECK:         tuner.gradient @first, %[[DFIRST]]
// CHECK:         tuner.minimize %[[Y]]
tuner.program @step(%x: tensor<4x8xf32>) {
  %first = tuner.read @first : tensor<8x6xf32>
  %second = tuner.read @second : tensor<6x2xf32>
  %h = tuner.matmul %x, %first : (tensor<4x8xf32>, tensor<8x6xf32>) -> tensor<4x6xf32>
  %y = tuner.matmul %h, %second : (tensor<4x6xf32>, tensor<6x2xf32>) -> tensor<4x2xf32>
  tuner.minimize %y : tensor<4x2xf32>
}

// RUN: tuner-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: func.func @matmul_absorbs_transposes(
// CHECK:         tuner.matmul %arg0, %arg1 transpose_lhs transpose_rhs :
func.func @matmul_absorbs_transposes(%x: tensor<2x2xf32>, %y: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %0 = tuner.transpose %x [1, 0] : tensor<2x2xf32> to tensor<2x2xf32>
  %1 = tuner.transpose %y [1, 0] : tensor<2x2xf32> to tensor<2x2xf32>
  %2 = tuner.matmul %0, %1 : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return %2 : tensor<2x2xf32>
}

// CHECK-LABEL: func.func @matmul_cancels_a_transpose(
// CHECK:         tuner.matmul %arg0, %arg1 :
func.func @matmul_cancels_a_transpose(%x: tensor<2x2xf32>, %y: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %0 = tuner.transpose %y [1, 0] : tensor<2x2xf32> to tensor<2x2xf32>
  %1 = tuner.matmul %x, %0 transpose_rhs : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return %1 : tensor<2x2xf32>
}

// CHECK-LABEL: func.func @matmul_keeps_a_transpose_of_rows(
// CHECK:         %[[ROWS:.+]] = tuner.transpose %arg0
// CHECK:         tuner.matmul %[[ROWS]], %arg1 :
func.func @matmul_keeps_a_transpose_of_rows(%x: tensor<2x3x3xf32>, %w: tensor<3x3xf32>)
    -> tensor<2x3x3xf32> {
  %0 = tuner.transpose %x [0, 2, 1] : tensor<2x3x3xf32> to tensor<2x3x3xf32>
  %1 = tuner.matmul %0, %w : (tensor<2x3x3xf32>, tensor<3x3xf32>) -> tensor<2x3x3xf32>
  return %1 : tensor<2x3x3xf32>
}

// CHECK-LABEL: func.func @matmul_keeps_a_transpose_of_batches(
// CHECK:         %[[BATCHES:.+]] = tuner.transpose %arg1
// CHECK:         tuner.matmul %arg0, %[[BATCHES]] :
func.func @matmul_keeps_a_transpose_of_batches(%x: tensor<2x3x3xf32>, %y: tensor<3x2x3xf32>)
    -> tensor<2x3x3xf32> {
  %0 = tuner.transpose %y [1, 0, 2] : tensor<3x2x3xf32> to tensor<2x3x3xf32>
  %1 = tuner.matmul %x, %0 : (tensor<2x3x3xf32>, tensor<2x3x3xf32>) -> tensor<2x3x3xf32>
  return %1 : tensor<2x3x3xf32>
}

// CHECK-LABEL: func.func @matmul_drops_a_zero_bias(
// CHECK:         tuner.matmul %arg0, %arg0 :
func.func @matmul_drops_a_zero_bias(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %zero = tuner.constant dense<0.0> : tensor<2xf32>
  %0 = tuner.matmul %x, %x bias %zero
      : (tensor<2x2xf32>, tensor<2x2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  return %0 : tensor<2x2xf32>
}

// CHECK-LABEL: func.func @matmul_keeps_another_bias(
// CHECK:         tuner.matmul %arg0, %arg0 bias
func.func @matmul_keeps_another_bias(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %one = tuner.constant dense<1.0> : tensor<2xf32>
  %0 = tuner.matmul %x, %x bias %one
      : (tensor<2x2xf32>, tensor<2x2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  return %0 : tensor<2x2xf32>
}

// CHECK-LABEL: func.func @matmul_multiplies_rows_in_place(
// CHECK:         %[[Y:.+]] = tuner.matmul %arg0, %arg1
// CHECK:         return %[[Y]]
func.func @matmul_multiplies_rows_in_place(%x: tensor<2x3x3xf32>, %w: tensor<3x3xf32>)
    -> tensor<2x3x3xf32> {
  %0 = tuner.reshape %x : tensor<2x3x3xf32> to tensor<6x3xf32>
  %1 = tuner.matmul %0, %w : (tensor<6x3xf32>, tensor<3x3xf32>) -> tensor<6x3xf32>
  %2 = tuner.reshape %1 : tensor<6x3xf32> to tensor<2x3x3xf32>
  return %2 : tensor<2x3x3xf32>
}

// CHECK-LABEL: func.func @matmul_keeps_reshapes_that_regroup_rows(
// CHECK:         %[[ROWS:.+]] = tuner.reshape %arg0
// CHECK:         %[[Y:.+]] = tuner.matmul %[[ROWS]], %arg1
// CHECK:         tuner.reshape %[[Y]]
func.func @matmul_keeps_reshapes_that_regroup_rows(%x: tensor<2x3x3xf32>, %w: tensor<3x3xf32>)
    -> tensor<3x2x3xf32> {
  %0 = tuner.reshape %x : tensor<2x3x3xf32> to tensor<6x3xf32>
  %1 = tuner.matmul %0, %w : (tensor<6x3xf32>, tensor<3x3xf32>) -> tensor<6x3xf32>
  %2 = tuner.reshape %1 : tensor<6x3xf32> to tensor<3x2x3xf32>
  return %2 : tensor<3x2x3xf32>
}

// CHECK-LABEL: func.func @matmul_keeps_reshapes_for_another_user(
// CHECK:         %[[FLAT:.+]] = tuner.matmul
// CHECK:         %[[Y:.+]] = tuner.reshape %[[FLAT]]
// CHECK:         return %[[FLAT]], %[[Y]]
func.func @matmul_keeps_reshapes_for_another_user(%x: tensor<2x3x3xf32>, %w: tensor<3x3xf32>)
    -> (tensor<6x3xf32>, tensor<2x3x3xf32>) {
  %0 = tuner.reshape %x : tensor<2x3x3xf32> to tensor<6x3xf32>
  %1 = tuner.matmul %0, %w : (tensor<6x3xf32>, tensor<3x3xf32>) -> tensor<6x3xf32>
  %2 = tuner.reshape %1 : tensor<6x3xf32> to tensor<2x3x3xf32>
  return %1, %2 : tensor<6x3xf32>, tensor<2x3x3xf32>
}

// CHECK-LABEL: func.func @convolution_drops_a_zero_bias(
// CHECK:         tuner.convolution %arg0, %arg1 strides
func.func @convolution_drops_a_zero_bias(%x: tensor<1x2x8xf32>, %w: tensor<4x2x3xf32>)
    -> tensor<1x4x6xf32> {
  %zero = tuner.constant dense<0.0> : tensor<4xf32>
  %0 = tuner.convolution %x, %w bias %zero strides = [1] dilations = [1] pads = [0], [0]
      : (tensor<1x2x8xf32>, tensor<4x2x3xf32>, tensor<4xf32>) -> tensor<1x4x6xf32>
  return %0 : tensor<1x4x6xf32>
}

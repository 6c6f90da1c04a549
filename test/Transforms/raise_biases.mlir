// RUN: tuner-opt %s --raise-composites | FileCheck %s

!m = tensor<4x4xf32>
!v = tensor<4xf32>

// CHECK-LABEL: @matmul
// CHECK-NEXT:    %[[Y:.+]] = tuner.matmul %arg0, %arg1 bias %arg2 transpose_rhs {tuner.stage = 2 : i64}
// CHECK-NEXT:    return %[[Y]]
func.func @matmul(%x: !m, %w: !m, %b: !v) -> !m {
  %0 = tuner.matmul %x, %w transpose_rhs {tuner.stage = 2} : (!m, !m) -> !m
  %1 = tuner.broadcast %b dims = [1] : !v to !m
  %y = tuner.add %1, %0 : !m
  return %y : !m
}

// CHECK-LABEL: @one_value_for_each_row
// CHECK-NOT:     bias
func.func @one_value_for_each_row(%x: !m, %w: !m, %b: !v) -> !m {
  %0 = tuner.matmul %x, %w : (!m, !m) -> !m
  %1 = tuner.broadcast %b dims = [0] : !v to !m
  %y = tuner.add %0, %1 : !m
  return %y : !m
}

// CHECK-LABEL: @product_with_another_user
// CHECK-NOT:     bias
func.func @product_with_another_user(%x: !m, %w: !m, %b: !v) -> (!m, !m) {
  %0 = tuner.matmul %x, %w : (!m, !m) -> !m
  %1 = tuner.broadcast %b dims = [1] : !v to !m
  %y = tuner.add %0, %1 : !m
  return %y, %0 : !m, !m
}

!row = tensor<1x4xf32>

// CHECK-LABEL: @residual_of_one_row
// CHECK-NOT:     bias
func.func @residual_of_one_row(%x: !row, %w: !m) -> !row {
  %0 = tuner.matmul %x, %w : (!row, !m) -> !row
  %y = tuner.add %0, %x : !row
  return %y : !row
}

!image = tensor<2x4x4xf32>
!filter = tensor<4x4x1xf32>

// CHECK-LABEL: @convolution
// CHECK-NEXT:    %[[Y:.+]] = tuner.convolution %arg0, %arg1 bias %arg2
// CHECK-NEXT:    return %[[Y]]
func.func @convolution(%x: !image, %w: !filter, %b: !v) -> !image {
  %0 = tuner.convolution %x, %w strides = [1] dilations = [1] pads = [0], [0] : (!image, !filter) -> !image
  %1 = tuner.reshape %b : !v to tensor<4x1xf32>
  %2 = tuner.broadcast %1 dims = [1, 2] : tensor<4x1xf32> to !image
  %y = tuner.add %0, %2 : !image
  return %y : !image
}

// CHECK-LABEL: @one_value_for_each_position
// CHECK-NOT:     bias
func.func @one_value_for_each_position(%x: !image, %w: !filter, %b: !v) -> !image {
  %0 = tuner.convolution %x, %w strides = [1] dilations = [1] pads = [0], [0] : (!image, !filter) -> !image
  %1 = tuner.broadcast %b dims = [2] : !v to !image
  %y = tuner.add %0, %1 : !image
  return %y : !image
}

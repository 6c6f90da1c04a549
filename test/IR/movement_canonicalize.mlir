// RUN: tuner-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: func.func @views_that_change_nothing(
// CHECK:         return %arg0 :
func.func @views_that_change_nothing(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = tuner.reshape %x : tensor<2x3xf32> to tensor<2x3xf32>
  %1 = tuner.transpose %0 [0, 1] : tensor<2x3xf32> to tensor<2x3xf32>
  %2 = tuner.broadcast %1 dims = [0, 1] : tensor<2x3xf32> to tensor<2x3xf32>
  %3 = tuner.slice %2 axis = 1 start = 0 : tensor<2x3xf32> to tensor<2x3xf32>
  return %3 : tensor<2x3xf32>
}

// CHECK-LABEL: func.func @reshapes_merge(
// CHECK:         tuner.reshape %arg0 : tensor<2x3xf32> to tensor<3x2xf32>
func.func @reshapes_merge(%x: tensor<2x3xf32>) -> tensor<3x2xf32> {
  %0 = tuner.reshape %x : tensor<2x3xf32> to tensor<6xf32>
  %1 = tuner.reshape %0 : tensor<6xf32> to tensor<3x2xf32>
  return %1 : tensor<3x2xf32>
}

// CHECK-LABEL: func.func @reshapes_cancel(
// CHECK:         return %arg0 :
func.func @reshapes_cancel(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = tuner.reshape %x : tensor<2x3xf32> to tensor<6xf32>
  %1 = tuner.reshape %0 : tensor<6xf32> to tensor<2x3xf32>
  return %1 : tensor<2x3xf32>
}

// CHECK-LABEL: func.func @transposes_merge(
// CHECK:         tuner.transpose %arg0 [1, 2, 0]
func.func @transposes_merge(%x: tensor<2x3x4xf32>) -> tensor<3x4x2xf32> {
  %0 = tuner.transpose %x [1, 0, 2] : tensor<2x3x4xf32> to tensor<3x2x4xf32>
  %1 = tuner.transpose %0 [0, 2, 1] : tensor<3x2x4xf32> to tensor<3x4x2xf32>
  return %1 : tensor<3x4x2xf32>
}

// CHECK-LABEL: func.func @transposes_cancel(
// CHECK:         return %arg0 :
func.func @transposes_cancel(%x: tensor<2x3x4xf32>) -> tensor<2x3x4xf32> {
  %0 = tuner.transpose %x [1, 2, 0] : tensor<2x3x4xf32> to tensor<3x4x2xf32>
  %1 = tuner.transpose %0 [2, 0, 1] : tensor<3x4x2xf32> to tensor<2x3x4xf32>
  return %1 : tensor<2x3x4xf32>
}

// CHECK-LABEL: func.func @transpose_of_a_unit_axis_is_a_reshape(
// CHECK:         tuner.reshape %arg0 {tuner.stage = 1 : i64}
func.func @transpose_of_a_unit_axis_is_a_reshape(%x: tensor<2x1x3xf32>) -> tensor<1x2x3xf32> {
  %0 = tuner.transpose %x [1, 0, 2] {tuner.stage = 1} : tensor<2x1x3xf32> to tensor<1x2x3xf32>
  return %0 : tensor<1x2x3xf32>
}

// CHECK-LABEL: func.func @transpose_of_a_square_stays(
// CHECK:         tuner.transpose %arg0 [1, 0]
func.func @transpose_of_a_square_stays(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %0 = tuner.transpose %x [1, 0] : tensor<2x2xf32> to tensor<2x2xf32>
  return %0 : tensor<2x2xf32>
}

// CHECK-LABEL: func.func @broadcasts_merge(
// CHECK:         tuner.broadcast %arg0 dims = [2]
func.func @broadcasts_merge(%x: tensor<4xf32>) -> tensor<2x3x4xf32> {
  %0 = tuner.broadcast %x dims = [1] : tensor<4xf32> to tensor<2x4xf32>
  %1 = tuner.broadcast %0 dims = [0, 2] : tensor<2x4xf32> to tensor<2x3x4xf32>
  return %1 : tensor<2x3x4xf32>
}

// CHECK-LABEL: func.func @slices_merge(
// CHECK:         tuner.slice %arg0 axis = 0 start = 4
func.func @slices_merge(%x: tensor<9xf32>) -> tensor<2xf32> {
  %0 = tuner.slice %x axis = 0 start = 3 : tensor<9xf32> to tensor<4xf32>
  %1 = tuner.slice %0 axis = 0 start = 1 : tensor<4xf32> to tensor<2xf32>
  return %1 : tensor<2xf32>
}

// CHECK-LABEL: func.func @slices_of_two_axes_stay(
// CHECK:         %[[ROW:.+]] = tuner.slice %arg0 axis = 0 start = 1
// CHECK:         tuner.slice %[[ROW]] axis = 1 start = 2
func.func @slices_of_two_axes_stay(%x: tensor<2x3xf32>) -> tensor<1x1xf32> {
  %0 = tuner.slice %x axis = 0 start = 1 : tensor<2x3xf32> to tensor<1x3xf32>
  %1 = tuner.slice %0 axis = 1 start = 2 : tensor<1x3xf32> to tensor<1x1xf32>
  return %1 : tensor<1x1xf32>
}

// CHECK-LABEL: func.func @slice_takes_a_part_of_a_concat(
// CHECK:         return %arg1
func.func @slice_takes_a_part_of_a_concat(%x: tensor<4xf32>, %y: tensor<4xf32>) -> tensor<4xf32> {
  %0 = tuner.concat %x, %y axis = 0 : (tensor<4xf32>, tensor<4xf32>) -> tensor<8xf32>
  %1 = tuner.slice %0 axis = 0 start = 4 : tensor<8xf32> to tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @slice_across_parts_stays(
// CHECK:         %[[WHOLE:.+]] = tuner.concat %arg0, %arg1
// CHECK:         tuner.slice %[[WHOLE]] axis = 0 start = 2
func.func @slice_across_parts_stays(%x: tensor<4xf32>, %y: tensor<4xf32>) -> tensor<4xf32> {
  %0 = tuner.concat %x, %y axis = 0 : (tensor<4xf32>, tensor<4xf32>) -> tensor<8xf32>
  %1 = tuner.slice %0 axis = 0 start = 2 : tensor<8xf32> to tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @concat_with_empty_parts(
// CHECK:         return %arg0 :
func.func @concat_with_empty_parts(%x: tensor<4xf32>, %empty: tensor<0xf32>) -> tensor<4xf32> {
  %0 = tuner.concat %empty, %x axis = 0 : (tensor<0xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

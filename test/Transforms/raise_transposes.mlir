// RUN: tuner-opt %s --raise-composites | FileCheck %s

!bshd = tensor<2x5x3x4xf32>
!bhsd = tensor<2x3x5x4xf32>
!half = tensor<2x3x5x2xf32>
!angles = tensor<5x4xf32>

// CHECK-LABEL: @rotary_embedding
// CHECK-NOT:     tuner.transpose
// CHECK:         tuner.slice %arg0 axis = 3 start = 0 : tensor<2x5x3x4xf32> to tensor<2x5x3x2xf32>
// CHECK:         tuner.concat {{.+}} axis = 3 {tuner.stage = 1 : i64}
// CHECK:         tuner.reshape %arg1 : tensor<5x4xf32> to tensor<1x5x1x4xf32>
// CHECK-NOT:     tuner.transpose
func.func @rotary_embedding(%x: !bshd, %sin: !angles) -> !bshd {
  %0 = tuner.transpose %x [0, 2, 1, 3] : !bshd to !bhsd
  %1 = tuner.slice %0 axis = 3 start = 0 : !bhsd to !half
  %2 = tuner.slice %0 axis = 3 start = 2 : !bhsd to !half
  %3 = tuner.neg %2 : !half
  %4 = tuner.concat %3, %1 axis = 3 {tuner.stage = 1} : (!half, !half) -> !bhsd
  %5 = tuner.broadcast %sin dims = [2, 3] : !angles to !bhsd
  %6 = tuner.mul %4, %5 : !bhsd
  %7 = tuner.add %0, %6 : !bhsd
  %y = tuner.transpose %7 [0, 2, 1, 3] : !bhsd to !bshd
  return %y : !bshd
}

// CHECK-LABEL: @slice_of_a_moved_axis
// CHECK-NEXT:    %[[Y:.+]] = tuner.slice %arg0 axis = 0 start = 1 : tensor<3x4x5xf32> to tensor<2x4x5xf32>
// CHECK-NEXT:    return %[[Y]]
func.func @slice_of_a_moved_axis(%x: tensor<3x4x5xf32>) -> tensor<2x4x5xf32> {
  %0 = tuner.transpose %x [1, 2, 0] : tensor<3x4x5xf32> to tensor<4x5x3xf32>
  %1 = tuner.slice %0 axis = 2 start = 1 : tensor<4x5x3xf32> to tensor<4x5x2xf32>
  %y = tuner.transpose %1 [2, 0, 1] : tensor<4x5x2xf32> to tensor<2x4x5xf32>
  return %y : tensor<2x4x5xf32>
}

// CHECK-LABEL: @norm_of_each_head
// CHECK-NEXT:    tuner.rms_norm %arg0, {{.+}} -> (tensor<2x5x3x4xf32>, tensor<2x5x3xf32>)
// CHECK-NEXT:    return
func.func @norm_of_each_head(%x: !bshd, %g: tensor<4xf32>) -> !bshd {
  %0 = tuner.transpose %x [0, 2, 1, 3] : !bshd to !bhsd
  %1, %square = tuner.rms_norm %0, %g epsilon = 0.25 : (!bhsd, tensor<4xf32>) -> (!bhsd, tensor<2x3x5xf32>)
  %y = tuner.transpose %1 [0, 2, 1, 3] : !bhsd to !bshd
  return %y : !bshd
}

// CHECK-LABEL:   @value_with_another_user
// CHECK-COUNT-2:   tuner.transpose
func.func @value_with_another_user(%x: !bshd) -> (!bshd, !bhsd) {
  %0 = tuner.transpose %x [0, 2, 1, 3] : !bshd to !bhsd
  %1 = tuner.neg %0 : !bhsd
  %y = tuner.transpose %1 [0, 2, 1, 3] : !bhsd to !bshd
  return %y, %1 : !bshd, !bhsd
}

// CHECK-LABEL:   @operand_in_the_other_order
// CHECK-COUNT-2:   tuner.transpose
func.func @operand_in_the_other_order(%x: !bshd, %z: !bhsd) -> !bshd {
  %0 = tuner.transpose %x [0, 2, 1, 3] : !bshd to !bhsd
  %1 = tuner.add %0, %z : !bhsd
  %y = tuner.transpose %1 [0, 2, 1, 3] : !bhsd to !bshd
  return %y : !bshd
}

// CHECK-LABEL: @matrices_flattened_and_restored
// CHECK-NEXT:    %[[Y:.+]] = tuner.transpose %arg0 [0, 1, 3, 2]
// CHECK-NEXT:    return %[[Y]]
func.func @matrices_flattened_and_restored(%x: !bhsd) -> tensor<2x3x4x5xf32> {
  %0 = tuner.reshape %x : !bhsd to tensor<6x5x4xf32>
  %1 = tuner.transpose %0 [0, 2, 1] : tensor<6x5x4xf32> to tensor<6x4x5xf32>
  %y = tuner.reshape %1 : tensor<6x4x5xf32> to tensor<2x3x4x5xf32>
  return %y : tensor<2x3x4x5xf32>
}

// RUN: tuner-opt %s --raise-composites | FileCheck %s

// The input is square, so that a wrong axis keeps its shape.
!m = tensor<8x8xf32>
!v = tensor<8xf32>
!column = tensor<8x1xf32>

// CHECK-LABEL: @rms_norm
// CHECK-NEXT:    %[[Y:.+]], %{{.+}} = tuner.rms_norm %arg0, %arg1 epsilon = 2.5{{0*}}e-01
// CHECK-NEXT:    return %[[Y]]
func.func @rms_norm(%x: !m, %g: !v) -> !m {
  %count = tuner.constant dense<8.0> : !v
  %epsilon = tuner.constant dense<0.25> : !column
  %one = tuner.constant dense<1.0> : !column
  %0 = tuner.mul %x, %x : !m
  %1 = tuner.reduce_sum %0 axes = [1] : !m to !v
  %2 = tuner.div %1, %count : !v
  %3 = tuner.reshape %2 : !v to !column
  %4 = tuner.add %3, %epsilon : !column
  %5 = tuner.sqrt %4 : !column
  %6 = tuner.div %one, %5 : !column
  %7 = tuner.broadcast %6 dims = [0, 1] : !column to !m
  %8 = tuner.mul %x, %7 : !m
  %9 = tuner.broadcast %g dims = [1] : !v to !m
  %y = tuner.mul %9, %8 : !m
  return %y : !m
}

// CHECK-LABEL: @statistic_of_rows_spread_over_columns
// CHECK-NOT:     norm
func.func @statistic_of_rows_spread_over_columns(%x: !m) -> !m {
  %count = tuner.constant dense<8.0> : !v
  %epsilon = tuner.constant dense<0.25> : !v
  %0 = tuner.mul %x, %x : !m
  %1 = tuner.reduce_sum %0 axes = [1] : !m to !v
  %2 = tuner.div %1, %count : !v
  %3 = tuner.add %2, %epsilon : !v
  %4 = tuner.sqrt %3 : !v
  %5 = tuner.broadcast %4 dims = [1] : !v to !m
  %y = tuner.div %x, %5 : !m
  return %y : !m
}

// CHECK-LABEL: @unbiased_estimate
// CHECK-NOT:     norm
func.func @unbiased_estimate(%x: !m) -> !m {
  %count = tuner.constant dense<7.0> : !v
  %epsilon = tuner.constant dense<0.25> : !v
  %0 = tuner.mul %x, %x : !m
  %1 = tuner.reduce_sum %0 axes = [1] : !m to !v
  %2 = tuner.div %1, %count : !v
  %3 = tuner.add %2, %epsilon : !v
  %4 = tuner.sqrt %3 : !v
  %5 = tuner.broadcast %4 dims = [0] : !v to !m
  %y = tuner.div %x, %5 : !m
  return %y : !m
}

// CHECK-LABEL: @layer_norm
// CHECK-NEXT:    %[[Y:[a-z]+]], {{.+}} = tuner.layer_norm %arg0, %arg1 bias %arg2 epsilon = 2.5{{0*}}e-01
// CHECK-NEXT:    return %[[Y]]
func.func @layer_norm(%x: !m, %g: !v, %b: !v) -> !m {
  %count = tuner.constant dense<8.0> : !v
  %epsilon = tuner.constant dense<0.25> : !v
  %two = tuner.constant dense<2.0> : !m
  %0 = tuner.reduce_sum %x axes = [1] : !m to !v
  %1 = tuner.div %0, %count : !v
  %2 = tuner.broadcast %1 dims = [0] : !v to !m
  %centered = tuner.sub %x, %2 : !m
  %3 = tuner.pow %centered, %two : !m
  %4 = tuner.reduce_sum %3 axes = [1] : !m to !v
  %5 = tuner.div %4, %count : !v
  %6 = tuner.add %5, %epsilon : !v
  %7 = tuner.sqrt %6 : !v
  %8 = tuner.broadcast %7 dims = [0] : !v to !m
  %9 = tuner.div %centered, %8 : !m
  %10 = tuner.broadcast %g dims = [1] : !v to !m
  %11 = tuner.mul %9, %10 : !m
  %12 = tuner.broadcast %b dims = [1] : !v to !m
  %y = tuner.add %11, %12 : !m
  return %y : !m
}

// CHECK-LABEL: @scale_after_a_bias
// CHECK:         tuner.layer_norm %arg0, %{{[0-9]+}} bias %arg2
// CHECK:         tuner.mul
func.func @scale_after_a_bias(%x: !m, %g: !v, %b: !v) -> !m {
  %ones = tuner.constant dense<1.0> : !v
  %0, %mean, %variance = tuner.layer_norm %x, %ones bias %b epsilon = 0.25 : (!m, !v, !v) -> (!m, !v, !v)
  %1 = tuner.broadcast %g dims = [1] : !v to !m
  %y = tuner.mul %0, %1 : !m
  return %y : !m
}

// CHECK-LABEL: @batch_norm
// CHECK-NEXT:    %[[Y:[a-z]+]], {{.+}} = tuner.batch_norm %arg0, %arg1 bias %arg2 epsilon = 2.5{{0*}}e-01
// CHECK-NEXT:    return %[[Y]]
func.func @batch_norm(%x: !m, %g: !v, %b: !v) -> !m {
  %count = tuner.constant dense<8.0> : !v
  %0 = tuner.reduce_sum %x axes = [0] : !m to !v
  %mean = tuner.div %0, %count : !v
  %1 = tuner.broadcast %mean dims = [1] : !v to !m
  %2 = tuner.sub %x, %1 : !m
  %3 = tuner.mul %2, %2 : !m
  %4 = tuner.reduce_sum %3 axes = [0] : !m to !v
  %variance = tuner.div %4, %count : !v
  %y = tuner.frozen_norm %x, %g bias %b mean %mean variance %variance epsilon = 0.25 : (!m, !v, !v, !v, !v) -> !m
  return %y : !m
}

// CHECK-LABEL: @mean_square_for_variance
// CHECK:         tuner.frozen_norm
func.func @mean_square_for_variance(%x: !m, %g: !v, %b: !v) -> !m {
  %count = tuner.constant dense<8.0> : !v
  %0 = tuner.reduce_sum %x axes = [0] : !m to !v
  %mean = tuner.div %0, %count : !v
  %1 = tuner.mul %x, %x : !m
  %2 = tuner.reduce_sum %1 axes = [0] : !m to !v
  %square = tuner.div %2, %count : !v
  %y = tuner.frozen_norm %x, %g bias %b mean %mean variance %square epsilon = 0.25 : (!m, !v, !v, !v, !v) -> !m
  return %y : !m
}

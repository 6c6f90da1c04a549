// RUN: tuner-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: func.func @result_at_the_limit_folds(
// CHECK-NEXT:    tuner.constant dense<[0, 1, {{.+}}, 63]>
// CHECK-NEXT:    return
func.func @result_at_the_limit_folds() -> tensor<64xi64> {
  %0 = tuner.iota : tensor<64xi64>
  return %0 : tensor<64xi64>
}

// CHECK-LABEL: func.func @result_past_the_limit_stays(
// CHECK:         tuner.iota
func.func @result_past_the_limit_stays() -> tensor<65xi64> {
  %0 = tuner.iota : tensor<65xi64>
  return %0 : tensor<65xi64>
}

// CHECK-LABEL: func.func @large_broadcast_stays(
// CHECK:         tuner.broadcast
func.func @large_broadcast_stays() -> tensor<1000x2xi64> {
  %x = tuner.constant dense<[1, 2]> : tensor<2xi64>
  %0 = tuner.broadcast %x dims = [1] : tensor<2xi64> to tensor<1000x2xi64>
  return %0 : tensor<1000x2xi64>
}

// CHECK-LABEL: func.func @reduction_of_a_large_operand_stays(
// CHECK:         tuner.reduce_sum
func.func @reduction_of_a_large_operand_stays() -> tensor<f32> {
  %x = tuner.constant dense<1.0> : tensor<1000000x1000000xf32>
  %0 = tuner.reduce_sum %x axes = [0, 1] : tensor<1000000x1000000xf32> to tensor<f32>
  return %0 : tensor<f32>
}

// CHECK-LABEL: func.func @pointwise_op_of_splats_folds_at_any_size(
// CHECK-NEXT:    tuner.constant dense<4.000000e+00>
// CHECK-NEXT:    return
func.func @pointwise_op_of_splats_folds_at_any_size() -> tensor<1000000x1000000xf32> {
  %x = tuner.constant dense<2.0> : tensor<1000000x1000000xf32>
  %0 = tuner.mul %x, %x : tensor<1000000x1000000xf32>
  return %0 : tensor<1000000x1000000xf32>
}

// CHECK-LABEL: func.func @view_of_a_splat_folds_at_any_size(
// CHECK-NEXT:    tuner.constant dense<2.000000e+00>
// CHECK-NEXT:    return
func.func @view_of_a_splat_folds_at_any_size() -> tensor<1000000x1000000xf32> {
  %x = tuner.constant dense<2.0> : tensor<f32>
  %0 = tuner.broadcast %x dims = [] : tensor<f32> to tensor<1000000x1000000xf32>
  return %0 : tensor<1000000x1000000xf32>
}

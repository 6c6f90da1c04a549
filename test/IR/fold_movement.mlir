// RUN: tuner-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: func.func @iota(
// CHECK-NEXT:    tuner.constant dense<{{\[}}[0, 1], [2, 3]]>
// CHECK-NEXT:    return
func.func @iota() -> tensor<2x2xi64> {
  %0 = tuner.iota : tensor<2x2xi64>
  return %0 : tensor<2x2xi64>
}

// CHECK-LABEL: func.func @reshape(
// CHECK-NEXT:    tuner.constant dense<{{\[}}[1, 2], [3, 4], [5, 6]]>
// CHECK-NEXT:    return
func.func @reshape() -> tensor<3x2xi64> {
  %x = tuner.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi64>
  %0 = tuner.reshape %x : tensor<2x3xi64> to tensor<3x2xi64>
  return %0 : tensor<3x2xi64>
}

// CHECK-LABEL: func.func @transpose(
// CHECK-NEXT:    tuner.constant dense<{{\[}}[1, 4], [2, 5], [3, 6]]>
// CHECK-NEXT:    return
func.func @transpose() -> tensor<3x2xi64> {
  %x = tuner.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi64>
  %0 = tuner.transpose %x [1, 0] : tensor<2x3xi64> to tensor<3x2xi64>
  return %0 : tensor<3x2xi64>
}

// CHECK-LABEL: func.func @broadcast(
// CHECK-NEXT:    tuner.constant dense<{{\[}}[1, 1, 1], [2, 2, 2]]>
// CHECK-NEXT:    return
func.func @broadcast() -> tensor<2x3xi64> {
  %x = tuner.constant dense<[[1], [2]]> : tensor<2x1xi64>
  %0 = tuner.broadcast %x dims = [0, 1] : tensor<2x1xi64> to tensor<2x3xi64>
  return %0 : tensor<2x3xi64>
}

// CHECK-LABEL: func.func @slice(
// CHECK-NEXT:    tuner.constant dense<{{\[}}[2, 3], [5, 6]]>
// CHECK-NEXT:    return
func.func @slice() -> tensor<2x2xi64> {
  %x = tuner.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi64>
  %0 = tuner.slice %x axis = 1 start = 1 : tensor<2x3xi64> to tensor<2x2xi64>
  return %0 : tensor<2x2xi64>
}

// CHECK-LABEL: func.func @concat(
// CHECK-NEXT:    tuner.constant dense<{{\[}}[0, 1, 2, 3], [0, 4, 5, 6]]>
// CHECK-NEXT:    return
func.func @concat() -> tensor<2x4xi64> {
  %x = tuner.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi64>
  %y = tuner.constant dense<0> : tensor<2x1xi64>
  %0 = tuner.concat %y, %x axis = 1 : (tensor<2x1xi64>, tensor<2x3xi64>) -> tensor<2x4xi64>
  return %0 : tensor<2x4xi64>
}

// CHECK-LABEL: func.func @gather(
// CHECK-NEXT:    tuner.constant dense<{{\[}}[3, 1], [6, 4]]>
// CHECK-NEXT:    return
func.func @gather() -> tensor<2x2xi64> {
  %x = tuner.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi64>
  %ids = tuner.constant dense<[-1, 0]> : tensor<2xi64>
  %0 = tuner.gather %x, %ids axis = 1 : (tensor<2x3xi64>, tensor<2xi64>) -> tensor<2x2xi64>
  return %0 : tensor<2x2xi64>
}

// CHECK-LABEL: func.func @reduce_sum(
// CHECK-NEXT:    tuner.constant dense<[5, 7, 9]>
// CHECK-NEXT:    return
func.func @reduce_sum() -> tensor<3xi64> {
  %x = tuner.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi64>
  %0 = tuner.reduce_sum %x axes = [0] : tensor<2x3xi64> to tensor<3xi64>
  return %0 : tensor<3xi64>
}

// CHECK-LABEL: func.func @reduce_sum_accumulates_widely(
// CHECK-NEXT:    tuner.constant dense<2.580000e+02>
// CHECK-NEXT:    return
func.func @reduce_sum_accumulates_widely() -> tensor<bf16> {
  %x = tuner.constant dense<[256.0, 1.0, 1.0]> : tensor<3xbf16>
  %0 = tuner.reduce_sum %x axes = [0] : tensor<3xbf16> to tensor<bf16>
  return %0 : tensor<bf16>
}

// CHECK-LABEL: func.func @reduce_sum_of_nothing(
// CHECK-NEXT:    tuner.constant dense<0>
// CHECK-NEXT:    return
func.func @reduce_sum_of_nothing() -> tensor<i64> {
  %x = tuner.constant dense<> : tensor<0xi64>
  %0 = tuner.reduce_sum %x axes = [0] : tensor<0xi64> to tensor<i64>
  return %0 : tensor<i64>
}

// CHECK-LABEL: func.func @reduce_max(
// CHECK-NEXT:    tuner.constant dense<[-2, 5]>
// CHECK-NEXT:    return
func.func @reduce_max() -> tensor<2xi64> {
  %x = tuner.constant dense<[[-3, -2], [5, 4]]> : tensor<2x2xi64>
  %0 = tuner.reduce_max %x axes = [1] : tensor<2x2xi64> to tensor<2xi64>
  return %0 : tensor<2xi64>
}

// CHECK-LABEL: func.func @reduce_max_passes_nan_on(
// CHECK-NEXT:    tuner.constant dense<0x7FC00000>
// CHECK-NEXT:    return
func.func @reduce_max_passes_nan_on() -> tensor<f32> {
  %x = tuner.constant dense<[1.0, 0x7FC00000, 2.0]> : tensor<3xf32>
  %0 = tuner.reduce_max %x axes = [0] : tensor<3xf32> to tensor<f32>
  return %0 : tensor<f32>
}

// CHECK-LABEL: func.func @cumsum(
// CHECK-NEXT:    tuner.constant dense<{{\[}}[1, 3, 6], [4, 9, 15]]>
// CHECK-NEXT:    return
func.func @cumsum() -> tensor<2x3xi64> {
  %x = tuner.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi64>
  %0 = tuner.cumsum %x axis = 1 : tensor<2x3xi64>
  return %0 : tensor<2x3xi64>
}

// CHECK-LABEL: func.func @cumsum_in_reverse(
// CHECK-NEXT:    tuner.constant dense<{{\[}}[5, 7, 9], [4, 5, 6]]>
// CHECK-NEXT:    return
func.func @cumsum_in_reverse() -> tensor<2x3xi64> {
  %x = tuner.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi64>
  %0 = tuner.cumsum %x axis = 0 reverse : tensor<2x3xi64>
  return %0 : tensor<2x3xi64>
}

// CHECK-LABEL: func.func @cumsum_accumulates_widely(
// CHECK-NEXT:    tuner.constant dense<[2.560000e+02, 2.560000e+02, 2.580000e+02]>
// CHECK-NEXT:    return
func.func @cumsum_accumulates_widely() -> tensor<3xbf16> {
  %x = tuner.constant dense<[256.0, 1.0, 1.0]> : tensor<3xbf16>
  %0 = tuner.cumsum %x axis = 0 : tensor<3xbf16>
  return %0 : tensor<3xbf16>
}

// The error is left for the run to report.
// CHECK-LABEL: func.func @gather_out_of_range_stays(
// CHECK:         tuner.gather
func.func @gather_out_of_range_stays() -> tensor<2xi64> {
  %x = tuner.constant dense<[1, 2]> : tensor<2xi64>
  %0 = tuner.gather %x, %x axis = 0 : (tensor<2xi64>, tensor<2xi64>) -> tensor<2xi64>
  return %0 : tensor<2xi64>
}

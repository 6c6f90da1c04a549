// RUN: tuner-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: func.func @neg(
// CHECK-NEXT:    tuner.constant dense<[-1.000000e+00, 2.000000e+00]>
// CHECK-NEXT:    return
func.func @neg() -> tensor<2xf32> {
  %x = tuner.constant dense<[1.0, -2.0]> : tensor<2xf32>
  %0 = tuner.neg %x : tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: func.func @abs(
// CHECK-NEXT:    tuner.constant dense<[1.000000e+00, 2.000000e+00]>
// CHECK-NEXT:    return
func.func @abs() -> tensor<2xf32> {
  %x = tuner.constant dense<[1.0, -2.0]> : tensor<2xf32>
  %0 = tuner.abs %x : tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: func.func @relu(
// CHECK-NEXT:    tuner.constant dense<[1.000000e+00, 0.000000e+00]>
// CHECK-NEXT:    return
func.func @relu() -> tensor<2xf32> {
  %x = tuner.constant dense<[1.0, -2.0]> : tensor<2xf32>
  %0 = tuner.relu %x : tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: func.func @floor(
// CHECK-NEXT:    tuner.constant dense<[1.000000e+00, -2.000000e+00]>
// CHECK-NEXT:    return
func.func @floor() -> tensor<2xf32> {
  %x = tuner.constant dense<[1.5, -1.5]> : tensor<2xf32>
  %0 = tuner.floor %x : tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: func.func @sqrt(
// CHECK-NEXT:    tuner.constant dense<[2.000000e+00, 3.000000e+00]>
// CHECK-NEXT:    return
func.func @sqrt() -> tensor<2xf32> {
  %x = tuner.constant dense<[4.0, 9.0]> : tensor<2xf32>
  %0 = tuner.sqrt %x : tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: func.func @tanh(
// CHECK-NEXT:    tuner.constant dense<0.76159{{[0-9]*}}>
// CHECK-NEXT:    return
func.func @tanh() -> tensor<f32> {
  %x = tuner.constant dense<1.0> : tensor<f32>
  %0 = tuner.tanh %x : tensor<f32>
  return %0 : tensor<f32>
}

// CHECK-LABEL: func.func @sigmoid(
// CHECK-NEXT:    tuner.constant dense<0.73105{{[0-9]*}}>
// CHECK-NEXT:    return
func.func @sigmoid() -> tensor<f32> {
  %x = tuner.constant dense<1.0> : tensor<f32>
  %0 = tuner.sigmoid %x : tensor<f32>
  return %0 : tensor<f32>
}

// CHECK-LABEL: func.func @exp(
// CHECK-NEXT:    tuner.constant dense<2.71828{{[0-9]*}}>
// CHECK-NEXT:    return
func.func @exp() -> tensor<f32> {
  %x = tuner.constant dense<1.0> : tensor<f32>
  %0 = tuner.exp %x : tensor<f32>
  return %0 : tensor<f32>
}

// CHECK-LABEL: func.func @log(
// CHECK-NEXT:    tuner.constant dense<0.69314{{[0-9]*}}>
// CHECK-NEXT:    return
func.func @log() -> tensor<f32> {
  %x = tuner.constant dense<2.0> : tensor<f32>
  %0 = tuner.log %x : tensor<f32>
  return %0 : tensor<f32>
}

// CHECK-LABEL: func.func @erf(
// CHECK-NEXT:    tuner.constant dense<0.84270{{[0-9]*}}>
// CHECK-NEXT:    return
func.func @erf() -> tensor<f32> {
  %x = tuner.constant dense<1.0> : tensor<f32>
  %0 = tuner.erf %x : tensor<f32>
  return %0 : tensor<f32>
}

// CHECK-LABEL: func.func @sin(
// CHECK-NEXT:    tuner.constant dense<0.84147{{[0-9]*}}>
// CHECK-NEXT:    return
func.func @sin() -> tensor<f32> {
  %x = tuner.constant dense<1.0> : tensor<f32>
  %0 = tuner.sin %x : tensor<f32>
  return %0 : tensor<f32>
}

// CHECK-LABEL: func.func @cos(
// CHECK-NEXT:    tuner.constant dense<-0.41614{{[0-9]*}}>
// CHECK-NEXT:    return
func.func @cos() -> tensor<f32> {
  %x = tuner.constant dense<2.0> : tensor<f32>
  %0 = tuner.cos %x : tensor<f32>
  return %0 : tensor<f32>
}

// CHECK-LABEL: func.func @add(
// CHECK-NEXT:    tuner.constant dense<[5.000000e+00, 6.000000e+00]>
// CHECK-NEXT:    return
func.func @add() -> tensor<2xf32> {
  %x = tuner.constant dense<[3.0, 1.0]> : tensor<2xf32>
  %y = tuner.constant dense<[2.0, 5.0]> : tensor<2xf32>
  %0 = tuner.add %x, %y : tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: func.func @sub(
// CHECK-NEXT:    tuner.constant dense<[1.000000e+00, -3.000000e+00]>
// CHECK-NEXT:    return
func.func @sub() -> tensor<2xf32> {
  %x = tuner.constant dense<[3.0, 1.0]> : tensor<2xf32>
  %y = tuner.constant dense<[2.0, 4.0]> : tensor<2xf32>
  %0 = tuner.sub %x, %y : tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: func.func @mul(
// CHECK-NEXT:    tuner.constant dense<[6.000000e+00, 4.000000e+00]>
// CHECK-NEXT:    return
func.func @mul() -> tensor<2xf32> {
  %x = tuner.constant dense<[3.0, 1.0]> : tensor<2xf32>
  %y = tuner.constant dense<[2.0, 4.0]> : tensor<2xf32>
  %0 = tuner.mul %x, %y : tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: func.func @div(
// CHECK-NEXT:    tuner.constant dense<[1.500000e+00, 2.500000e-01]>
// CHECK-NEXT:    return
func.func @div() -> tensor<2xf32> {
  %x = tuner.constant dense<[3.0, 1.0]> : tensor<2xf32>
  %y = tuner.constant dense<[2.0, 4.0]> : tensor<2xf32>
  %0 = tuner.div %x, %y : tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: func.func @pow(
// CHECK-NEXT:    tuner.constant dense<[9.000000e+00, 1.000000e+00]>
// CHECK-NEXT:    return
func.func @pow() -> tensor<2xf32> {
  %x = tuner.constant dense<[3.0, 1.0]> : tensor<2xf32>
  %y = tuner.constant dense<[2.0, 4.0]> : tensor<2xf32>
  %0 = tuner.pow %x, %y : tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: func.func @max(
// CHECK-NEXT:    tuner.constant dense<[3.000000e+00, 4.000000e+00]>
// CHECK-NEXT:    return
func.func @max() -> tensor<2xf32> {
  %x = tuner.constant dense<[3.0, 1.0]> : tensor<2xf32>
  %y = tuner.constant dense<[2.0, 4.0]> : tensor<2xf32>
  %0 = tuner.max %x, %y : tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: func.func @min(
// CHECK-NEXT:    tuner.constant dense<[2.000000e+00, 1.000000e+00]>
// CHECK-NEXT:    return
func.func @min() -> tensor<2xf32> {
  %x = tuner.constant dense<[3.0, 1.0]> : tensor<2xf32>
  %y = tuner.constant dense<[2.0, 4.0]> : tensor<2xf32>
  %0 = tuner.min %x, %y : tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: func.func @max_passes_nan_on(
// CHECK-NEXT:    tuner.constant dense<0x7FC00000>
// CHECK-NEXT:    return
func.func @max_passes_nan_on() -> tensor<2xf32> {
  %x = tuner.constant dense<[0x7FC00000, 1.0]> : tensor<2xf32>
  %y = tuner.constant dense<[1.0, 0x7FC00000]> : tensor<2xf32>
  %0 = tuner.max %x, %y : tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: func.func @min_passes_nan_on(
// CHECK-NEXT:    tuner.constant dense<0x7FC00000>
// CHECK-NEXT:    return
func.func @min_passes_nan_on() -> tensor<2xf32> {
  %x = tuner.constant dense<[0x7FC00000, 1.0]> : tensor<2xf32>
  %y = tuner.constant dense<[1.0, 0x7FC00000]> : tensor<2xf32>
  %0 = tuner.min %x, %y : tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: func.func @sum_rounds_to_its_type(
// CHECK-NEXT:    tuner.constant dense<2.560000e+02>
// CHECK-NEXT:    return
func.func @sum_rounds_to_its_type() -> tensor<bf16> {
  %x = tuner.constant dense<256.0> : tensor<bf16>
  %y = tuner.constant dense<1.0> : tensor<bf16>
  %0 = tuner.add %x, %y : tensor<bf16>
  return %0 : tensor<bf16>
}

// CHECK-LABEL: func.func @neg_of_integers(
// CHECK-NEXT:    tuner.constant dense<[-1, 2]>
// CHECK-NEXT:    return
func.func @neg_of_integers() -> tensor<2xi64> {
  %x = tuner.constant dense<[1, -2]> : tensor<2xi64>
  %0 = tuner.neg %x : tensor<2xi64>
  return %0 : tensor<2xi64>
}

// CHECK-LABEL: func.func @abs_of_integers(
// CHECK-NEXT:    tuner.constant dense<[1, 2]>
// CHECK-NEXT:    return
func.func @abs_of_integers() -> tensor<2xi64> {
  %x = tuner.constant dense<[1, -2]> : tensor<2xi64>
  %0 = tuner.abs %x : tensor<2xi64>
  return %0 : tensor<2xi64>
}

// CHECK-LABEL: func.func @relu_of_integers(
// CHECK-NEXT:    tuner.constant dense<[1, 0]>
// CHECK-NEXT:    return
func.func @relu_of_integers() -> tensor<2xi64> {
  %x = tuner.constant dense<[1, -2]> : tensor<2xi64>
  %0 = tuner.relu %x : tensor<2xi64>
  return %0 : tensor<2xi64>
}

// CHECK-LABEL: func.func @sub_of_integers(
// CHECK-NEXT:    tuner.constant dense<[1, -5]>
// CHECK-NEXT:    return
func.func @sub_of_integers() -> tensor<2xi64> {
  %x = tuner.constant dense<[3, -1]> : tensor<2xi64>
  %y = tuner.constant dense<[2, 4]> : tensor<2xi64>
  %0 = tuner.sub %x, %y : tensor<2xi64>
  return %0 : tensor<2xi64>
}

// CHECK-LABEL: func.func @mul_of_integers(
// CHECK-NEXT:    tuner.constant dense<[6, -4]>
// CHECK-NEXT:    return
func.func @mul_of_integers() -> tensor<2xi64> {
  %x = tuner.constant dense<[3, -1]> : tensor<2xi64>
  %y = tuner.constant dense<[2, 4]> : tensor<2xi64>
  %0 = tuner.mul %x, %y : tensor<2xi64>
  return %0 : tensor<2xi64>
}

// CHECK-LABEL: func.func @max_of_integers(
// CHECK-NEXT:    tuner.constant dense<[3, 4]>
// CHECK-NEXT:    return
func.func @max_of_integers() -> tensor<2xi64> {
  %x = tuner.constant dense<[3, -1]> : tensor<2xi64>
  %y = tuner.constant dense<[2, 4]> : tensor<2xi64>
  %0 = tuner.max %x, %y : tensor<2xi64>
  return %0 : tensor<2xi64>
}

// CHECK-LABEL: func.func @min_of_integers(
// CHECK-NEXT:    tuner.constant dense<[2, -1]>
// CHECK-NEXT:    return
func.func @min_of_integers() -> tensor<2xi64> {
  %x = tuner.constant dense<[3, -1]> : tensor<2xi64>
  %y = tuner.constant dense<[2, 4]> : tensor<2xi64>
  %0 = tuner.min %x, %y : tensor<2xi64>
  return %0 : tensor<2xi64>
}

// CHECK-LABEL: func.func @integers_wrap_around(
// CHECK-NEXT:    tuner.constant dense<-2147483648>
// CHECK-NEXT:    return
func.func @integers_wrap_around() -> tensor<i32> {
  %x = tuner.constant dense<2147483647> : tensor<i32>
  %y = tuner.constant dense<1> : tensor<i32>
  %0 = tuner.add %x, %y : tensor<i32>
  return %0 : tensor<i32>
}

// CHECK-LABEL: func.func @integer_division_truncates_and_takes_zero(
// CHECK-NEXT:    tuner.constant dense<[3, -3, 0]>
// CHECK-NEXT:    return
func.func @integer_division_truncates_and_takes_zero() -> tensor<3xi64> {
  %x = tuner.constant dense<[7, -7, 7]> : tensor<3xi64>
  %y = tuner.constant dense<[2, 2, 0]> : tensor<3xi64>
  %0 = tuner.div %x, %y : tensor<3xi64>
  return %0 : tensor<3xi64>
}

// CHECK-LABEL: func.func @integer_division_overflows(
// CHECK-NEXT:    tuner.constant dense<-9223372036854775808>
// CHECK-NEXT:    return
func.func @integer_division_overflows() -> tensor<i64> {
  %x = tuner.constant dense<-9223372036854775808> : tensor<i64>
  %y = tuner.constant dense<-1> : tensor<i64>
  %0 = tuner.div %x, %y : tensor<i64>
  return %0 : tensor<i64>
}

// CHECK-LABEL: func.func @not(
// CHECK-NEXT:    tuner.constant dense<[false, true]>
// CHECK-NEXT:    return
func.func @not() -> tensor<2xi1> {
  %x = tuner.constant dense<[true, false]> : tensor<2xi1>
  %0 = tuner.not %x : tensor<2xi1>
  return %0 : tensor<2xi1>
}

// CHECK-LABEL: func.func @and(
// CHECK-NEXT:    tuner.constant dense<[true, false, false]>
// CHECK-NEXT:    return
func.func @and() -> tensor<3xi1> {
  %x = tuner.constant dense<[true, true, false]> : tensor<3xi1>
  %y = tuner.constant dense<[true, false, false]> : tensor<3xi1>
  %0 = tuner.and %x, %y : tensor<3xi1>
  return %0 : tensor<3xi1>
}

// CHECK-LABEL: func.func @or(
// CHECK-NEXT:    tuner.constant dense<[true, true, false]>
// CHECK-NEXT:    return
func.func @or() -> tensor<3xi1> {
  %x = tuner.constant dense<[true, true, false]> : tensor<3xi1>
  %y = tuner.constant dense<[true, false, false]> : tensor<3xi1>
  %0 = tuner.or %x, %y : tensor<3xi1>
  return %0 : tensor<3xi1>
}

// CHECK-LABEL: func.func @compare_eq(
// CHECK-NEXT:    tuner.constant dense<[false, true, false]>
// CHECK-NEXT:    return
func.func @compare_eq() -> tensor<3xi1> {
  %x = tuner.constant dense<[1.0, 2.0, 0x7FC00000]> : tensor<3xf32>
  %y = tuner.constant dense<2.0> : tensor<3xf32>
  %0 = tuner.compare eq %x, %y : tensor<3xf32>
  return %0 : tensor<3xi1>
}

// CHECK-LABEL: func.func @compare_ne(
// CHECK-NEXT:    tuner.constant dense<[true, false, true]>
// CHECK-NEXT:    return
func.func @compare_ne() -> tensor<3xi1> {
  %x = tuner.constant dense<[1.0, 2.0, 0x7FC00000]> : tensor<3xf32>
  %y = tuner.constant dense<2.0> : tensor<3xf32>
  %0 = tuner.compare ne %x, %y : tensor<3xf32>
  return %0 : tensor<3xi1>
}

// CHECK-LABEL: func.func @compare_lt(
// CHECK-NEXT:    tuner.constant dense<[true, false, false]>
// CHECK-NEXT:    return
func.func @compare_lt() -> tensor<3xi1> {
  %x = tuner.constant dense<[1.0, 2.0, 0x7FC00000]> : tensor<3xf32>
  %y = tuner.constant dense<2.0> : tensor<3xf32>
  %0 = tuner.compare lt %x, %y : tensor<3xf32>
  return %0 : tensor<3xi1>
}

// CHECK-LABEL: func.func @compare_le(
// CHECK-NEXT:    tuner.constant dense<[true, true, false]>
// CHECK-NEXT:    return
func.func @compare_le() -> tensor<3xi1> {
  %x = tuner.constant dense<[1.0, 2.0, 0x7FC00000]> : tensor<3xf32>
  %y = tuner.constant dense<2.0> : tensor<3xf32>
  %0 = tuner.compare le %x, %y : tensor<3xf32>
  return %0 : tensor<3xi1>
}

// CHECK-LABEL: func.func @integers_compare_as_signed(
// CHECK-NEXT:    tuner.constant dense<[true, false]>
// CHECK-NEXT:    return
func.func @integers_compare_as_signed() -> tensor<2xi1> {
  %x = tuner.constant dense<[-1, 1]> : tensor<2xi32>
  %y = tuner.constant dense<0> : tensor<2xi32>
  %0 = tuner.compare lt %x, %y : tensor<2xi32>
  return %0 : tensor<2xi1>
}

// CHECK-LABEL: func.func @false_is_less_than_true(
// CHECK-NEXT:    tuner.constant dense<[true, false]>
// CHECK-NEXT:    return
func.func @false_is_less_than_true() -> tensor<2xi1> {
  %x = tuner.constant dense<[false, true]> : tensor<2xi1>
  %y = tuner.constant dense<[true, false]> : tensor<2xi1>
  %0 = tuner.compare lt %x, %y : tensor<2xi1>
  return %0 : tensor<2xi1>
}

// CHECK-LABEL: func.func @select(
// CHECK-NEXT:    tuner.constant dense<[1, 4]>
// CHECK-NEXT:    return
func.func @select() -> tensor<2xi64> {
  %c = tuner.constant dense<[true, false]> : tensor<2xi1>
  %x = tuner.constant dense<[1, 2]> : tensor<2xi64>
  %y = tuner.constant dense<[3, 4]> : tensor<2xi64>
  %0 = tuner.select %c, %x, %y : tensor<2xi64>
  return %0 : tensor<2xi64>
}

// CHECK-LABEL: func.func @cast_rounds_ties_to_even(
// CHECK-NEXT:    tuner.constant dense<[2.560000e+02, 2.600000e+02]>
// CHECK-NEXT:    return
func.func @cast_rounds_ties_to_even() -> tensor<2xbf16> {
  %x = tuner.constant dense<[257.0, 259.0]> : tensor<2xf32>
  %0 = tuner.cast %x : tensor<2xf32> to tensor<2xbf16>
  return %0 : tensor<2xbf16>
}

// CHECK-LABEL: func.func @cast_to_integers_truncates_and_saturates(
// CHECK-NEXT:    tuner.constant dense<[-1, 2147483647, -2147483648]>
// CHECK-NEXT:    return
func.func @cast_to_integers_truncates_and_saturates() -> tensor<3xi32> {
  %x = tuner.constant dense<[-1.9, 1.0e20, -1.0e20]> : tensor<3xf32>
  %0 = tuner.cast %x : tensor<3xf32> to tensor<3xi32>
  return %0 : tensor<3xi32>
}

// CHECK-LABEL: func.func @cast_to_booleans_tests_for_zero(
// CHECK-NEXT:    tuner.constant dense<[false, true]>
// CHECK-NEXT:    return
func.func @cast_to_booleans_tests_for_zero() -> tensor<2xi1> {
  %x = tuner.constant dense<[0, 2]> : tensor<2xi64>
  %0 = tuner.cast %x : tensor<2xi64> to tensor<2xi1>
  return %0 : tensor<2xi1>
}

// CHECK-LABEL: func.func @cast_of_true_is_one(
// CHECK-NEXT:    tuner.constant dense<[1.000000e+00, 0.000000e+00]>
// CHECK-NEXT:    return
func.func @cast_of_true_is_one() -> tensor<2xf32> {
  %x = tuner.constant dense<[true, false]> : tensor<2xi1>
  %0 = tuner.cast %x : tensor<2xi1> to tensor<2xf32>
  return %0 : tensor<2xf32>
}

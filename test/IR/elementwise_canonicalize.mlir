// RUN: tuner-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: func.func @additive_identity(
// CHECK:         return %arg0 :
func.func @additive_identity(%x: tensor<4xf32>) -> tensor<4xf32> {
  %zero = tuner.constant dense<0.0> : tensor<4xf32>
  %0 = tuner.add %x, %zero : tensor<4xf32>
  %1 = tuner.add %zero, %0 : tensor<4xf32>
  %2 = tuner.sub %1, %zero : tensor<4xf32>
  return %2 : tensor<4xf32>
}

// CHECK-LABEL: func.func @multiplicative_identity(
// CHECK:         return %arg0 :
func.func @multiplicative_identity(%x: tensor<4xf32>) -> tensor<4xf32> {
  %one = tuner.constant dense<1.0> : tensor<4xf32>
  %0 = tuner.mul %x, %one : tensor<4xf32>
  %1 = tuner.mul %one, %0 : tensor<4xf32>
  %2 = tuner.div %1, %one : tensor<4xf32>
  %3 = tuner.pow %2, %one : tensor<4xf32>
  return %3 : tensor<4xf32>
}

// CHECK-LABEL: func.func @identity_of_integers(
// CHECK:         return %arg0 :
func.func @identity_of_integers(%x: tensor<4xi64>) -> tensor<4xi64> {
  %one = tuner.constant dense<1> : tensor<4xi64>
  %0 = tuner.mul %x, %one : tensor<4xi64>
  return %0 : tensor<4xi64>
}

// CHECK-LABEL: func.func @identity_on_the_wrong_side_stays(
// CHECK:         %[[NEGATED:.+]] = tuner.sub %{{.+}}, %arg0
// CHECK:         tuner.div %{{.+}}, %[[NEGATED]]
func.func @identity_on_the_wrong_side_stays(%x: tensor<4xf32>) -> tensor<4xf32> {
  %zero = tuner.constant dense<0.0> : tensor<4xf32>
  %one = tuner.constant dense<1.0> : tensor<4xf32>
  %0 = tuner.sub %zero, %x : tensor<4xf32>
  %1 = tuner.div %one, %0 : tensor<4xf32>
  return %1 : tensor<4xf32>
}

// The other factor may be infinite or NaN.
// CHECK-LABEL: func.func @product_with_zero_stays(
// CHECK:         tuner.mul %arg0
func.func @product_with_zero_stays(%x: tensor<4xf32>) -> tensor<4xf32> {
  %zero = tuner.constant dense<0.0> : tensor<4xf32>
  %0 = tuner.mul %x, %zero : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @logical_identity(
// CHECK:         return %arg0 :
func.func @logical_identity(%x: tensor<4xi1>) -> tensor<4xi1> {
  %true = tuner.constant dense<true> : tensor<4xi1>
  %false = tuner.constant dense<false> : tensor<4xi1>
  %0 = tuner.and %x, %true : tensor<4xi1>
  %1 = tuner.or %false, %0 : tensor<4xi1>
  return %1 : tensor<4xi1>
}

// CHECK-LABEL: func.func @and_with_false(
// CHECK:         %[[FALSE:.+]] = tuner.constant dense<false>
// CHECK:         return %[[FALSE]]
func.func @and_with_false(%x: tensor<4xi1>) -> tensor<4xi1> {
  %false = tuner.constant dense<false> : tensor<4xi1>
  %0 = tuner.and %x, %false : tensor<4xi1>
  return %0 : tensor<4xi1>
}

// CHECK-LABEL: func.func @or_with_true(
// CHECK:         %[[TRUE:.+]] = tuner.constant dense<true>
// CHECK:         return %[[TRUE]]
func.func @or_with_true(%x: tensor<4xi1>) -> tensor<4xi1> {
  %true = tuner.constant dense<true> : tensor<4xi1>
  %0 = tuner.or %true, %x : tensor<4xi1>
  return %0 : tensor<4xi1>
}

// CHECK-LABEL: func.func @select_on_a_constant(
// CHECK:         return %arg0, %arg1
func.func @select_on_a_constant(%x: tensor<4xf32>, %y: tensor<4xf32>)
    -> (tensor<4xf32>, tensor<4xf32>) {
  %true = tuner.constant dense<true> : tensor<4xi1>
  %false = tuner.constant dense<false> : tensor<4xi1>
  %0 = tuner.select %true, %x, %y : tensor<4xf32>
  %1 = tuner.select %false, %x, %y : tensor<4xf32>
  return %0, %1 : tensor<4xf32>, tensor<4xf32>
}

// CHECK-LABEL: func.func @select_between_equals(
// CHECK:         return %arg0 :
func.func @select_between_equals(%x: tensor<4xf32>, %condition: tensor<4xi1>) -> tensor<4xf32> {
  %0 = tuner.select %condition, %x, %x : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @cast_to_the_same_type(
// CHECK:         return %arg0 :
func.func @cast_to_the_same_type(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = tuner.cast %x : tensor<4xf32> to tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @cast_undoes_widening(
// CHECK:         return %arg0 :
func.func @cast_undoes_widening(%x: tensor<4xbf16>) -> tensor<4xbf16> {
  %0 = tuner.cast %x : tensor<4xbf16> to tensor<4xf32>
  %1 = tuner.cast %0 : tensor<4xf32> to tensor<4xbf16>
  return %1 : tensor<4xbf16>
}

// CHECK-LABEL: func.func @cast_skips_widening(
// CHECK:         tuner.cast %arg0 : tensor<4xbf16> to tensor<4xi64>
func.func @cast_skips_widening(%x: tensor<4xbf16>) -> tensor<4xi64> {
  %0 = tuner.cast %x : tensor<4xbf16> to tensor<4xf32>
  %1 = tuner.cast %0 : tensor<4xf32> to tensor<4xi64>
  return %1 : tensor<4xi64>
}

// CHECK-LABEL: func.func @cast_keeps_rounding(
// CHECK:         %[[ROUNDED:.+]] = tuner.cast %arg0 : tensor<4xf32> to tensor<4xbf16>
// CHECK:         tuner.cast %[[ROUNDED]]
func.func @cast_keeps_rounding(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = tuner.cast %x : tensor<4xf32> to tensor<4xbf16>
  %1 = tuner.cast %0 : tensor<4xbf16> to tensor<4xf32>
  return %1 : tensor<4xf32>
}

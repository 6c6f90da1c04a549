// RUN: tuner-opt %s --split-input-file --verify-diagnostics

func.func @dynamic_shape(%x: tensor<?xf32>) {
  // expected-error @below {{must be statically shaped tensor}}
  %0 = tuner.neg %x : tensor<?xf32>
  return
}

// -----

func.func @unsupported_element(%x: tensor<4xi8>) {
  // expected-error @below {{must be statically shaped tensor of floats, i32 or i64}}
  %0 = tuner.neg %x : tensor<4xi8>
  return
}

// -----

func.func @element_count_overflows(%x: tensor<4294967296x4294967296xf32>) {
  // expected-error @below {{must be statically shaped tensor}}
  %0 = tuner.neg %x : tensor<4294967296x4294967296xf32>
  return
}

// -----

func.func @exp_of_integers(%x: tensor<4xi64>) {
  // expected-error @below {{must be statically shaped tensor of floats}}
  %0 = tuner.exp %x : tensor<4xi64>
  return
}

// -----

func.func @add_of_booleans(%x: tensor<4xi1>, %y: tensor<4xi1>) {
  // expected-error @below {{must be statically shaped tensor of floats, i32 or i64}}
  %0 = tuner.add %x, %y : tensor<4xi1>
  return
}

// -----

func.func @and_of_integers(%x: tensor<4xi32>, %y: tensor<4xi32>) {
  // expected-error @below {{must be statically shaped tensor of i1}}
  %0 = tuner.and %x, %y : tensor<4xi32>
  return
}

// -----

func.func @add_does_not_broadcast(%x: tensor<4xf32>, %y: tensor<1xf32>) {
  // expected-error @below {{requires the same type for all operands and results}}
  "tuner.add"(%x, %y) : (tensor<4xf32>, tensor<1xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @compare_result_of_another_shape(%x: tensor<4xf32>, %y: tensor<4xf32>) {
  // expected-error @below {{result is i1 in the shape of lhs}}
  "tuner.compare"(%x, %y) <{predicate = #tuner<predicate lt>}>
      : (tensor<4xf32>, tensor<4xf32>) -> tensor<2xi1>
  return
}

// -----

func.func @select_condition_of_another_shape(
    %c: tensor<2xi1>, %x: tensor<4xf32>, %y: tensor<4xf32>) {
  // expected-error @below {{condition is i1 in the shape of result}}
  "tuner.select"(%c, %x, %y) : (tensor<2xi1>, tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @cast_to_another_shape(%x: tensor<4xf32>) {
  // expected-error @below {{requires the same shape for all operands and results}}
  %0 = tuner.cast %x : tensor<4xf32> to tensor<2x2xbf16>
  return
}

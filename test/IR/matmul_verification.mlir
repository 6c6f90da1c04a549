// RUN: tuner-opt %s --split-input-file --verify-diagnostics

func.func @matmul_c1_lhs_is_a_vector(%x: tensor<4xf32>, %w: tensor<4x5xf32>) {
  // expected-error @below {{lhs must have rank 2 or more, got 'tensor<4xf32>'}}
  %0 = tuner.matmul %x, %w : (tensor<4xf32>, tensor<4x5xf32>) -> tensor<5xf32>
  return
}

// -----

func.func @matmul_c1_rhs_is_a_vector(%x: tensor<3x4xf32>, %w: tensor<4xf32>) {
  // expected-error @below {{rhs must have rank 2 or more, got 'tensor<4xf32>'}}
  %0 = tuner.matmul %x, %w : (tensor<3x4xf32>, tensor<4xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @matmul_c2_leading_axes_differ(%x: tensor<2x3x4xf32>, %w: tensor<1x4x5xf32>) {
  // expected-error @below {{operands must have the same leading axes, got [2] and [1]}}
  %0 = tuner.matmul %x, %w : (tensor<2x3x4xf32>, tensor<1x4x5xf32>) -> tensor<2x3x5xf32>
  return
}

// -----

func.func @matmul_c2_transposed_rows(%x: tensor<2x4x3xf32>, %w: tensor<4x5xf32>) {
  // expected-error @below {{operands must have the same leading axes, got [2] and []}}
  %0 = tuner.matmul %x, %w transpose_lhs
      : (tensor<2x4x3xf32>, tensor<4x5xf32>) -> tensor<2x3x5xf32>
  return
}

// -----

func.func @matmul_c3_contracted_axes_differ(%x: tensor<3x4xf32>, %w: tensor<4x5xf32>) {
  // expected-error @below {{contracted axes must agree, got 4 and 5}}
  %0 = tuner.matmul %x, %w transpose_rhs : (tensor<3x4xf32>, tensor<4x5xf32>) -> tensor<3x4xf32>
  return
}

// -----

func.func @matmul_c4_result_shape(%x: tensor<3x4xf32>, %w: tensor<4x5xf32>) {
  // expected-error @below {{result must have shape [3, 5], got [5, 3]}}
  %0 = tuner.matmul %x, %w : (tensor<3x4xf32>, tensor<4x5xf32>) -> tensor<5x3xf32>
  return
}

// -----

func.func @matmul_c5_bias_shape(%x: tensor<3x4xf32>, %w: tensor<4x5xf32>, %b: tensor<3xf32>) {
  // expected-error @below {{bias must have shape [5], got [3]}}
  %0 = tuner.matmul %x, %w bias %b
      : (tensor<3x4xf32>, tensor<4x5xf32>, tensor<3xf32>) -> tensor<3x5xf32>
  return
}

// -----

func.func @matmul_of_two_element_types(%x: tensor<3x4xbf16>, %w: tensor<4x5xf32>) {
  // expected-error @below {{all of {lhs, rhs} have same element type}}
  %0 = tuner.matmul %x, %w : (tensor<3x4xbf16>, tensor<4x5xf32>) -> tensor<3x5xf32>
  return
}

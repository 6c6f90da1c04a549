// RUN: tuner-opt %s --split-input-file --verify-diagnostics

func.func @exchange_c1_too_few_results(%x: tensor<4xf32>) {
  // expected-error @below {{must have a result for each of one or more inputs}}
  %0 = tuner.exchange sum %x, %x over data : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @exchange_c1_no_inputs() {
  // expected-error @below {{must have a result for each of one or more inputs}}
  tuner.exchange sum over data : () -> ()
  return
}

// -----

func.func @exchange_c1_other_element_type(%x: tensor<4xf32>) {
  // expected-error @below {{cannot turn 'tensor<4xf32>' into 'tensor<8xf16>'}}
  %0 = tuner.exchange gather %x over data : (tensor<4xf32>) -> tensor<8xf16>
  return
}

// -----

func.func @exchange_c1_sum_of_another_shape(%x: tensor<4xf32>) {
  // expected-error @below {{cannot turn 'tensor<4xf32>' into 'tensor<2x2xf32>'}}
  %0 = tuner.exchange sum %x over data : (tensor<4xf32>) -> tensor<2x2xf32>
  return
}

// -----

func.func @exchange_c2_sum_of_integers(%x: tensor<4xi64>) {
  // expected-error @below {{can combine only floats, got 'tensor<4xi64>'}}
  %0 = tuner.exchange sum %x over data : (tensor<4xi64>) -> tensor<4xi64>
  return
}

// -----

func.func @exchange_c2_maximum_as_f16(%x: tensor<4xf32>) {
  // expected-error @below {{can travel as f16 only if it adds up f32}}
  %0 = tuner.exchange max %x over data as_f16 : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @exchange_c2_bf16_as_f16(%x: tensor<4xbf16>) {
  // expected-error @below {{can travel as f16 only if it adds up f32}}
  %0 = tuner.exchange sum %x over data as_f16 : (tensor<4xbf16>) -> tensor<4xbf16>
  return
}

// -----

tuner.program @exchange_c3_gather(%x: tensor<4xf32>) with [#tuner.tensor_parallel<degree = 2>] {
  // expected-error @below {{cannot share 9 elements among 2 ranks as 4 each}}
  %0 = tuner.exchange gather %x over tensor : (tensor<4xf32>) -> tensor<9xf32>
  tuner.minimize %x : tensor<4xf32>
}

// -----

tuner.program @exchange_c3_scatter(%x: tensor<4xf32>) with [#tuner.tensor_parallel<degree = 2>] {
  // expected-error @below {{cannot share 4 elements among 2 ranks as 3 each}}
  %0 = tuner.exchange scatter_sum %x over tensor : (tensor<4xf32>) -> tensor<3xf32>
  tuner.minimize %x : tensor<4xf32>
}

// -----

func.func @all_gather_c1_axis(%x: tensor<4xf32>) {
  // expected-error @below {{axis must be in [0, 1), got 1}}
  %0 = tuner.all_gather %x over tensor axis = 1 : tensor<4xf32> to tensor<8xf32>
  return
}

// -----

func.func @reduce_scatter_c1_axis(%x: tensor<4xf32>) {
  // expected-error @below {{axis must be in [0, 1), got -1}}
  %0 = tuner.reduce_scatter %x over tensor axis = -1 : tensor<4xf32> to tensor<2xf32>
  return
}

// -----

func.func @all_gather_c2_other_axis(%x: tensor<2x4xf32>) {
  // expected-error @below {{shapes may differ on axis 1 only, got [2, 4] and [4, 8]}}
  %0 = tuner.all_gather %x over tensor axis = 1 : tensor<2x4xf32> to tensor<4x8xf32>
  return
}

// -----

func.func @own_part_c2_other_rank(%x: tensor<2x4xf32>) {
  // expected-error @below {{shapes may differ on axis 0 only, got [2, 4] and [4]}}
  %0 = tuner.own_part %x over tensor axis = 0 : tensor<2x4xf32> to tensor<4xf32>
  return
}

// -----

tuner.program @all_gather_c3_three_parts(%x: tensor<4xf32>) with [#tuner.tensor_parallel<degree = 2>] {
  // expected-error @below {{cannot share an axis of size 12 among 2 ranks as 4 each}}
  %0 = tuner.all_gather %x over tensor axis = 0 : tensor<4xf32> to tensor<12xf32>
  tuner.minimize %x : tensor<4xf32>
}

// -----

tuner.program @reduce_scatter_c3_quarter(%x: tensor<4xf32>) with [#tuner.tensor_parallel<degree = 2>] {
  // expected-error @below {{cannot share an axis of size 4 among 2 ranks as 1 each}}
  %0 = tuner.reduce_scatter %x over tensor axis = 0 : tensor<4xf32> to tensor<1xf32>
  tuner.minimize %x : tensor<4xf32>
}

// -----

tuner.program @own_part_c3_uneven(%x: tensor<4xf32>) with [#tuner.tensor_parallel<degree = 3>] {
  // expected-error @below {{cannot share an axis of size 4 among 3 ranks as 1 each}}
  %0 = tuner.own_part %x over tensor axis = 0 : tensor<4xf32> to tensor<1xf32>
  tuner.minimize %x : tensor<4xf32>
}

// -----

func.func @all_gather_of_nothing(%x: tensor<0xf32>) {
  // expected-error @below {{must have elements}}
  %0 = tuner.all_gather %x over tensor axis = 0 : tensor<0xf32> to tensor<0xf32>
  return
}

// -----

!T = tensor<1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1xf32>
func.func @all_gather_with_no_axis_to_spare(%x: !T) {
  // expected-error @below {{takes at most 15 axes}}
  %0 = tuner.all_gather %x over tensor axis = 0 : !T to !T
  return
}

// RUN: tuner-opt %s --split-input-file --verify-diagnostics

func.func @reshape_c1_element_count(%x: tensor<2x3xf32>) {
  // expected-error @below {{cannot turn 6 elements into 8}}
  %0 = tuner.reshape %x : tensor<2x3xf32> to tensor<8xf32>
  return
}

// -----

func.func @transpose_c1_repeated_axis(%x: tensor<2x3xf32>) {
  // expected-error @below {{permutation must name each of 2 axes once, got [1, 1]}}
  %0 = tuner.transpose %x [1, 1] : tensor<2x3xf32> to tensor<3x3xf32>
  return
}

// -----

func.func @transpose_c1_missing_axis(%x: tensor<2x3xf32>) {
  // expected-error @below {{permutation must name each of 2 axes once, got [0]}}
  %0 = tuner.transpose %x [0] : tensor<2x3xf32> to tensor<2xf32>
  return
}

// -----

func.func @transpose_c2_result_shape(%x: tensor<2x3xf32>) {
  // expected-error @below {{result must have shape [3, 2], got [2, 3]}}
  %0 = tuner.transpose %x [1, 0] : tensor<2x3xf32> to tensor<2x3xf32>
  return
}

// -----

func.func @broadcast_c1_too_few_dims(%x: tensor<2x3xf32>) {
  // expected-error @below {{dims must have an entry for each of 2 axes, got [0]}}
  %0 = tuner.broadcast %x dims = [0] : tensor<2x3xf32> to tensor<2x3x4xf32>
  return
}

// -----

func.func @broadcast_c1_dims_decrease(%x: tensor<2x2xf32>) {
  // expected-error @below {{dims must increase within [0, 3), got [1, 0]}}
  %0 = tuner.broadcast %x dims = [1, 0] : tensor<2x2xf32> to tensor<2x2x4xf32>
  return
}

// -----

func.func @broadcast_c1_dim_out_of_range(%x: tensor<2xf32>) {
  // expected-error @below {{dims must increase within [0, 2), got [2]}}
  %0 = tuner.broadcast %x dims = [2] : tensor<2xf32> to tensor<2x2xf32>
  return
}

// -----

func.func @broadcast_c2_size_is_not_one(%x: tensor<2xf32>) {
  // expected-error @below {{cannot repeat an axis of size 2 to size 4}}
  %0 = tuner.broadcast %x dims = [0] : tensor<2xf32> to tensor<4xf32>
  return
}

// -----

func.func @slice_c1_axis_out_of_range(%x: tensor<4xf32>) {
  // expected-error @below {{axis must be in [0, 1), got 1}}
  %0 = tuner.slice %x axis = 1 start = 0 : tensor<4xf32> to tensor<2xf32>
  return
}

// -----

func.func @slice_c2_other_axis_changes(%x: tensor<4x3xf32>) {
  // expected-error @below {{shapes may differ on axis 0 only, got [2, 2] and [4, 3]}}
  %0 = tuner.slice %x axis = 0 start = 0 : tensor<4x3xf32> to tensor<2x2xf32>
  return
}

// -----

func.func @slice_c3_past_the_end(%x: tensor<4xf32>) {
  // expected-error @below {{cannot take 2 elements from 3 of an axis of size 4}}
  %0 = tuner.slice %x axis = 0 start = 3 : tensor<4xf32> to tensor<2xf32>
  return
}

// -----

func.func @slice_c3_negative_start(%x: tensor<4xf32>) {
  // expected-error @below {{cannot take 2 elements from -1 of an axis of size 4}}
  %0 = tuner.slice %x axis = 0 start = -1 : tensor<4xf32> to tensor<2xf32>
  return
}

// -----

func.func @concat_c1_axis_out_of_range(%a: tensor<2xf32>, %b: tensor<3xf32>) {
  // expected-error @below {{axis must be in [0, 1), got -1}}
  %0 = tuner.concat %a, %b axis = -1 : (tensor<2xf32>, tensor<3xf32>) -> tensor<5xf32>
  return
}

// -----

func.func @concat_c2_other_axis_differs(%a: tensor<2x4xf32>, %b: tensor<3x1xf32>) {
  // expected-error @below {{shapes may differ on axis 0 only, got [3, 1] and [5, 4]}}
  %0 = tuner.concat %a, %b axis = 0 : (tensor<2x4xf32>, tensor<3x1xf32>) -> tensor<5x4xf32>
  return
}

// -----

func.func @concat_c3_sizes_do_not_add_up(%a: tensor<2xf32>, %b: tensor<3xf32>) {
  // expected-error @below {{inputs add up to size 5, but the result has 6}}
  %0 = tuner.concat %a, %b axis = 0 : (tensor<2xf32>, tensor<3xf32>) -> tensor<6xf32>
  return
}

// -----

func.func @gather_c1_axis_out_of_range(%x: tensor<9xf32>, %ids: tensor<3xi64>) {
  // expected-error @below {{axis must be in [0, 1), got 1}}
  %0 = tuner.gather %x, %ids axis = 1 : (tensor<9xf32>, tensor<3xi64>) -> tensor<3xf32>
  return
}

// -----

func.func @gather_c2_result_shape(%x: tensor<9x4xf32>, %ids: tensor<3xi64>) {
  // expected-error @below {{result must have shape [3, 4], got [4, 3]}}
  %0 = tuner.gather %x, %ids axis = 0 : (tensor<9x4xf32>, tensor<3xi64>) -> tensor<4x3xf32>
  return
}

// -----

func.func @scatter_add_c1_axis_out_of_range(%x: tensor<3xf32>, %ids: tensor<3xi64>) {
  // expected-error @below {{axis must be in [0, 1), got 1}}
  %0 = tuner.scatter_add %x, %ids axis = 1 : (tensor<3xf32>, tensor<3xi64>) -> tensor<9xf32>
  return
}

// -----

func.func @scatter_add_c2_updates_shape(%x: tensor<2x4xf32>, %ids: tensor<3xi64>) {
  // expected-error @below {{updates must have shape [3, 4], got [2, 4]}}
  %0 = tuner.scatter_add %x, %ids axis = 0 : (tensor<2x4xf32>, tensor<3xi64>) -> tensor<9x4xf32>
  return
}

// -----

func.func @reduce_sum_c1_repeated_axis(%x: tensor<2x3xf32>) {
  // expected-error @below {{axes must increase within [0, 2), got [0, 0]}}
  %0 = tuner.reduce_sum %x axes = [0, 0] : tensor<2x3xf32> to tensor<3xf32>
  return
}

// -----

func.func @reduce_sum_c2_result_shape(%x: tensor<2x3xf32>) {
  // expected-error @below {{result must have shape [3], got [1, 3]}}
  %0 = tuner.reduce_sum %x axes = [0] : tensor<2x3xf32> to tensor<1x3xf32>
  return
}

// -----

func.func @reduce_sum_c3_integers_into_floats(%x: tensor<2xi64>) {
  // expected-error @below {{cannot add up 'i64' into 'f32'}}
  %0 = tuner.reduce_sum %x axes = [0] : tensor<2xi64> to tensor<f32>
  return
}

// -----

func.func @reduce_max_c1_axis_out_of_range(%x: tensor<2x3xf32>) {
  // expected-error @below {{axes must increase within [0, 2), got [2]}}
  %0 = tuner.reduce_max %x axes = [2] : tensor<2x3xf32> to tensor<2xf32>
  return
}

// -----

func.func @reduce_max_c2_result_shape(%x: tensor<2x3xf32>) {
  // expected-error @below {{result must have shape [2], got [3]}}
  %0 = tuner.reduce_max %x axes = [1] : tensor<2x3xf32> to tensor<3xf32>
  return
}

// -----

func.func @cumsum_c1_axis_out_of_range(%x: tensor<2x3xf32>) {
  // expected-error @below {{axis must be in [0, 2), got 2}}
  %0 = tuner.cumsum %x axis = 2 : tensor<2x3xf32>
  return
}

// -----

func.func @top_k_c1_scalar(%x: tensor<f32>) {
  // expected-error @below {{input must have rank 1 or more}}
  %0 = tuner.top_k %x : tensor<f32> to tensor<i64>
  return
}

// -----

func.func @top_k_c1_other_rows(%x: tensor<2x4xf32>) {
  // expected-error @below {{shapes may differ on axis 1 only, got [1, 2] and [2, 4]}}
  %0 = tuner.top_k %x : tensor<2x4xf32> to tensor<1x2xi64>
  return
}

// -----

func.func @top_k_c1_too_many(%x: tensor<4xf32>) {
  // expected-error @below {{cannot find 5 among 4 elements}}
  %0 = tuner.top_k %x : tensor<4xf32> to tensor<5xi64>
  return
}

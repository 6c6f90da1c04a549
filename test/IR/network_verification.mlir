// RUN: tuner-opt %s --split-input-file --verify-diagnostics

func.func @dropout_c1_ratio_of_one(%x: tensor<4xf32>, %key: tensor<2xi64>) {
  // expected-error @below {{ratio must be in [0, 1), got 1.0}}
  %0 = tuner.dropout %x, %key ratio = 1.0 : tensor<4xf32>
  return
}

// -----

func.func @dropout_c1_negative_ratio(%x: tensor<4xf32>, %key: tensor<2xi64>) {
  // expected-error @below {{ratio must be in [0, 1), got -5.0}}
  %0 = tuner.dropout %x, %key ratio = -0.5 : tensor<4xf32>
  return
}

// -----

func.func @layer_norm_of_a_scalar(%x: tensor<f32>, %g: tensor<1xf32>) {
  // expected-error @below {{input must have rank 1 or more, got 'tensor<f32>'}}
  %0:3 = tuner.layer_norm %x, %g epsilon = 1.0e-5
      : (tensor<f32>, tensor<1xf32>) -> (tensor<f32>, tensor<f32>, tensor<f32>)
  return
}

// -----

func.func @layer_norm_c1_result_shape(%x: tensor<2x4xf32>, %g: tensor<4xf32>) {
  // expected-error @below {{output must have shape [2, 4], got [4]}}
  %0:3 = tuner.layer_norm %x, %g epsilon = 1.0e-5
      : (tensor<2x4xf32>, tensor<4xf32>) -> (tensor<4xf32>, tensor<2xf32>, tensor<2xf32>)
  return
}

// -----

func.func @layer_norm_c2_bias_shape(%x: tensor<2x4xf32>, %g: tensor<4xf32>, %b: tensor<2xf32>) {
  // expected-error @below {{scale and bias must have shape [4], got [2]}}
  %0:3 = tuner.layer_norm %x, %g bias %b epsilon = 1.0e-5
      : (tensor<2x4xf32>, tensor<4xf32>, tensor<2xf32>)
      -> (tensor<2x4xf32>, tensor<2xf32>, tensor<2xf32>)
  return
}

// -----

func.func @layer_norm_c3_variance_shape(%x: tensor<2x4xf32>, %g: tensor<4xf32>) {
  // expected-error @below {{statistics must have shape [2], got [4]}}
  %0:3 = tuner.layer_norm %x, %g epsilon = 1.0e-5
      : (tensor<2x4xf32>, tensor<4xf32>) -> (tensor<2x4xf32>, tensor<2xf32>, tensor<4xf32>)
  return
}

// -----

func.func @rms_norm_c2_scale_shape(%x: tensor<2x4xf32>, %g: tensor<2xf32>) {
  // expected-error @below {{scale and bias must have shape [4], got [2]}}
  %0:2 = tuner.rms_norm %x, %g epsilon = 1.0e-5
      : (tensor<2x4xf32>, tensor<2xf32>) -> (tensor<2x4xf32>, tensor<2xf32>)
  return
}

// -----

func.func @batch_norm_without_channels(%x: tensor<4xf32>, %g: tensor<4xf32>, %b: tensor<4xf32>) {
  // expected-error @below {{input must have rank 2 or more, got 'tensor<4xf32>'}}
  %0:3 = tuner.batch_norm %x, %g bias %b epsilon = 1.0e-5
      : (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>)
      -> (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>)
  return
}

// -----

func.func @batch_norm_c3_mean_shape(%x: tensor<2x4xf32>, %g: tensor<4xf32>, %b: tensor<4xf32>) {
  // expected-error @below {{statistics must have shape [4], got [2]}}
  %0:3 = tuner.batch_norm %x, %g bias %b epsilon = 1.0e-5
      : (tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>)
      -> (tensor<2x4xf32>, tensor<2xf32>, tensor<4xf32>)
  return
}

// -----

func.func @frozen_norm_c3_variance_shape(
    %x: tensor<2x4xf32>, %g: tensor<4xf32>, %b: tensor<4xf32>, %m: tensor<4xf32>,
    %v: tensor<2xf32>) {
  // expected-error @below {{statistics must have shape [4], got [2]}}
  %0 = tuner.frozen_norm %x, %g bias %b mean %m variance %v epsilon = 1.0e-5
      : (tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<2xf32>)
      -> tensor<2x4xf32>
  return
}

// -----

func.func @norm_input_grad_c3_statistics_of_a_batch_norm(
    %dy: tensor<2x4xf32>, %x: tensor<2x4xf32>, %g: tensor<4xf32>, %v: tensor<4xf32>) {
  // expected-error @below {{statistics must have shape [2], got [4]}}
  %0 = tuner.norm_input_grad %dy, %x, %g variance %v epsilon = 1.0e-5
      : (tensor<2x4xf32>, tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @norm_scale_grad_c2_result_shape(
    %dy: tensor<2x4xf32>, %x: tensor<2x4xf32>, %v: tensor<2xf32>) {
  // expected-error @below {{scale and bias must have shape [4], got [2]}}
  %0 = tuner.norm_scale_grad %dy, %x variance %v epsilon = 1.0e-5
      : (tensor<2x4xf32>, tensor<2x4xf32>, tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @softmax_c1_axis_out_of_range(%x: tensor<2x4xf32>) {
  // expected-error @below {{axis must be in [0, 2), got 2}}
  %0 = tuner.softmax %x axis = 2 : tensor<2x4xf32> to tensor<2x4xf32>
  return
}

// -----

func.func @softmax_grad_axis_out_of_range(%dy: tensor<2x4xf32>, %y: tensor<2x4xf32>) {
  // expected-error @below {{axis must be in [0, 2), got -1}}
  %0 = tuner.softmax_grad %dy, %y axis = -1
      : (tensor<2x4xf32>, tensor<2x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @cross_entropy_of_a_scalar(%x: tensor<f32>, %labels: tensor<i64>) {
  // expected-error @below {{logits must have rank 1 or more, got 'tensor<f32>'}}
  %0:2 = tuner.cross_entropy %x, %labels
      : (tensor<f32>, tensor<i64>) -> (tensor<f32>, tensor<f32>)
  return
}

// -----

func.func @cross_entropy_c1_labels_shape(%x: tensor<2x4xf32>, %labels: tensor<4xi64>) {
  // expected-error @below {{labels must have shape [2], got [4]}}
  %0:2 = tuner.cross_entropy %x, %labels
      : (tensor<2x4xf32>, tensor<4xi64>) -> (tensor<2xf32>, tensor<2xf32>)
  return
}

// -----

func.func @cross_entropy_c1_losses_shape(%x: tensor<2x4xf32>, %labels: tensor<2xi64>) {
  // expected-error @below {{losses must have shape [2], got []}}
  %0:2 = tuner.cross_entropy %x, %labels
      : (tensor<2x4xf32>, tensor<2xi64>) -> (tensor<f32>, tensor<2xf32>)
  return
}

// -----

func.func @cross_entropy_grad_logsumexp_shape(
    %x: tensor<2x4xf32>, %labels: tensor<2xi64>, %lse: tensor<4xf32>, %dy: tensor<2xf32>) {
  // expected-error @below {{logsumexp must have shape [2], got [4]}}
  %0 = tuner.cross_entropy_grad %x, %labels, %lse, %dy
      : (tensor<2x4xf32>, tensor<2xi64>, tensor<4xf32>, tensor<2xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @apply_update_c1_too_little_state(
    %w: tensor<4xf32>, %g: tensor<4xf32>, %step: tensor<i64>, %m: tensor<4xf32>) {
  // expected-error @below {{adam keeps 2 tensors of the weight's type as state}}
  %0:2 = tuner.apply_update <adam> %w, %g step %step state(%m) : tensor<4xf32>
  return
}

// -----

func.func @apply_update_c1_too_much_state(
    %w: tensor<4xf32>, %g: tensor<4xf32>, %step: tensor<i64>, %m: tensor<4xf32>) {
  // expected-error @below {{sgd keeps 0 tensors of the weight's type as state}}
  %0:2 = tuner.apply_update <sgd> %w, %g step %step state(%m) : tensor<4xf32>
  return
}

// -----

func.func @apply_update_c1_lamb_with_one_moment(%x: tensor<4xf32>, %step: tensor<i64>) {
  // expected-error @below {{lamb keeps 2 tensors of the weight's type as state}}
  %0:2 = tuner.apply_update <lamb> %x, %x step %step state(%x) : tensor<4xf32>
  return
}

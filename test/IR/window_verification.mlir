// RUN: tuner-opt %s --split-input-file --verify-diagnostics

func.func @convolution_c1_no_spatial_axis(%x: tensor<1x2xf32>, %w: tensor<4x2xf32>) {
  // expected-error @below {{input must have 1 to 3 spatial axes, got 'tensor<1x2xf32>'}}
  %0 = tuner.convolution %x, %w strides = [] dilations = [] pads = [], []
      : (tensor<1x2xf32>, tensor<4x2xf32>) -> tensor<1x4xf32>
  return
}

// -----

func.func @convolution_c1_too_many_strides(%x: tensor<1x2x8xf32>, %w: tensor<4x2x3xf32>) {
  // expected-error @below {{strides must have an entry for each of 1 spatial axes, got [1, 1]}}
  %0 = tuner.convolution %x, %w strides = [1, 1] dilations = [1] pads = [0], [0]
      : (tensor<1x2x8xf32>, tensor<4x2x3xf32>) -> tensor<1x4x6xf32>
  return
}

// -----

func.func @convolution_c2_zero_stride(%x: tensor<1x2x8xf32>, %w: tensor<4x2x3xf32>) {
  // expected-error @below {{strides must be in [1, 2147483647], got 0}}
  %0 = tuner.convolution %x, %w strides = [0] dilations = [1] pads = [0], [0]
      : (tensor<1x2x8xf32>, tensor<4x2x3xf32>) -> tensor<1x4x6xf32>
  return
}

// -----

func.func @convolution_c2_zero_dilation(%x: tensor<1x2x8xf32>, %w: tensor<4x2x3xf32>) {
  // expected-error @below {{dilations must be in [1, 2147483647], got 0}}
  %0 = tuner.convolution %x, %w strides = [1] dilations = [0] pads = [0], [0]
      : (tensor<1x2x8xf32>, tensor<4x2x3xf32>) -> tensor<1x4x6xf32>
  return
}

// -----

func.func @convolution_c2_negative_pad(%x: tensor<1x2x8xf32>, %w: tensor<4x2x3xf32>) {
  // expected-error @below {{pads must be in [0, 2147483647], got -1}}
  %0 = tuner.convolution %x, %w strides = [1] dilations = [1] pads = [1], [-1]
      : (tensor<1x2x8xf32>, tensor<4x2x3xf32>) -> tensor<1x4x6xf32>
  return
}

// -----

func.func @convolution_c3_no_groups(%x: tensor<1x2x8xf32>, %w: tensor<4x2x3xf32>) {
  // expected-error @below {{a filter of [4, 2, 3] does not suit 2 channels in 0 groups}}
  %0 = tuner.convolution %x, %w strides = [1] dilations = [1] pads = [0], [0] groups = 0
      : (tensor<1x2x8xf32>, tensor<4x2x3xf32>) -> tensor<1x4x6xf32>
  return
}

// -----

func.func @convolution_c3_groups_do_not_divide_filters(
    %x: tensor<1x2x8xf32>, %w: tensor<3x1x3xf32>) {
  // expected-error @below {{a filter of [3, 1, 3] does not suit 2 channels in 2 groups}}
  %0 = tuner.convolution %x, %w strides = [1] dilations = [1] pads = [0], [0] groups = 2
      : (tensor<1x2x8xf32>, tensor<3x1x3xf32>) -> tensor<1x3x6xf32>
  return
}

// -----

func.func @convolution_c3_filter_channels(%x: tensor<1x2x8xf32>, %w: tensor<4x2x3xf32>) {
  // expected-error @below {{a filter of [4, 2, 3] does not suit 2 channels in 2 groups}}
  %0 = tuner.convolution %x, %w strides = [1] dilations = [1] pads = [0], [0] groups = 2
      : (tensor<1x2x8xf32>, tensor<4x2x3xf32>) -> tensor<1x4x6xf32>
  return
}

// -----

func.func @convolution_c4_result_shape(%x: tensor<1x2x8xf32>, %w: tensor<4x2x3xf32>) {
  // expected-error @below {{output must have shape [1, 4, 3], got [1, 4, 6]}}
  %0 = tuner.convolution %x, %w strides = [2] dilations = [1] pads = [0], [0]
      : (tensor<1x2x8xf32>, tensor<4x2x3xf32>) -> tensor<1x4x6xf32>
  return
}

// -----

func.func @convolution_c4_window_too_wide(%x: tensor<1x2x8xf32>, %w: tensor<4x2x3xf32>) {
  // expected-error @below {{a window of [3] does not fit into [8]}}
  %0 = tuner.convolution %x, %w strides = [2] dilations = [4] pads = [0], [0]
      : (tensor<1x2x8xf32>, tensor<4x2x3xf32>) -> tensor<1x4x1xf32>
  return
}

// -----

func.func @convolution_c5_bias_shape(
    %x: tensor<1x2x8xf32>, %w: tensor<4x2x3xf32>, %b: tensor<2xf32>) {
  // expected-error @below {{bias must have shape [4], got [2]}}
  %0 = tuner.convolution %x, %w bias %b strides = [1] dilations = [1] pads = [0], [0]
      : (tensor<1x2x8xf32>, tensor<4x2x3xf32>, tensor<2xf32>) -> tensor<1x4x6xf32>
  return
}

// -----

func.func @convolution_input_grad_c4_gradient_shape(%dy: tensor<1x4x5xf32>, %w: tensor<4x2x3xf32>) {
  // expected-error @below {{output must have shape [1, 4, 6], got [1, 4, 5]}}
  %0 = tuner.convolution_input_grad %dy, %w strides = [1] dilations = [1] pads = [0], [0]
      : (tensor<1x4x5xf32>, tensor<4x2x3xf32>) -> tensor<1x2x8xf32>
  return
}

// -----

func.func @convolution_filter_grad_c3_filter_channels(
    %dy: tensor<1x4x6xf32>, %x: tensor<1x2x8xf32>) {
  // expected-error @below {{a filter of [4, 1, 3] does not suit 2 channels in 1 groups}}
  %0 = tuner.convolution_filter_grad %dy, %x strides = [1] dilations = [1] pads = [0], [0]
      : (tensor<1x4x6xf32>, tensor<1x2x8xf32>) -> tensor<4x1x3xf32>
  return
}

// -----

func.func @max_pool_c1_too_many_sizes(%x: tensor<1x2x8xf32>) {
  // expected-error @below {{window sizes must have an entry for each of 1 spatial axes, got [2, 2]}}
  %0 = tuner.max_pool %x size = [2, 2] strides = [1] dilations = [1] pads = [0], [0]
      : (tensor<1x2x8xf32>) -> tensor<1x2x7xf32>
  return
}

// -----

func.func @max_pool_c2_zero_stride(%x: tensor<1x2x8xf32>) {
  // expected-error @below {{strides must be in [1, 2147483647], got 0}}
  %0 = tuner.max_pool %x size = [2] strides = [0] dilations = [1] pads = [0], [0]
      : (tensor<1x2x8xf32>) -> tensor<1x2x7xf32>
  return
}

// -----

func.func @max_pool_c4_result_shape(%x: tensor<1x2x8xf32>) {
  // expected-error @below {{output must have shape [1, 2, 6], got [1, 2, 7]}}
  %0 = tuner.max_pool %x size = [3] strides = [1] dilations = [1] pads = [0], [0]
      : (tensor<1x2x8xf32>) -> tensor<1x2x7xf32>
  return
}

// -----

func.func @max_pool_grad_c4_gradient_shape(%dy: tensor<1x2x8xf32>, %x: tensor<1x2x8xf32>) {
  // expected-error @below {{output must have shape [1, 2, 7], got [1, 2, 8]}}
  %0 = tuner.max_pool_grad %dy, %x size = [2] strides = [1] dilations = [1] pads = [0], [0]
      : (tensor<1x2x8xf32>, tensor<1x2x8xf32>) -> tensor<1x2x8xf32>
  return
}

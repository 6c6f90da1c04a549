// RUN: tuner-opt %s --split-input-file --verify-diagnostics

func.func @attention_c1_three_axes(%x: tensor<1x3x4xf32>) {
  // expected-error @below {{operands must be [B, S, H, D], [B, T, G, D] and [B, T, G, E]}}
  %0:2 = tuner.attention %x, %x, %x scale = 1.0
      : (tensor<1x3x4xf32>, tensor<1x3x4xf32>, tensor<1x3x4xf32>)
      -> (tensor<1x3x4xf32>, tensor<1x3xf32>)
  return
}

// -----

func.func @attention_c1_heads_do_not_divide(%q: tensor<1x3x2x4xf32>, %k: tensor<1x3x3x4xf32>) {
  // expected-error @below {{where G divides H, got [1, 3, 2, 4], [1, 3, 3, 4] and [1, 3, 3, 4]}}
  %0:2 = tuner.attention %q, %k, %k scale = 1.0
      : (tensor<1x3x2x4xf32>, tensor<1x3x3x4xf32>, tensor<1x3x3x4xf32>)
      -> (tensor<1x3x2x4xf32>, tensor<1x2x3xf32>)
  return
}

// -----

func.func @attention_c1_more_values_than_keys(%x: tensor<1x3x2x4xf32>, %v: tensor<1x5x2x4xf32>) {
  // expected-error @below {{got [1, 3, 2, 4], [1, 3, 2, 4] and [1, 5, 2, 4]}}
  %0:2 = tuner.attention %x, %x, %v scale = 1.0
      : (tensor<1x3x2x4xf32>, tensor<1x3x2x4xf32>, tensor<1x5x2x4xf32>)
      -> (tensor<1x3x2x4xf32>, tensor<1x2x3xf32>)
  return
}

// -----

func.func @attention_c2_bias_shape(%x: tensor<1x3x2x4xf32>, %b: tensor<1x1x3x2xf32>) {
  // expected-error @below {{bias and mask must broadcast to [1, 2, 3, 3], got [1, 1, 3, 2]}}
  %0:2 = tuner.attention %x, %x, %x bias %b scale = 1.0
      : (tensor<1x3x2x4xf32>, tensor<1x3x2x4xf32>, tensor<1x3x2x4xf32>, tensor<1x1x3x2xf32>)
      -> (tensor<1x3x2x4xf32>, tensor<1x2x3xf32>)
  return
}

// -----

func.func @attention_c2_mask_rank(%x: tensor<1x3x2x4xf32>, %m: tensor<1x1xi1>) {
  // expected-error @below {{bias and mask must broadcast to [1, 2, 3, 3], got [1, 1]}}
  %0:2 = tuner.attention %x, %x, %x mask %m scale = 1.0
      : (tensor<1x3x2x4xf32>, tensor<1x3x2x4xf32>, tensor<1x3x2x4xf32>, tensor<1x1xi1>)
      -> (tensor<1x3x2x4xf32>, tensor<1x2x3xf32>)
  return
}

// -----

func.func @attention_c3_result_shape(%x: tensor<1x3x2x4xf32>) {
  // expected-error @below {{output must have shape [1, 3, 2, 4], got [1, 2, 3, 4]}}
  %0:2 = tuner.attention %x, %x, %x scale = 1.0
      : (tensor<1x3x2x4xf32>, tensor<1x3x2x4xf32>, tensor<1x3x2x4xf32>)
      -> (tensor<1x2x3x4xf32>, tensor<1x2x3xf32>)
  return
}

// -----

func.func @attention_c3_logsumexp_shape(%x: tensor<1x3x2x4xf32>) {
  // expected-error @below {{logsumexp must have shape [1, 2, 3], got [1, 3, 2]}}
  %0:2 = tuner.attention %x, %x, %x scale = 1.0
      : (tensor<1x3x2x4xf32>, tensor<1x3x2x4xf32>, tensor<1x3x2x4xf32>)
      -> (tensor<1x3x2x4xf32>, tensor<1x3x2xf32>)
  return
}

// -----

func.func @attention_grad_key_grad_shape(
    %dy: tensor<1x3x2x4xf32>, %x: tensor<1x3x2x4xf32>, %lse: tensor<1x2x3xf32>) {
  // expected-error @below {{key_grad must have shape [1, 3, 2, 4], got [1, 3, 1, 4]}}
  %0:3 = tuner.attention_grad %dy, %x, %x, %x, %lse scale = 1.0
      : (tensor<1x3x2x4xf32>, tensor<1x3x2x4xf32>, tensor<1x3x2x4xf32>, tensor<1x3x2x4xf32>, tensor<1x2x3xf32>)
      -> (tensor<1x3x2x4xf32>, tensor<1x3x1x4xf32>, tensor<1x3x2x4xf32>)
  return
}

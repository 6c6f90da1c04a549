// RUN: tuner-opt %s --amp-bf16 | FileCheck %s
// RUN: tuner-opt %s --amp-bf16 --amp-bf16 | FileCheck %s

// CHECK-LABEL: func.func @contraction_narrows_operands_but_not_its_bias(
// CHECK-DAG:     %[[X:.+]] = tuner.cast %arg0 : tensor<4x4xf32> to tensor<4x4xbf16>
// CHECK-DAG:     %[[W:.+]] = tuner.cast %arg1 : tensor<4x4xf32> to tensor<4x4xbf16>
// CHECK:         %[[Y:.+]] = tuner.matmul %[[X]], %[[W]] bias %arg2 : {{.+}} -> tensor<4x4xf32>
// CHECK:         return %[[Y]]
func.func @contraction_narrows_operands_but_not_its_bias(
    %x: tensor<4x4xf32>, %w: tensor<4x4xf32>, %b: tensor<4xf32>)
    -> tensor<4x4xf32> {
  %y = tuner.matmul %x, %w bias %b
      : (tensor<4x4xf32>, tensor<4x4xf32>, tensor<4xf32>) -> tensor<4x4xf32>
  return %y : tensor<4x4xf32>
}

// CHECK-LABEL: func.func @contraction_feeds_another_without_a_cast(
// CHECK:         %[[H:.+]] = tuner.matmul {{.+}} -> tensor<4x4xbf16>
// CHECK-NEXT:    tuner.matmul %[[H]],
func.func @contraction_feeds_another_without_a_cast(%x: tensor<4x4xf32>, %w: tensor<4x4xf32>)
    -> tensor<4x4xf32> {
  %h = tuner.matmul %x, %w : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  %y = tuner.matmul %h, %w : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  return %y : tensor<4x4xf32>
}

// CHECK-LABEL: func.func @convolution_is_a_contraction(
// CHECK:         tuner.convolution
// CHECK-SAME:    (tensor<1x2x8xbf16>, tensor<4x2x3xbf16>) -> tensor<1x4x6xf32>
func.func @convolution_is_a_contraction(%x: tensor<1x2x8xf32>, %w: tensor<4x2x3xf32>)
    -> tensor<1x4x6xf32> {
  %y = tuner.convolution %x, %w strides = [1] dilations = [1] pads = [0], [0]
      : (tensor<1x2x8xf32>, tensor<4x2x3xf32>) -> tensor<1x4x6xf32>
  return %y : tensor<1x4x6xf32>
}

// CHECK-LABEL: func.func @attention_keeps_its_bias_and_logsumexp_wide(
// CHECK:         %[[X:.+]] = tuner.cast %arg0 : tensor<1x3x2x4xf32> to tensor<1x3x2x4xbf16>
// CHECK:         tuner.attention %[[X]], %[[X]], %[[X]] bias %arg1
// CHECK-SAME:    -> (tensor<1x3x2x4xf32>, tensor<1x2x3xf32>)
func.func @attention_keeps_its_bias_and_logsumexp_wide(
    %x: tensor<1x3x2x4xf32>, %b: tensor<1x1x3x3xf32>)
    -> tensor<1x3x2x4xf32> {
  %y, %lse = tuner.attention %x, %x, %x bias %b scale = 0.5
      : (tensor<1x3x2x4xf32>, tensor<1x3x2x4xf32>, tensor<1x3x2x4xf32>, tensor<1x1x3x3xf32>)
      -> (tensor<1x3x2x4xf32>, tensor<1x2x3xf32>)
  return %y : tensor<1x3x2x4xf32>
}

// CHECK-LABEL: func.func @tolerant_op_takes_what_arrives(
// CHECK:         %[[H:.+]] = tuner.matmul {{.+}} -> tensor<4x4xbf16>
// CHECK-NEXT:    tuner.softmax %[[H]] axis = 1 : tensor<4x4xbf16> to tensor<4x4xf32>
func.func @tolerant_op_takes_what_arrives(%x: tensor<4x4xf32>, %w: tensor<4x4xf32>)
    -> (tensor<4x4xf32>, tensor<4x4xf32>) {
  %h = tuner.matmul %x, %w : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  %y = tuner.softmax %h axis = 1 : tensor<4x4xf32> to tensor<4x4xf32>
  %next = tuner.matmul %h, %w : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  return %y, %next : tensor<4x4xf32>, tensor<4x4xf32>
}

// CHECK-LABEL: func.func @tolerant_op_gives_what_its_users_need(
// CHECK:         %[[N:[^,]+]], %{{.+}} = tuner.rms_norm %arg0, %arg2
// CHECK-SAME:    -> (tensor<4x4xbf16>, tensor<4xf32>)
// CHECK-NEXT:    tuner.matmul %[[N]],
func.func @tolerant_op_gives_what_its_users_need(
    %x: tensor<4x4xf32>, %w: tensor<4x4xf32>, %g: tensor<4xf32>)
    -> tensor<4x4xf32> {
  %n, %ms = tuner.rms_norm %x, %g epsilon = 1.0e-6
      : (tensor<4x4xf32>, tensor<4xf32>) -> (tensor<4x4xf32>, tensor<4xf32>)
  %y = tuner.matmul %n, %w : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  return %y : tensor<4x4xf32>
}

// CHECK-LABEL: func.func @sum_stays_wide(
// CHECK:         %[[H:.+]] = tuner.matmul {{.+}} -> tensor<4x4xbf16>
// CHECK-NEXT:    tuner.reduce_sum %[[H]] axes = [0] : tensor<4x4xbf16> to tensor<4xf32>
func.func @sum_stays_wide(%x: tensor<4x4xf32>, %w: tensor<4x4xf32>)
    -> (tensor<4xf32>, tensor<4x4xf32>) {
  %h = tuner.matmul %x, %w : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  %s = tuner.reduce_sum %h axes = [0] : tensor<4x4xf32> to tensor<4xf32>
  %y = tuner.relu %s : tensor<4xf32>
  %next = tuner.matmul %h, %w : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  return %y, %next : tensor<4xf32>, tensor<4x4xf32>
}

// CHECK-LABEL: func.func @loss_stays_wide(
// CHECK:         %[[H:.+]] = tuner.matmul {{.+}} -> tensor<4x4xbf16>
// CHECK-NEXT:    tuner.cross_entropy %[[H]], %arg2 : {{.+}} -> (tensor<4xf32>, tensor<4xf32>)
func.func @loss_stays_wide(%x: tensor<4x4xf32>, %w: tensor<4x4xf32>, %labels: tensor<4xi64>)
    -> (tensor<4xf32>, tensor<4x4xf32>) {
  %h = tuner.matmul %x, %w : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  %losses, %lse = tuner.cross_entropy %h, %labels
      : (tensor<4x4xf32>, tensor<4xi64>) -> (tensor<4xf32>, tensor<4xf32>)
  %next = tuner.matmul %h, %w : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  return %losses, %next : tensor<4xf32>, tensor<4x4xf32>
}

// CHECK-LABEL: func.func @follower_between_contractions_is_narrow(
// CHECK:         %[[H:.+]] = tuner.matmul {{.+}} -> tensor<4x4xbf16>
// CHECK-NEXT:    %[[R:.+]] = tuner.relu %[[H]] : tensor<4x4xbf16>
// CHECK-NEXT:    tuner.matmul %[[R]],
func.func @follower_between_contractions_is_narrow(%x: tensor<4x4xf32>, %w: tensor<4x4xf32>)
    -> tensor<4x4xf32> {
  %h = tuner.matmul %x, %w : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  %r = tuner.relu %h : tensor<4x4xf32>
  %y = tuner.matmul %r, %w : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  return %y : tensor<4x4xf32>
}

// CHECK-LABEL: func.func @follower_is_not_narrowed_only_to_be_widened(
// CHECK:         %[[H:.+]] = tuner.matmul {{.+}} -> tensor<4x4xf32>
// CHECK-NEXT:    %[[Y:.+]] = tuner.relu %[[H]] : tensor<4x4xf32>
// CHECK-NEXT:    return %[[Y]]
func.func @follower_is_not_narrowed_only_to_be_widened(%x: tensor<4x4xf32>, %w: tensor<4x4xf32>)
    -> tensor<4x4xf32> {
  %h = tuner.matmul %x, %w : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  %y = tuner.relu %h : tensor<4x4xf32>
  return %y : tensor<4x4xf32>
}

// CHECK-LABEL: func.func @follower_of_wide_operands_is_wide(
// CHECK:         %[[H:.+]] = tuner.relu %arg0 : tensor<4x4xf32>
// CHECK-NEXT:    tuner.cast %[[H]] : tensor<4x4xf32> to tensor<4x4xbf16>
func.func @follower_of_wide_operands_is_wide(%x: tensor<4x4xf32>, %w: tensor<4x4xf32>)
    -> tensor<4x4xf32> {
  %h = tuner.relu %x : tensor<4x4xf32>
  %y = tuner.matmul %h, %w : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  return %y : tensor<4x4xf32>
}

// CHECK-LABEL: func.func @op_without_a_class_is_unchanged(
// CHECK:         %[[H:.+]] = tuner.matmul {{.+}} -> tensor<4x4xf32>
// CHECK-NEXT:    math.exp %[[H]] : tensor<4x4xf32>
func.func @op_without_a_class_is_unchanged(%x: tensor<4x4xf32>, %w: tensor<4x4xf32>)
    -> tensor<4x4xf32> {
  %h = tuner.matmul %x, %w : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  %y = math.exp %h : tensor<4x4xf32>
  return %y : tensor<4x4xf32>
}

// CHECK-LABEL: func.func @cast_to_a_third_type_rounds_only_once(
// CHECK:         %[[H:.+]] = tuner.matmul {{.+}} -> tensor<4x4xf32>
// CHECK-NEXT:    tuner.cast %[[H]] : tensor<4x4xf32> to tensor<4x4xf16>
func.func @cast_to_a_third_type_rounds_only_once(%x: tensor<4x4xf32>, %w: tensor<4x4xf32>)
    -> tensor<4x4xf16> {
  %h = tuner.matmul %x, %w : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  %y = tuner.cast %h : tensor<4x4xf32> to tensor<4x4xf16>
  return %y : tensor<4x4xf16>
}

// CHECK-LABEL: func.func @f64_is_untouched(
// CHECK-NEXT:    %[[Y:.+]] = tuner.matmul %arg0, %arg0
// CHECK-NEXT:    return %[[Y]]
func.func @f64_is_untouched(%x: tensor<4x4xf64>) -> tensor<4x4xf64> {
  %y = tuner.matmul %x, %x : (tensor<4x4xf64>, tensor<4x4xf64>) -> tensor<4x4xf64>
  return %y : tensor<4x4xf64>
}

// CHECK-LABEL: func.func @f16_is_untouched(
// CHECK-NEXT:    %[[Y:.+]] = tuner.matmul %arg0, %arg0
// CHECK-NEXT:    return %[[Y]]
func.func @f16_is_untouched(%x: tensor<4x4xf16>) -> tensor<4x4xf16> {
  %y = tuner.matmul %x, %x : (tensor<4x4xf16>, tensor<4x4xf16>) -> tensor<4x4xf16>
  return %y : tensor<4x4xf16>
}

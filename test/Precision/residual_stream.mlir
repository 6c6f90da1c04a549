// The stream starts at a contraction, so narrowing it would need no casts at all.

// RUN: tuner-opt %s --amp-bf16 | FileCheck %s -D$STREAM=f32
// RUN: tuner-opt %s --amp-bf16=level=O2 | FileCheck %s -D$STREAM=bf16

!M = tensor<4x4xf32>

// CHECK-LABEL:   func.func @stream(
// CHECK-COUNT-2:   tuner.add {{.+}} : tensor<4x4x[[$STREAM]]>
func.func @stream(%x: !M, %w: !M) -> !M {
  %h = tuner.matmul %x, %w : (!M, !M) -> !M
  %a = tuner.matmul %h, %w : (!M, !M) -> !M
  %r = tuner.add %h, %a : !M
  %b = tuner.matmul %r, %w : (!M, !M) -> !M
  %s = tuner.add %r, %b : !M
  %y = tuner.matmul %s, %w : (!M, !M) -> !M
  return %y : !M
}

// CHECK-LABEL:   func.func @stream_with_swapped_operands(
// CHECK-COUNT-2:   tuner.add {{.+}} : tensor<4x4x[[$STREAM]]>
func.func @stream_with_swapped_operands(%x: !M, %w: !M) -> !M {
  %h = tuner.matmul %x, %w : (!M, !M) -> !M
  %a = tuner.matmul %h, %w : (!M, !M) -> !M
  %r = tuner.add %a, %h : !M
  %b = tuner.matmul %r, %w : (!M, !M) -> !M
  %s = tuner.add %b, %r : !M
  %y = tuner.matmul %s, %w : (!M, !M) -> !M
  return %y : !M
}

// CHECK-LABEL:   func.func @sum_of_three_is_no_stream(
// CHECK-COUNT-2:   tuner.add {{.+}} : tensor<4x4xbf16>
func.func @sum_of_three_is_no_stream(%x: !M, %w: !M) -> !M {
  %a = tuner.matmul %x, %w : (!M, !M) -> !M
  %b = tuner.matmul %w, %x : (!M, !M) -> !M
  %c = tuner.matmul %w, %w : (!M, !M) -> !M
  %r = tuner.add %a, %b : !M
  %s = tuner.add %r, %c : !M
  %y = tuner.matmul %s, %w : (!M, !M) -> !M
  return %y : !M
}

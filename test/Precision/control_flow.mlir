// RUN: tuner-opt %s --amp-bf16 | FileCheck %s
// RUN: tuner-opt %s --amp-bf16=level=O2 | FileCheck %s

!M = tensor<4x4xf32>

// CHECK-LABEL: func.func @branches_yield_narrow_values(
// CHECK:         %[[H:.+]] = scf.if %arg2 -> (tensor<4x4xbf16>)
// CHECK-NOT:     tuner.cast
// CHECK:         tuner.matmul %[[H]],
func.func @branches_yield_narrow_values(%x: !M, %w: !M, %condition: i1) -> !M {
  %h = scf.if %condition -> !M {
    %a = tuner.matmul %x, %w : (!M, !M) -> !M
    scf.yield %a : !M
  } else {
    %b = tuner.matmul %w, %x : (!M, !M) -> !M
    scf.yield %b : !M
  }
  %y = tuner.matmul %h, %w : (!M, !M) -> !M
  return %y : !M
}

// CHECK-LABEL: func.func @branch_does_not_round_what_it_passes_on(
// CHECK:         %[[Y:.+]] = scf.if %arg1 -> (tensor<4x4xf32>)
// CHECK:         else
// CHECK-NEXT:      scf.yield %arg0
// CHECK:         return %[[Y]]
func.func @branch_does_not_round_what_it_passes_on(%x: !M, %condition: i1) -> !M {
  %y = scf.if %condition -> !M {
    %a = tuner.matmul %x, %x : (!M, !M) -> !M
    scf.yield %a : !M
  } else {
    scf.yield %x : !M
  }
  return %y : !M
}

// CHECK-LABEL: func.func @for_carries_f32_and_casts_the_weight_outside(
// CHECK:         %[[W:.+]] = tuner.cast %arg1
// CHECK:         scf.for {{.+}} iter_args(%[[H:.+]] = %arg0) -> (tensor<4x4xf32>)
// CHECK-NEXT:      %[[NARROW:.+]] = tuner.cast %[[H]]
// CHECK-NEXT:      tuner.matmul %[[NARROW]], %[[W]] {{.+}} -> tensor<4x4xf32>
func.func @for_carries_f32_and_casts_the_weight_outside(
    %x: !M, %w: !M, %start: index, %end: index, %step: index) -> !M {
  %y = scf.for %i = %start to %end step %step iter_args(%h = %x) -> !M {
    %next = tuner.matmul %h, %w : (!M, !M) -> !M
    scf.yield %next : !M
  }
  return %y : !M
}

func.func private @goes_on() -> i1

// CHECK-LABEL: func.func @while_carries_f32(
// CHECK:         %[[W:.+]] = tuner.cast %arg1
// CHECK:         scf.while {{.+}} : (tensor<4x4xf32>) -> tensor<4x4xf32>
// CHECK:           tuner.matmul %{{.+}}, %[[W]] {{.+}} -> tensor<4x4xf32>
// CHECK:         do
// CHECK:           tuner.matmul %[[W]], {{.+}} -> tensor<4x4xf32>
func.func @while_carries_f32(%x: !M, %w: !M) -> !M {
  %y = scf.while (%h = %x) : (!M) -> !M {
    %a = tuner.matmul %h, %w : (!M, !M) -> !M
    %condition = func.call @goes_on() : () -> i1
    scf.condition(%condition) %a : !M
  } do {
  ^body(%g: !M):
    %b = tuner.matmul %w, %g : (!M, !M) -> !M
    scf.yield %b : !M
  }
  return %y : !M
}

// CHECK-LABEL: func.func private @private(
// CHECK-SAME:    %arg0: tensor<4x4xbf16>) -> tensor<4x4xbf16>
// CHECK-NOT:     tuner.cast
func.func private @private(%x: !M) -> !M {
  %y = tuner.matmul %x, %x : (!M, !M) -> !M
  return %y : !M
}

// CHECK-LABEL: func.func @public(
// CHECK-SAME:    %arg0: tensor<4x4xf32>) -> tensor<4x4xf32>
// CHECK:         tuner.matmul {{.+}} : (tensor<4x4xbf16>,
func.func @public(%x: !M) -> !M {
  %y = tuner.matmul %x, %x : (!M, !M) -> !M
  return %y : !M
}

// CHECK-LABEL: func.func private @address_taken(
// CHECK-SAME:    %arg0: tensor<4x4xf32>) -> tensor<4x4xf32>
// CHECK:         tuner.matmul {{.+}} : (tensor<4x4xbf16>,
func.func private @address_taken(%x: !M) -> !M {
  %y = tuner.matmul %x, %x : (!M, !M) -> !M
  return %y : !M
}

// CHECK-LABEL: func.func private @recursive(
// CHECK-SAME:    %arg0: tensor<4x4xbf16>, %arg1: i1) -> tensor<4x4xbf16>
// CHECK-NOT:     tuner.cast
func.func private @recursive(%x: !M, %deeper: i1) -> !M {
  %h = tuner.matmul %x, %x : (!M, !M) -> !M
  %y = scf.if %deeper -> !M {
    %again = func.call @goes_on() : () -> i1
    %inner = func.call @recursive(%h, %again) : (!M, i1) -> !M
    scf.yield %inner : !M
  } else {
    scf.yield %h : !M
  }
  return %y : !M
}

// CHECK-LABEL: func.func private @external(
// CHECK-SAME:    tensor<4x4xf32>) -> tensor<4x4xf32>
func.func private @external(!M) -> !M

// Each call stands between contractions, where a narrow signature costs least.
// CHECK-LABEL: func.func @caller(
// CHECK-SAME:    %arg0: tensor<4x4xf32>, %arg1: i1) -> tensor<4x4xf32>
func.func @caller(%x: !M, %deeper: i1) -> !M {
  %address = func.constant @address_taken : (!M) -> !M
  %0 = tuner.matmul %x, %x : (!M, !M) -> !M
  %1 = call @private(%0) : (!M) -> !M
  %2 = tuner.matmul %1, %x : (!M, !M) -> !M
  %3 = call @public(%2) : (!M) -> !M
  %4 = tuner.matmul %3, %x : (!M, !M) -> !M
  %5 = call @address_taken(%4) : (!M) -> !M
  %6 = tuner.matmul %5, %x : (!M, !M) -> !M
  %7 = call @recursive(%6, %deeper) : (!M, i1) -> !M
  %8 = tuner.matmul %7, %x : (!M, !M) -> !M
  %9 = call @external(%8) : (!M) -> !M
  %10 = tuner.matmul %9, %x : (!M, !M) -> !M
  return %10 : !M
}

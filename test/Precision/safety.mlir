// What dataflow keeps in f32, even at O2. RANGE marks what is at risk only from
// fp16's short range, and so is narrow in bf16.

// RUN: tuner-opt %s --amp-fp16=level=O2 | FileCheck %s -D$T=f16 -D$RANGE=f32
// RUN: tuner-opt %s --amp-bf16=level=O2 | FileCheck %s -D$T=bf16 -D$RANGE=bf16

!M = tensor<4x4xf32>
!V = tensor<4xf32>

// CHECK-LABEL: func.func @modest_constant(
// CHECK:         tuner.mul {{.+}} : tensor<4x4x[[$T]]>
func.func @modest_constant(%x: !M, %w: !M) -> !M {
  %c = tuner.constant dense<100.0> : !M
  %h = tuner.matmul %x, %w : (!M, !M) -> !M
  %a = tuner.mul %h, %c : !M
  %y = tuner.matmul %a, %w : (!M, !M) -> !M
  return %y : !M
}

// CHECK-LABEL: func.func @constant_overflows(
// CHECK:         tuner.add {{.+}} : tensor<4x4x[[$RANGE]]>
// CHECK:         tuner.matmul {{.+}} : (tensor<4x4x[[$RANGE]]>,
func.func @constant_overflows(%x: !M, %w: !M) -> !M {
  %c = tuner.constant dense<1.0e5> : !M
  %h = tuner.matmul %x, %w : (!M, !M) -> !M
  %a = tuner.add %h, %c : !M
  %y = tuner.matmul %a, %w : (!M, !M) -> !M
  return %y : !M
}

// CHECK-LABEL: func.func @product_of_modest_constants_overflows(
// CHECK:         tuner.mul
// CHECK:         tuner.mul {{.+}} : tensor<4x4x[[$RANGE]]>
func.func @product_of_modest_constants_overflows(%x: !M, %w: !M) -> !M {
  %c = tuner.constant dense<300.0> : !M
  %h = tuner.matmul %x, %w : (!M, !M) -> !M
  %a = tuner.mul %h, %c : !M
  %b = tuner.mul %a, %c : !M
  %y = tuner.matmul %b, %w : (!M, !M) -> !M
  return %y : !M
}

// CHECK-LABEL: func.func @quotient_by_a_small_constant_overflows(
// CHECK:         tuner.div {{.+}} : tensor<4x4x[[$RANGE]]>
func.func @quotient_by_a_small_constant_overflows(%x: !M, %w: !M) -> !M {
  %c = tuner.constant dense<1.0e-4> : !M
  %h = tuner.matmul %x, %w : (!M, !M) -> !M
  %a = tuner.div %h, %c : !M
  %y = tuner.matmul %a, %w : (!M, !M) -> !M
  return %y : !M
}

// The most negative f32 is infinite in bf16 too. The softmax ends the danger.
// CHECK-LABEL: func.func @mask(
// CHECK:         %[[MASKED:.+]] = tuner.select {{.+}}tensor<4x4xf32>
// CHECK-NEXT:    tuner.softmax %[[MASKED]] {{.+}} to tensor<4x4x[[$T]]>
func.func @mask(%x: !M, %w: !M, %keep: tensor<4x4xi1>) -> !M {
  %c = tuner.constant dense<-3.40282347e38> : !M
  %h = tuner.matmul %x, %w : (!M, !M) -> !M
  %a = tuner.select %keep, %h, %c : !M
  %p = tuner.softmax %a axis = 1 : !M to !M
  %y = tuner.matmul %p, %w : (!M, !M) -> !M
  return %y : !M
}

// CHECK-LABEL: func.func @infinity_fits(
// CHECK:         tuner.select {{.+}}tensor<4x4x[[$T]]>
func.func @infinity_fits(%x: !M, %w: !M, %keep: tensor<4x4xi1>) -> !M {
  %c = tuner.constant dense<0xFF800000> : !M
  %h = tuner.matmul %x, %w : (!M, !M) -> !M
  %a = tuner.select %keep, %h, %c : !M
  %y = tuner.matmul %a, %w : (!M, !M) -> !M
  return %y : !M
}

// CHECK-LABEL: func.func @far_bound_leaves_the_data_small(
// CHECK:         tuner.min {{.+}} : tensor<4x4x[[$RANGE]]>
// CHECK:         tuner.matmul {{.+}} : (tensor<4x4x[[$T]]>,
func.func @far_bound_leaves_the_data_small(%x: !M, %w: !M) -> !M {
  %c = tuner.constant dense<1.0e9> : !M
  %h = tuner.matmul %x, %w : (!M, !M) -> !M
  %a = tuner.min %h, %c : !M
  %y = tuner.matmul %a, %w : (!M, !M) -> !M
  return %y : !M
}

// CHECK-LABEL: func.func @near_bound_leaves_a_mask_large(
// CHECK:         tuner.add {{.+}} : tensor<4x4x[[$RANGE]]>
func.func @near_bound_leaves_a_mask_large(%x: !M, %w: !M, %keep: tensor<4x4xi1>) -> !M {
  %c = tuner.constant dense<-1.0e9> : !M
  %zero = tuner.constant dense<0.0> : !M
  %mask = tuner.select %keep, %zero, %c : !M
  %clamped = tuner.min %mask, %zero : !M
  %h = tuner.matmul %x, %w : (!M, !M) -> !M
  %a = tuner.add %h, %clamped : !M
  %y = tuner.matmul %a, %w : (!M, !M) -> !M
  return %y : !M
}

// CHECK-LABEL: func.func @constant_vanishes(
// CHECK:         tuner.mul {{.+}} : tensor<4x4x[[$RANGE]]>
func.func @constant_vanishes(%x: !M, %w: !M) -> !M {
  %c = tuner.constant dense<1.0e-8> : !M
  %h = tuner.matmul %x, %w : (!M, !M) -> !M
  %a = tuner.mul %h, %c : !M
  %y = tuner.matmul %a, %w : (!M, !M) -> !M
  return %y : !M
}

// CHECK-LABEL: func.func @guard_holds_as_far_as_the_division(
// CHECK:         tuner.add {{.+}} : tensor<4x4x[[$RANGE]]>
// CHECK:         tuner.sqrt {{.+}} : tensor<4x4x[[$RANGE]]>
// CHECK:         tuner.div {{.+}} : tensor<4x4x[[$RANGE]]>
// CHECK:         tuner.matmul {{.+}} : (tensor<4x4x[[$T]]>,
func.func @guard_holds_as_far_as_the_division(%x: !M, %w: !M) -> !M {
  %tiny = tuner.constant dense<1.0e-12> : tensor<f32>
  %epsilon = tuner.broadcast %tiny dims = [] : tensor<f32> to !M
  %h = tuner.matmul %x, %w : (!M, !M) -> !M
  %guarded = tuner.add %h, %epsilon : !M
  %root = tuner.sqrt %guarded : !M
  %a = tuner.div %h, %root : !M
  %y = tuner.matmul %a, %w : (!M, !M) -> !M
  return %y : !M
}

// CHECK-LABEL: func.func @square(
// CHECK:         tuner.mul {{.+}} : tensor<4x4x[[$RANGE]]>
func.func @square(%x: !M, %w: !M) -> !M {
  %h = tuner.matmul %x, %w : (!M, !M) -> !M
  %a = tuner.mul %h, %h : !M
  %y = tuner.matmul %a, %w : (!M, !M) -> !M
  return %y : !M
}

// CHECK-LABEL: func.func @decomposed_norm(
// CHECK:         tuner.mul {{.+}} : tensor<4x4xf32>
// CHECK:         tuner.reduce_sum {{.+}} to tensor<4xf32>
// CHECK:         tuner.sqrt {{.+}} : tensor<4xf32>
// CHECK:         tuner.div {{.+}} : tensor<4x4xf32>
// CHECK:         tuner.matmul {{.+}} : (tensor<4x4x[[$T]]>,
func.func @decomposed_norm(%x: !M, %w: !M) -> !M {
  %h = tuner.matmul %x, %w : (!M, !M) -> !M
  %square = tuner.mul %h, %h : !M
  %sum = tuner.reduce_sum %square axes = [1] : !M to !V
  %root = tuner.sqrt %sum : !V
  %norm = tuner.broadcast %root dims = [0] : !V to !M
  %a = tuner.div %h, %norm : !M
  %y = tuner.matmul %a, %w : (!M, !M) -> !M
  return %y : !M
}

// CHECK-LABEL: func.func @power(
// CHECK:         tuner.pow {{.+}} : tensor<4x4x[[$RANGE]]>
func.func @power(%x: !M, %w: !M) -> !M {
  %three = tuner.constant dense<3.0> : !M
  %h = tuner.matmul %x, %w : (!M, !M) -> !M
  %a = tuner.pow %h, %three : !M
  %y = tuner.matmul %a, %w : (!M, !M) -> !M
  return %y : !M
}

// CHECK-LABEL: func.func @long_sum(
// CHECK:         tuner.matmul {{.+}} : (tensor<4x4x[[$RANGE]]>,
func.func @long_sum(%x: tensor<4x4x70000xf32>, %w: !M) -> !M {
  %sum = tuner.reduce_sum %x axes = [2] : tensor<4x4x70000xf32> to !M
  %y = tuner.matmul %sum, %w : (!M, !M) -> !M
  return %y : !M
}

// CHECK-LABEL: func.func @running_sum(
// CHECK:         tuner.cumsum {{.+}} : tensor<4x4xf32>
func.func @running_sum(%x: !M, %w: !M) -> !M {
  %h = tuner.matmul %x, %w : (!M, !M) -> !M
  %a = tuner.cumsum %h axis = 1 : !M
  %y = tuner.matmul %a, %w : (!M, !M) -> !M
  return %y : !M
}

// CHECK-LABEL: func.func @angle_reaches_back_through_one_contraction(
// CHECK:         tuner.matmul {{.+}} : (tensor<4x4x[[$T]]>, {{.+}} -> tensor<4x4xf32>
// CHECK:         tuner.matmul {{.+}} : (tensor<4x4xf32>,
// CHECK:         tuner.neg {{.+}} : tensor<4x4xf32>
// CHECK:         tuner.sin {{.+}} : tensor<4x4xf32>
// CHECK:         tuner.matmul {{.+}} : (tensor<4x4x[[$T]]>,
func.func @angle_reaches_back_through_one_contraction(%x: !M, %w: !M) -> !M {
  %h = tuner.matmul %x, %w : (!M, !M) -> !M
  %product = tuner.matmul %h, %w : (!M, !M) -> !M
  %angle = tuner.neg %product : !M
  %sine = tuner.sin %angle : !M
  %y = tuner.matmul %sine, %w : (!M, !M) -> !M
  return %y : !M
}

// CHECK-LABEL: func.func @unknown_integers(
// CHECK:         tuner.matmul {{.+}} : (tensor<4x4xf32>,
func.func @unknown_integers(%ids: tensor<4x4xi64>, %w: !M) -> !M {
  %x = tuner.cast %ids : tensor<4x4xi64> to !M
  %y = tuner.matmul %x, %w : (!M, !M) -> !M
  return %y : !M
}

// CHECK-LABEL: func.func @small_positions(
// CHECK:         tuner.matmul {{.+}} : (tensor<4x4x[[$T]]>,
func.func @small_positions(%w: !M) -> !M {
  %positions = tuner.iota : tensor<4x4xi64>
  %x = tuner.cast %positions : tensor<4x4xi64> to !M
  %y = tuner.matmul %x, %w : (!M, !M) -> !M
  return %y : !M
}

// CHECK-LABEL: func.func @large_positions(
// CHECK:         tuner.matmul {{.+}} : (tensor<4x4xf32>,
func.func @large_positions(%w: !M) -> !M {
  %offset = tuner.constant dense<2048> : tensor<4x4xi64>
  %small = tuner.iota : tensor<4x4xi64>
  %positions = tuner.add %small, %offset : tensor<4x4xi64>
  %x = tuner.cast %positions : tensor<4x4xi64> to !M
  %y = tuner.matmul %x, %w : (!M, !M) -> !M
  return %y : !M
}

// CHECK-LABEL: func.func @booleans(
// CHECK:         tuner.matmul {{.+}} : (tensor<4x4x[[$T]]>,
func.func @booleans(%flags: tensor<4x4xi1>, %w: !M) -> !M {
  %x = tuner.cast %flags : tensor<4x4xi1> to !M
  %y = tuner.matmul %x, %w : (!M, !M) -> !M
  return %y : !M
}

// CHECK-LABEL: func.func @comparison_gets_unrounded_operands(
// CHECK:         tuner.compare lt %arg0, %arg1
func.func @comparison_gets_unrounded_operands(%x: !M, %w: !M) -> (!M, tensor<4x4xi1>) {
  %y = tuner.matmul %x, %w : (!M, !M) -> !M
  %less = tuner.compare lt %x, %w : !M
  return %y, %less : !M, tensor<4x4xi1>
}

// CHECK-LABEL: func.func private @apply(
// CHECK:         tuner.matmul {{.+}} : (tensor<4x4x[[$RANGE]]>,
func.func private @apply(%x: !M, %w: !M) -> !M {
  %y = tuner.matmul %x, %w : (!M, !M) -> !M
  return %y : !M
}
func.func @large_value_through_a_call(%w: !M) -> !M {
  %c = tuner.constant dense<1.0e5> : !M
  %y = call @apply(%c, %w) : (!M, !M) -> !M
  return %y : !M
}

// CHECK-LABEL: func.func @growth_in_a_loop_has_no_bound(
// CHECK:         tuner.matmul {{.+}} : (tensor<4x4xf32>,
func.func @growth_in_a_loop_has_no_bound(%x: !M, %w: !M, %start: index, %end: index, %step: index)
    -> !M {
  %c = tuner.constant dense<1.5> : !M
  %grown = scf.for %i = %start to %end step %step iter_args(%h = %x) -> !M {
    %next = tuner.mul %h, %c : !M
    scf.yield %next : !M
  }
  %y = tuner.matmul %grown, %w : (!M, !M) -> !M
  return %y : !M
}

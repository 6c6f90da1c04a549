// RUN: tuner-opt %s --allow-unregistered-dialect --amp-bf16=policy=stablehlo -o %t
// RUN: FileCheck %s --implicit-check-not=arith. < %t
// RUN: tuner-opt %t --allow-unregistered-dialect --amp-bf16=policy=StableHLO | diff %t -

// RUN: tuner-opt %s --allow-unregistered-dialect --amp-bf16 2>&1 | FileCheck %s --check-prefix=NONE
// NONE:     warning: the ops of 'stablehlo' stay f32, since nothing describes them; give policy=stablehlo
// NONE-NOT: bf16

// RUN: tuner-opt %s --allow-unregistered-dialect --amp-bf16="policy=stablehlo deny=dot_general" \
// RUN:   | FileCheck %s --check-prefix=DENIED
// DENIED-NOT: bf16

!M = tensor<8x8xf32>
!S = tensor<f32>

// CHECK-LABEL: func.func @layers(%arg0: tensor<8x8xf32>, %arg1: tensor<8x8xf32>) -> tensor<8x8xf32>
// CHECK-COUNT-2: "stablehlo.convert"(%arg{{.}}) : (tensor<8x8xf32>) -> tensor<8x8xbf16>
// CHECK:         "stablehlo.dot_general"{{.+}} -> tensor<8x8xbf16>
// CHECK:         "stablehlo.constant"() <{value = dense<0.000000e+00> : tensor<bf16>}>
// CHECK-NOT:     convert
// CHECK:         "stablehlo.maximum"{{.+}} -> tensor<8x8xbf16>
// CHECK-NEXT:    "stablehlo.dot_general"{{.+}} -> tensor<8x8xbf16>
// CHECK-NEXT:    "stablehlo.convert"{{.+}} -> tensor<8x8xf32>
func.func @layers(%x: !M, %w: !M) -> !M {
  %h = "stablehlo.dot_general"(%x, %w) : (!M, !M) -> !M
  %zero = "stablehlo.constant"() <{value = dense<0.0> : !S}> : () -> !S
  %zeros = "stablehlo.broadcast_in_dim"(%zero) : (!S) -> !M
  %a = "stablehlo.maximum"(%h, %zeros) : (!M, !M) -> !M
  %y = "stablehlo.dot_general"(%a, %w) : (!M, !M) -> !M
  return %y : !M
}

// CHECK-LABEL: func.func @exact_product(
// CHECK-NEXT:    "stablehlo.dot_general"(%arg0, %arg0)
func.func @exact_product(%x: !M) -> !M {
  %y = "stablehlo.dot_general"(%x, %x)
      <{precision_config = [#stablehlo<precision HIGHEST>]}> : (!M, !M) -> !M
  return %y : !M
}

// CHECK-LABEL: func.func @combiners(
// CHECK:         ^bb0(%{{.+}}: tensor<bf16>, %{{.+}}: tensor<bf16>):
// CHECK-NEXT:      "stablehlo.maximum"{{.+}} -> tensor<bf16>
// CHECK:         ^bb0(%{{.+}}: tensor<f32>, %{{.+}}: tensor<f32>):
// CHECK-NEXT:      "stablehlo.add"{{.+}} -> tensor<f32>
func.func @combiners(%x: !M) -> !S {
  %h = "stablehlo.dot_general"(%x, %x) : (!M, !M) -> !M
  %lowest = "stablehlo.constant"() <{value = dense<0xFF800000> : !S}> : () -> !S
  %pooled = "stablehlo.reduce_window"(%h, %lowest) ({
  ^bb0(%a: !S, %b: !S):
    %c = "stablehlo.maximum"(%a, %b) : (!S, !S) -> !S
    "stablehlo.return"(%c) : (!S) -> ()
  }) : (!M, !S) -> !M
  %y = "stablehlo.dot_general"(%pooled, %x) : (!M, !M) -> !M
  %zero = "stablehlo.constant"() <{value = dense<0.0> : !S}> : () -> !S
  %sum = "stablehlo.reduce"(%y, %zero) ({
  ^bb0(%a: !S, %b: !S):
    %c = "stablehlo.add"(%a, %b) : (!S, !S) -> !S
    "stablehlo.return"(%c) : (!S) -> ()
  }) : (!M, !S) -> !S
  return %sum : !S
}

// CHECK-LABEL: func.func @branches(
// CHECK:         "stablehlo.case"
// CHECK:         }) : (tensor<i32>) -> tensor<8x8xbf16>
func.func @branches(%x: !M, %which: tensor<i32>) -> !M {
  %h = "stablehlo.case"(%which) ({
    %p = "stablehlo.dot_general"(%x, %x) : (!M, !M) -> !M
    "stablehlo.return"(%p) : (!M) -> ()
  }, {
    %t = func.call @helper(%x) : (!M) -> !M
    "stablehlo.return"(%t) : (!M) -> ()
  }) : (tensor<i32>) -> !M
  %y = "stablehlo.dot_general"(%h, %x) : (!M, !M) -> !M
  return %y : !M
}

// CHECK-LABEL: func.func private @helper(%arg0: tensor<8x8xbf16>) -> tensor<8x8xbf16>
func.func private @helper(%x: !M) -> !M {
  %t = "stablehlo.transpose"(%x) : (!M) -> !M
  return %t : !M
}

// CHECK-LABEL: func.func @loop(
// CHECK:         "stablehlo.dot_general"{{.+}} (tensor<8x8xbf16>, tensor<8x8xbf16>) -> tensor<8x8xbf16>
// CHECK:         }) : (tensor<8x8xf32>) -> tensor<8x8xf32>
func.func @loop(%x: !M, %go: tensor<i1>) -> !M {
  %y = "stablehlo.while"(%x) ({
  ^bb0(%h: !M):
    "stablehlo.return"(%go) : (tensor<i1>) -> ()
  }, {
  ^bb0(%h: !M):
    %next = "stablehlo.dot_general"(%h, %h) : (!M, !M) -> !M
    "stablehlo.return"(%next) : (!M) -> ()
  }) : (!M) -> !M
  return %y : !M
}

// An op that the policy does not know names this one.
// CHECK-LABEL: func.func private @named_elsewhere(%arg0: tensor<8x8xf32>) -> tensor<8x8xf32>
func.func private @named_elsewhere(%x: !M) -> !M {
  %y = "stablehlo.dot_general"(%x, %x) : (!M, !M) -> !M
  return %y : !M
}
func.func @caller(%x: !M) -> !M {
  %a = call @named_elsewhere(%x) : (!M) -> !M
  %b = "stablehlo.dot_general"(%a, %a) : (!M, !M) -> !M
  %c = "stablehlo.composite"(%b) <{decomposition = @named_elsewhere}> : (!M) -> !M
  return %c : !M
}

// A shared weight's gradient, and its update, are f32 at any level.
// RUN: tuner-opt %s --allow-unregistered-dialect --amp-bf16="policy=stablehlo level=O2" \
// RUN:   | FileCheck %s --check-prefix=STEP
// STEP-LABEL: func.func @update(
// STEP:         "stablehlo.add"{{.+}} -> tensor<8x8xf32>
// STEP-NEXT:    "stablehlo.multiply"{{.+}} -> tensor<8x8xf32>
// STEP-NEXT:    "stablehlo.subtract"(%arg0, %{{.+}} -> tensor<8x8xf32>
func.func @update(%w: !M, %x: !M, %rate: !M) -> !M {
  %first = "stablehlo.dot_general"(%x, %w) : (!M, !M) -> !M
  %second = "stablehlo.dot_general"(%w, %x) : (!M, !M) -> !M
  %gradient = "stablehlo.add"(%first, %second) : (!M, !M) -> !M
  %step = "stablehlo.multiply"(%gradient, %rate) : (!M, !M) -> !M
  %new = "stablehlo.subtract"(%w, %step) : (!M, !M) -> !M
  return %new : !M
}

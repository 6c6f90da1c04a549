// A, B and C are the types in which the three matmuls read their operands.

// RUN: tuner-opt %s --amp-bf16 | FileCheck %s -DA=bf16 -DB=bf16 -DC=bf16

// A node, and a module, whose path does not match a longer number.
// RUN: tuner-opt %s --amp-bf16=deny-names=node_b | FileCheck %s -DA=bf16 -DB=f32 -DC=bf16
// RUN: tuner-opt %s --amp-bf16=deny-names=layers.1.up | FileCheck %s -DA=f32 -DB=bf16 -DC=bf16
// RUN: tuner-opt %s --amp-bf16=deny-names=layers.1 | FileCheck %s -DA=f32 -DB=bf16 -DC=bf16

// A glob, and a list.
// RUN: tuner-opt %s --amp-bf16="deny-names=layers.*.up" | FileCheck %s -DA=f32 -DB=f32 -DC=bf16
// RUN: tuner-opt %s --amp-bf16=deny-names=node_a,head | FileCheck %s -DA=f32 -DB=bf16 -DC=f32

// An input, a parameter, and a parameter behind a transpose, also at O2.
// RUN: tuner-opt %s --amp-bf16=deny-names=pixels | FileCheck %s -DA=f32 -DB=bf16 -DC=bf16
// RUN: tuner-opt %s --amp-bf16=deny-names=second | FileCheck %s -DA=bf16 -DB=f32 -DC=bf16
// RUN: tuner-opt %s --amp-bf16=deny-names=table | FileCheck %s -DA=bf16 -DB=bf16 -DC=f32
// RUN: tuner-opt %s --amp-bf16="level=O2 deny-names=table" \
// RUN:   | FileCheck %s -DA=bf16 -DB=bf16 -DC=f32

// The op that reads a denied node's result stays f32 too.
// RUN: tuner-opt %s --amp-bf16=deny-names=node_act | FileCheck %s -DA=bf16 -DB=f32 -DC=bf16

// RUN: not tuner-opt %s --amp-bf16=deny-names=pixel 2>&1 | FileCheck %s --check-prefix=TYPO
// TYPO: error: 'pixel' matches no node, module, input or parameter; did you mean 'pixels'?
// RUN: not tuner-opt %s --amp-bf16="deny-names=blocks.*" 2>&1 | FileCheck %s --check-prefix=GLOB
// GLOB: error: 'blocks.*' matches no node

!M = tensor<4x4xf32>
tuner.parameter @first : !M
tuner.parameter @second : !M
tuner.parameter @table : !M

// CHECK: tuner.matmul {{.+}} : (tensor<4x4x[[A]]>,
// CHECK: tuner.matmul {{.+}} : (tensor<4x4x[[B]]>,
// CHECK: tuner.matmul {{.+}} : (tensor<4x4x[[C]]>,
tuner.program @step("pixels" as %x: !M) {
  %first = tuner.read @first : !M
  %second = tuner.read @second : !M
  %table = tuner.read @table : !M
  %a = tuner.matmul %x, %first : (!M, !M) -> !M loc("node_a"("layers.1.up"))
  %g = tuner.gelu %a : !M loc("node_act")
  %b = tuner.matmul %g, %second : (!M, !M) -> !M loc("node_b"("layers.10.up"))
  %h = tuner.gelu %b : !M
  %t = tuner.transpose %table [1, 0] : !M to !M
  %c = tuner.matmul %h, %t : (!M, !M) -> !M loc("node_c"("head"))
  tuner.minimize %c : !M
}

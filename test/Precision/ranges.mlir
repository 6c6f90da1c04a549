// RUN: rm -rf %t && mkdir %t
// DEFINE: %{fp16} = tuner-opt %s --amp-fp16=ranges=%t/ranges.json
// DEFINE: %{refused} = not %{fp16} 2>&1 | FileCheck %s --check-prefix

// RUN: echo '{"version": 1, "matmul up": [100, 1]}' > %t/ranges.json
// RUN: %{fp16} | FileCheck %s -DA=f16 -DH=f16 -DB=f16

// Values grow, so half of fp16's range is the limit. bf16 has room.
// RUN: echo '{"version": 1, "matmul up": [4e4, 1]}' > %t/ranges.json
// RUN: %{fp16} | FileCheck %s -DA=f16 -DH=f32 -DB=f32
// RUN: tuner-opt %s --amp-bf16=ranges=%t/ranges.json | FileCheck %s -DA=bf16 -DH=bf16 -DB=bf16

// An input whose typical value is subnormal, and one that is all zeros.
// RUN: echo '{"version": 1, "tensor x": [1e-3, 1e-6]}' > %t/ranges.json
// RUN: %{fp16} | FileCheck %s -DA=f32 -DH=f32 -DB=f16
// RUN: echo '{"version": 1, "tensor x": [0, 0]}' > %t/ranges.json
// RUN: %{fp16} | FileCheck %s -DA=f16 -DH=f16 -DB=f16

// A parameter, in a file that Windows saved.
// RUN: printf '\357\273\277{\r\n"version": 1,\r\n"tensor v": [1e5, 1]\r\n}\r\n' > %t/ranges.json
// RUN: %{fp16} | FileCheck %s -DA=f16 -DH=f32 -DB=f32

// RUN: echo '{"version": 1, "matmul other": [1, 1]}' > %t/ranges.json
// RUN: %{refused}=OTHER
// OTHER: error: the ranges were recorded for another program

// RUN: echo '{"matmul up": [1, 1]}' > %t/ranges.json
// RUN: %{refused}=INCOMPLETE
// RUN: echo '{"version": 1}' > %t/ranges.json
// RUN: %{refused}=INCOMPLETE
// INCOMPLETE: ranges.json:1:1: error: expected a 'version' and ranges

// RUN: echo '{"version": 1, "matmul up": [1]}' > %t/ranges.json
// RUN: %{refused}=PAIR
// RUN: echo '{"version": 1, "matmul up": [-1, 1]}' > %t/ranges.json
// RUN: %{refused}=PAIR
// RUN: echo '{"version": 1, "matmul up": [1, NaN]}' > %t/ranges.json
// RUN: %{refused}=PAIR
// PAIR: ranges.json:1:16: error: 'matmul up' must be [largest, typical], two magnitudes

// RUN: rm %t/ranges.json
// RUN: %{refused}=MISSING
// MISSING: error: cannot read {{.+}}ranges.json: No such file

!M = tensor<4x4xf32>
tuner.parameter @w : !M
tuner.parameter @v : !M

// CHECK: tuner.matmul {{.+}} : (tensor<4x4x[[A]]>, {{.+}} -> tensor<4x4x[[H]]>
// CHECK: tuner.matmul {{.+}} : (tensor<4x4x[[B]]>,
tuner.program @step(%x: !M) {
  %w = tuner.read @w : !M
  %v = tuner.read @v : !M
  %h = tuner.matmul %x, %w : (!M, !M) -> !M loc("up")
  %y = tuner.matmul %h, %v : (!M, !M) -> !M loc("down")
  tuner.minimize %y : !M
}

// A weight is cast once a step, and its gradient accumulates in f32.

// DEFINE: %{split} = --pipeline-split="stages=1 micro-batches=2" | FileCheck %s
// RUN: tuner-opt %s --amp-bf16 %{split}
// RUN: tuner-opt %s --amp-bf16=level=O2 %{split}
// RUN: tuner-opt %s --autodiff --amp-bf16=level=O2 %{split}

// CHECK:       tuner.parameter @w : tensor<8x2xf32>
// CHECK-LABEL: tuner.subprogram @stage0.prologue(
// CHECK-NEXT:    tuner.cast %arg0 : tensor<8x2xf32> to tensor<8x2xbf16>
// CHECK-NOT:     tuner.cast {{.+}}tensor<8x2x
// CHECK-LABEL: tuner.plan
// CHECK:         tuner.slot gradient @w : tensor<8x2xf32>
// CHECK:         tuner.bind prologue @stage0.prologue reads(%w) writes(%[[COPY:[^)]+]])
// CHECK:         tuner.bind forward @stage0.forward reads(%x, %[[COPY]])
// CHECK:         tuner.job %prologue{{$}}
// CHECK-NOT:     tuner.job %prologue
tuner.parameter @w : tensor<8x2xf32>
tuner.program @step(%x: tensor<4x8xf32>) {
  %w = tuner.read @w : tensor<8x2xf32>
  %y = tuner.matmul %x, %w : (tensor<4x8xf32>, tensor<8x2xf32>) -> tensor<4x2xf32>
  tuner.minimize %y : tensor<4x2xf32>
}

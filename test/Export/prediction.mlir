// DEFINE: %{report} = tuner-translate --export-report
// RUN: printf 'name: slow\nf32_rate: 1 GFLOP/s\nmemory_bandwidth: 100 GB/s\nbest_share: 1\n' > %t.yaml
// RUN: tuner-opt %s --attach-device=file=%t.yaml -o %t

// A product has 2^31 FLOPs, and takes about 2.3 s. Stage 0 has two for each
// micro-batch and stage 1 three, and all else is next to free.
// RUN: %{report} %t | FileCheck %s --check-prefix=WHOLE
// WHOLE: "step_seconds": 11.

// Under 1F1B, stage 1's twelve lie between two of stage 0's.
// RUN: tuner-opt %t --pipeline-split="stages=2 micro-batches=4" -o %t.plan
// RUN: %{report} %t.plan | FileCheck %s --check-prefix=ALTERNATE
// ALTERNATE:      "step_seconds": 32.
// ALTERNATE:      "busy_seconds":18.
// ALTERNATE-SAME: "weights":4194304,"optimizer_state":83886{{..}},"gradients":4194304,
// ALTERNATE-NEXT: "busy_seconds":27.

// With a split backward pass, stage 0's last one runs beside stage 1's last.
// RUN: tuner-opt %t --pipeline-split="stages=2 micro-batches=4 schedule=zb-h1" \
// RUN:   | %{report} | FileCheck %s --check-prefix=SPLIT
// SPLIT:      "step_seconds": 30.
// SPLIT-NEXT: "lower_bound_seconds": 30.

// On a device that has both, the two 16-bit types cost about the same.
// DEFINE: %{a100} = tuner-opt %s --attach-device=name=a100
// RUN: %{a100} --amp-bf16 | %{report} | FileCheck %s --check-prefix=NARROW
// RUN: %{a100} --amp-fp16 | %{report} | FileCheck %s --check-prefix=NARROW
// NARROW: "step_seconds": 0.0001

// RUN: tuner-translate --export-html %t.plan | FileCheck %s --check-prefix=PAGE
// PAGE:     <!DOCTYPE html>
// PAGE-NOT: <b>

!M = tensor<1024x1024xf32>
tuner.parameter @a : !M
tuner.parameter @b : !M
tuner.program @step(%x: !M) optimizer <adam> {
  %a = tuner.read @a : !M
  %h = tuner.matmul %x, %a : (!M, !M) -> !M loc("first"("<b>"))
  %b = tuner.read @b : !M
  %y = tuner.matmul %h, %b : (!M, !M) -> !M loc("second"("head"))
  tuner.minimize %y : !M
}

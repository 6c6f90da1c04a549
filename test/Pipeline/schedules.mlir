// RUN: tuner-opt %s --pipeline-split="stages=2 micro-batches=3" \
// RUN: | FileCheck %s --check-prefixes=CHECK,ALTERNATE
// RUN: tuner-opt %s --pipeline-split="stages=2 micro-batches=3 schedule=GPipe" \
// RUN: | FileCheck %s --check-prefixes=CHECK,PHASES
// RUN: tuner-opt %s --pipeline-split | FileCheck %s --check-prefix=DEFAULT

!M = tensor<4x4xf32>
tuner.parameter @a : !M
tuner.parameter @b : !M
tuner.program @step(%x: !M) {
  %a = tuner.read @a : !M
  %h = tuner.matmul %x, %a : (!M, !M) -> !M
  %b = tuner.read @b : !M
  %y = tuner.matmul %h, %b : (!M, !M) -> !M
  tuner.minimize %y : !M
}

// DEFAULT-NOT: tuner.program
// DEFAULT:     tuner.plan micro_batches = 1
// DEFAULT:       tuner.stage 0
// DEFAULT-NOT:   tuner.stage

// CHECK-LABEL: tuner.stage 0
// CHECK:          %[[F:.+]] = tuner.bind forward @stage0.forward reads(%x, %a) writes(%[[H:.+]])
// CHECK:          %[[B:.+]] = tuner.bind backward @stage0.backward reads(%x, %[[DH:.+]]) accumulates(%grad.a)
// CHECK:          tuner.job %[[F]] micro_batch 0
// CHECK-NEXT:     tuner.send %[[H]] to 1 channel 0 micro_batch 0
// CHECK-NEXT:     tuner.job %[[F]] micro_batch 1
// CHECK-NEXT:     tuner.send %[[H]] to 1 channel 0 micro_batch 1
// PHASES-NEXT:    tuner.job %[[F]] micro_batch 2
// PHASES-NEXT:    tuner.send %[[H]] to 1 channel 0 micro_batch 2
// CHECK-NEXT:     tuner.receive %[[DH]] from 1 channel 1 micro_batch 0
// CHECK-NEXT:     tuner.job %[[B]] micro_batch 0
// ALTERNATE-NEXT: tuner.job %[[F]] micro_batch 2
// CHECK:          tuner.job %[[B]] micro_batch 2
// CHECK-NEXT:     tuner.job %optimizer

// The whole step is counted before the first forward job.
// CHECK-LABEL: tuner.stage 1
// CHECK:          %[[COUNT:.+]] = tuner.bind count
// CHECK-COUNT-3:  tuner.job %[[COUNT]] micro_batch
// CHECK-NEXT:     tuner.receive %{{.+}} from 0 channel 0 micro_batch 0
// CHECK-NEXT:     tuner.job %forward micro_batch 0
// ALTERNATE-NEXT: tuner.job %backward micro_batch 0
// ALTERNATE-NEXT: tuner.send %{{.+}} to 0 channel 1 micro_batch 0
// CHECK-NEXT:     tuner.receive %{{.+}} from 0 channel 0 micro_batch 1

// RUN: tuner-opt %s --split-input-file --pipeline-split=micro-batches=1 | FileCheck %s

// A value that skips a stage goes straight to its user. A mask has no gradient
// to come back, and each stage loads the inputs that it needs.

// CHECK-LABEL: tuner.parameter @skip
// CHECK:       tuner.stage 0
// CHECK:         %[[MASK:.+]] = tuner.slot activation : tensor<4xi1>
// CHECK:         tuner.send %[[H:[^ ,]+]] to 1 channel 0
// CHECK-NEXT:    tuner.send %[[MASK]], %[[H]] to 2 channel 0
// CHECK-NEXT:    tuner.receive %{{[^,]+}} from 1 channel 1
// CHECK-NEXT:    tuner.job %backward
// CHECK:       tuner.stage 1
// CHECK-NOT:     xi1>
// CHECK:       tuner.stage 2
// CHECK:         tuner.slot input "x"
!V = tensor<4xf32>
tuner.parameter @skip : !V
tuner.program @step(%x: !V) {
  %w = tuner.read @skip : !V
  %h = tuner.mul %x, %w : !V
  %mask = tuner.compare lt %h, %x : !V
  %1 = tuner.tanh %h {tuner.stage = 1} : !V
  %2 = tuner.select %mask, %1, %x {tuner.stage = 2} : !V
  %y = tuner.mul %2, %h : !V
  tuner.minimize %y : !V
}

// -----

// A tied weight belongs to the first stage, which alone updates it.

// CHECK-LABEL: tuner.parameter @tied
// CHECK:       tuner.stage 0
// CHECK:         tuner.bind reduce @stage0.reduce reads(%[[PART:.+]]) accumulates(%grad.tied)
// CHECK:         tuner.send %tied to 1 channel 2
// CHECK-NEXT:    tuner.job %forward
// CHECK:         tuner.receive %[[PART]] from 1 channel 3
// CHECK-NEXT:    tuner.job %reduce
// CHECK-NEXT:    tuner.job %optimizer
// CHECK:       tuner.stage 1
// CHECK-NOT:     @tied
// CHECK:         tuner.bind backward {{.+}} accumulates(%[[OWN:.+]])
// CHECK-NEXT:    tuner.receive %{{.+}} from 0 channel 2
// CHECK:         tuner.send %[[OWN]] to 0 channel 3
// CHECK-NEXT:  }
!V = tensor<4xf32>
tuner.parameter @tied : !V
tuner.program @step(%x: !V) {
  %w = tuner.read @tied : !V
  %h = tuner.mul %x, %w : !V
  %y = tuner.mul %h, %w {tuner.stage = 1} : !V
  tuner.minimize %y : !V
}

// -----

// What depends on parameters alone is computed once a step, on each stage that
// needs it. A stage with nothing to train has no backward job.

// CHECK-LABEL: tuner.parameter @table
// CHECK:       tuner.subprogram @stage0.prologue
// CHECK-NEXT:    tuner.sin
// CHECK-NOT:   @stage0.backward
// CHECK-NOT:   @stage0.optimizer
// CHECK:       tuner.subprogram @stage1.prologue
// CHECK-NEXT:    tuner.sin
// CHECK:       tuner.stage 0
// CHECK:         tuner.slot parameter @table
// CHECK:       tuner.stage 1
// CHECK:         tuner.slot parameter @table
!V = tensor<4xf32>
tuner.parameter @table frozen : !V
tuner.parameter @w : !V
tuner.program @step(%x: !V) {
  %table = tuner.read @table : !V
  %sines = tuner.sin %table : !V
  %0 = tuner.mul %x, %sines : !V
  %1 = tuner.add %0, %sines {tuner.stage = 1} : !V
  %w = tuner.read @w : !V
  %y = tuner.mul %1, %w : !V
  tuner.minimize %y : !V
}

// -----

// Backward needs the value that a buffer had, so forward saves it.

// CHECK-LABEL: tuner.parameter @buffer
// CHECK:       tuner.bind forward {{.+}} reads(%buffer, %w, %x) writes(%buffer, %[[OLD:.+]]) acc
// CHECK:       tuner.bind backward {{.+}} reads(%count, %[[OLD]]) acc
!V = tensor<4xf32>
tuner.parameter @buffer frozen : !V
tuner.parameter @w : !V
tuner.program @step(%x: !V) {
  %buffer = tuner.read @buffer : !V
  %w = tuner.read @w : !V
  %y = tuner.mul %buffer, %w : !V
  tuner.assign @buffer, %x : !V
  tuner.minimize %y : !V
}

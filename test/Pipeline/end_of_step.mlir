// What follows the last backward job, in a pipeline whose stages share a weight.

// DEFINE: %{plan} = --data-parallel=degree=2 --clip-gradients=norm=1 --pipeline-split=stages=2
// RUN: tuner-opt %s %{plan} | FileCheck %s --check-prefixes=CHECK,SUM
// RUN: tuner-opt %s --local-sgd %{plan} \
// RUN:   | FileCheck %s --check-prefixes=CHECK,LOCAL --implicit-check-not=synchronize

!M = tensor<4x4xf32>
tuner.parameter @tied : !M
tuner.parameter @own : !M
tuner.program @step(%x: !M) loss_scaler <scale = 8> {
  %tied = tuner.read @tied : !M
  %own = tuner.read @own : !M
  %0 = tuner.matmul %x, %tied : (!M, !M) -> !M
  %1 = tuner.matmul %0, %own : (!M, !M) -> !M
  %2 = tuner.matmul %1, %tied {tuner.stage = 1} : (!M, !M) -> !M
  tuner.minimize %2 : !M
}

// The tied gradient is final later than the others, so it does not hold up their bucket.
// SUM-LABEL: tuner.subprogram @stage0.synchronize
// SUM-SAME:    (%[[OWN:[^:]+]]: {{[^%]+}}%[[TIED:[^:]+]]:
// SUM-NEXT:    tuner.exchange sum %[[OWN]] over data
// SUM-NEXT:    tuner.exchange sum %[[TIED]] over data

// One message carries the overflow and the squared norm to stage 0, and one carries them back.
// CHECK-LABEL: tuner.stage 0
// CHECK:         tuner.bind reduce {{.+}} accumulates(%grad.tied)
// SUM-NEXT:      tuner.bind synchronize {{.+}} reads(%grad.own, %grad.tied)
// CHECK-NEXT:    tuner.bind unscale {{.+}} accumulates(%overflow)
// CHECK-NEXT:    tuner.bind measure {{.+}} accumulates(%[[NORM:.+]])
// CHECK-NEXT:    tuner.bind vote {{.+}} reads(%[[VOTES:.+]]) accumulates(%overflow, %[[NORM]])
// CHECK:         tuner.job %backward micro_batch 1
// CHECK-NEXT:    tuner.receive %{{.+}} from 1
// CHECK-NEXT:    tuner.job %reduce
// SUM-NEXT:      tuner.job %synchronize
// CHECK-NEXT:    tuner.job %unscale
// CHECK-NEXT:    tuner.job %measure
// CHECK-NEXT:    tuner.receive %[[VOTES]] from 1
// CHECK-NEXT:    tuner.job %vote
// CHECK-NEXT:    tuner.send %overflow, %[[NORM]] to 1
// CHECK-NEXT:    tuner.job %optimizer
// LOCAL-NEXT:    tuner.job %average
// CHECK-NEXT:  }
// CHECK-LABEL: tuner.stage 1
// CHECK:         tuner.job %unscale
// CHECK-NEXT:    tuner.job %measure
// CHECK-NEXT:    tuner.send %{{.+}}, %{{.+}} to 0
// CHECK-NEXT:    tuner.receive %overflow, %{{.+}} from 0
// CHECK-NEXT:    tuner.job %optimizer

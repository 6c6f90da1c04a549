// The plan of divided ranks is edited so that they would hang, or drift apart.

// RUN: tuner-opt %s --data-parallel=degree=2 --pipeline-split=stages=2 -o %t
// RUN: sed 's/mesh <data = 2>/mesh <sharding = 2>/' %t | not tuner-opt 2>&1 \
// RUN:   | FileCheck %s --check-prefix=DRIFT
// DRIFT: error: 'tuner.slot' op would differ along 'sharding' at the end of a step
// DRIFT-NEXT: tuner.slot parameter @a

// Without averaging, replicas that train alone must say that they differ.
// RUN: tuner-opt %s --data-parallel=degree=2 --local-sgd --pipeline-split -o %t
// RUN: sed 's/ per_replica//' %t | not tuner-opt 2>&1 | FileCheck %s --check-prefix=LOCAL
// LOCAL: error: 'tuner.slot' op would differ along 'data' at the end of a step

// RUN: sed 's/"last_average"/& per_replica/' %t | not tuner-opt 2>&1 \
// RUN:   | FileCheck %s --check-prefix=WHEN
// WHEN: error: 'tuner.exchange' op has a condition on which the ranks of its group can disagree

// RUN: sed 's/slot input "x"/& per_replica/' %t | not tuner-opt 2>&1 \
// RUN:   | FileCheck %s --check-prefix=INPUT
// INPUT: error: 'tuner.slot' op is per replica, but is no parameter, gradient or state

!M = tensor<4x4xf32>
tuner.parameter @a : !M
tuner.parameter @b : !M
tuner.program @step(%x: !M) {
  %a = tuner.read @a : !M
  %b = tuner.read @b : !M
  %h = tuner.matmul %x, %a : (!M, !M) -> !M
  %y = tuner.matmul %h, %b : (!M, !M) -> !M
  tuner.minimize %y : !M
}

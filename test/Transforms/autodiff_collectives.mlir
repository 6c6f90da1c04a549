// RUN: tuner-opt %s --autodiff | FileCheck %s

!Part = tensor<2x4xf32>
!Whole = tensor<2x8xf32>
tuner.parameter @w : !Whole

// In reverse order, each collective gives the op that its description names.
// CHECK-LABEL: tuner.program @step
// CHECK:         %[[SEED:.+]] = tuner.broadcast
// CHECK-NEXT:    %[[SHARED:.+]] = tuner.own_part %[[SEED]] over tensor axis = 1
// CHECK-NEXT:    %[[SCATTER:.+]] = tuner.all_gather %[[SHARED]] over tensor axis = 1
// CHECK-NEXT:    %[[GATHER:.+]] = tuner.reduce_scatter %[[SCATTER]] over tensor axis = 1
// CHECK-NEXT:    %[[PART:.+]] = tuner.all_gather %[[GATHER]] over tensor axis = 1
// CHECK-NEXT:    %[[FAN:.+]] = tuner.all_reduce %[[PART]] over tensor
// CHECK-NEXT:    tuner.gradient @w, %[[FAN]]
tuner.program @step(%x: !Whole) with [#tuner.tensor_parallel<degree = 2>] {
  %w = tuner.read @w : !Whole
  %0 = tuner.fan_out %w over tensor : !Whole
  %1 = tuner.all_reduce %0 over tensor : !Whole
  %2 = tuner.own_part %1 over tensor axis = 1 : !Whole to !Part
  %3 = tuner.all_gather %2 over tensor axis = 1 : !Part to !Whole
  %4 = tuner.reduce_scatter %3 over tensor axis = 1 : !Whole to !Part
  %5 = tuner.all_gather %4 over tensor axis = 1 shared : !Part to !Whole
  tuner.minimize %5 : !Whole
}

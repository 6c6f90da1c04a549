// RUN: tuner-opt %s --tensor-parallel="degree=2 sequence-parallel" -o %t
// RUN: FileCheck %s --implicit-check-not="over tensor" < %t
// RUN: tuner-opt %t --pipeline-split | FileCheck %s --check-prefix=PLAN
// RUN: tuner-opt %s --tensor-parallel=degree=2 \
// RUN:   | FileCheck %s --check-prefix=PLAIN --implicit-check-not="over tensor"
// RUN: tuner-opt %s --tensor-parallel="degree=3 sequence-parallel" -o /dev/null \
// RUN:   --remarks-filter=tensor-parallel 2>&1 | FileCheck %s --check-prefix=REMARK

!X = tensor<1x6x4xf32>
!H = tensor<1x6x8xf32>
!Up = tensor<4x8xf32>
!Down = tensor<8x4xf32>
tuner.parameter @up : !Up
tuner.parameter @down : !Down
tuner.parameter @scale : tensor<4xf32>
tuner.parameter @next_up : !Up
tuner.parameter @next_down : !Down
tuner.program @step(%x: !X) {
  %up = tuner.read @up : !Up
  %down = tuner.read @down : !Down
  %scale = tuner.read @scale : tensor<4xf32>
  %next_up = tuner.read @next_up : !Up
  %next_down = tuner.read @next_down : !Down
  %0 = tuner.matmul %x, %up : (!X, !Up) -> !H
  %1 = tuner.matmul %0, %down : (!H, !Down) -> !X loc("first")
  %2 = tuner.add %x, %1 : !X
  %3, %squares = tuner.rms_norm %2, %scale epsilon = 0.1
      : (!X, tensor<4xf32>) -> (!X, tensor<1x6xf32>) loc("norm")
  %4 = tuner.matmul %3, %next_up : (!X, !Up) -> !H
  %5 = tuner.matmul %4, %next_down : (!H, !Down) -> !X loc("second")
  tuner.minimize %5 : !X
}

// Between the layers a rank has three of the six tokens.
// CHECK-LABEL: tuner.program @step
// CHECK:         %[[SCALE:.+]] = tuner.read @scale
// CHECK:         %[[X:.+]] = tuner.own_part %x over tensor axis = 1
// CHECK-NEXT:    %[[Y:.+]] = tuner.reduce_scatter %{{.+}} over tensor axis = 1
// CHECK-NEXT:    %[[SUM:.+]] = tuner.add %[[X]], %[[Y]] : tensor<1x3x4xf32>
// CHECK-NEXT:    %[[OWN:.+]] = tuner.fan_out %[[SCALE]] over tensor
// CHECK-NEXT:    %[[NORM:[^,]+]], {{.+}} = tuner.rms_norm %[[SUM]], %[[OWN]]
// CHECK-NEXT:    %[[WHOLE:.+]] = tuner.all_gather %[[NORM]] over tensor axis = 1 :
// CHECK-NEXT:    tuner.matmul %[[WHOLE]],
// CHECK:         tuner.all_reduce %{{.+}} over tensor

// Backward gathers the norm's result again instead of saving it whole. The ranks add up the
// scale's gradient once a step.
// PLAN-LABEL: tuner.subprogram @stage0.backward
// PLAN:         tuner.all_gather %arg{{[0-9]+}} over tensor
// PLAN:         %[[OWN:.+]] = tuner.reduce_scatter
// PLAN:         %[[DX:.+]] = tuner.norm_input_grad %[[OWN]],
// PLAN:         tuner.all_gather %[[DX]]
// PLAN-NOT:     tuner.all_reduce
// PLAN-LABEL: tuner.subprogram @stage0.synchronize
// PLAN-NEXT:    tuner.exchange sum %{{.+}} over tensor : (tensor<4xf32>)
// PLAN-LABEL: tuner.plan micro_batches = 1 mesh <tensor = 2>
// PLAN:         tuner.slot parameter @up : tensor<4x4xf32>
// PLAN:         tuner.slot state "up.exp_avg" like @up : tensor<4x4xf32>
// PLAN:         tuner.bind synchronize {{.+}} reads(%grad.scale) writes(%grad.scale)

// Without the option, every rank normalizes all tokens.
// PLAIN:      %[[Y:.+]] = tuner.all_reduce %{{.+}} over tensor
// PLAIN-NEXT: tuner.add %x, %[[Y]] : tensor<1x6x4xf32>
// PLAIN-NEXT: %[[NORM:[^,]+]], {{.+}} = tuner.rms_norm
// PLAIN-NEXT: tuner.fan_out %[[NORM]] over tensor
// PLAIN:      tuner.all_reduce %{{.+}} over tensor

// REMARK: layer {{.+}} ops=2, padding=1, parameters=2, source=first, units=8
// REMARK: layer {{.+}} ops=2, padding=1, parameters=2, source=second, units=8
// REMARK: sequence {{.+}} ops=2, padding=0, parameters=0, source=norm, units=6

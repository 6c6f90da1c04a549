// RUN: tuner-opt %s | tuner-opt | FileCheck %s
// RUN: tuner-opt %s --mlir-print-op-generic | tuner-opt | FileCheck %s
// RUN: tuner-opt %s --emit-bytecode | tuner-opt --mlir-print-debuginfo=false | FileCheck %s

tuner.parameter @w : tensor<f32>

// CHECK-LABEL: tuner.subprogram @nothing() {
// CHECK-NEXT:    tuner.return{{$}}
tuner.subprogram @nothing() {
  tuner.return
}

tuner.subprogram @discard(%x: tensor<f32>) {
  tuner.return
}

// CHECK-LABEL: tuner.subprogram @twice
// CHECK-SAME:    (%[[X:.+]]: tensor<f32>) -> (tensor<f32>, tensor<f32>)
// CHECK-NEXT:    tuner.return %[[X]], %[[X]] : tensor<f32>, tensor<f32>
tuner.subprogram @twice(%x: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  tuner.return %x, %x : tensor<f32>, tensor<f32>
}

// Slots print under their labels or kinds, and bindings under their kinds.
// CHECK-LABEL: tuner.plan micro_batches = 1 {
tuner.plan micro_batches = 1 {
  // CHECK-LABEL: tuner.stage 0 {
  tuner.stage 0 {
    // CHECK-NEXT: %w = tuner.slot parameter @w : tensor<f32>
    %0 = tuner.slot parameter @w : tensor<f32>
    // CHECK-NEXT: %grad.w = tuner.slot gradient @w : tensor<f32>
    %1 = tuner.slot gradient @w : tensor<f32>
    // CHECK-NEXT: %step = tuner.slot state "step" : tensor<i64>
    %2 = tuner.slot state "step" : tensor<i64>
    // CHECK-NEXT: %ids = tuner.slot input "ids" : tensor<2xi64>
    %3 = tuner.slot input "ids" : tensor<2xi64>
    // CHECK-NEXT: %random_key = tuner.slot random_key 3 : tensor<2xi64>
    %4 = tuner.slot random_key 3 : tensor<2xi64>
    // CHECK-NEXT: %activation = tuner.slot activation : tensor<f32>
    %5 = tuner.slot activation : tensor<f32>
    // CHECK-NEXT: %backward = tuner.bind backward @twice
    // CHECK-SAME:   reads(%w) writes(%activation) accumulates(%grad.w)
    %6 = tuner.bind backward @twice reads(%0) writes(%5) accumulates(%1)
    // CHECK-NEXT: %optimizer = tuner.bind optimizer @discard reads(%grad.w){{$}}
    %7 = tuner.bind optimizer @discard reads(%1)
    // CHECK-NEXT: %vote = tuner.bind vote @nothing{{$}}
    %8 = tuner.bind vote @nothing
    // CHECK-NEXT: %scale = tuner.slot state "scale" initial 1.024000e+03 : tensor<f32>
    %9 = tuner.slot state "scale" initial 1024.0 : tensor<f32>
    // CHECK-NEXT: tuner.send %w to 1 channel 0{{$}}
    tuner.send %0 to 1 channel 0
    // CHECK-NEXT: tuner.job %backward micro_batch 0
    tuner.job %6 micro_batch 0
    // CHECK-NEXT: tuner.send %activation, %ids to 1 channel 1 micro_batch 0
    tuner.send %5, %3 to 1 channel 1 micro_batch 0
    // CHECK-NEXT: tuner.job %vote{{$}}
    tuner.job %8
    // CHECK-NEXT: tuner.job %optimizer{{$}}
    tuner.job %7
  }
  // CHECK-LABEL: tuner.stage 1 {
  tuner.stage 1 {
    // CHECK-NEXT: %temporary = tuner.slot temporary : tensor<f32>
    %0 = tuner.slot temporary : tensor<f32>
    // CHECK-NEXT: %loss = tuner.slot loss : tensor<f32>
    %1 = tuner.slot loss : tensor<f32>
    // CHECK-NEXT: %count = tuner.slot count : tensor<f32>
    %2 = tuner.slot count : tensor<f32>
    // CHECK-NEXT: %[[X:.+]] = tuner.slot activation : tensor<f32>
    %3 = tuner.slot activation : tensor<f32>
    // CHECK-NEXT: %[[IDS:.+]] = tuner.slot activation : tensor<2xi64>
    %4 = tuner.slot activation : tensor<2xi64>
    // CHECK-NEXT: %forward = tuner.bind forward @twice reads(%[[X]]) accumulates(%loss, %count)
    %5 = tuner.bind forward @twice reads(%3) accumulates(%1, %2)
    // CHECK-NEXT: tuner.receive %temporary from 0 channel 0{{$}}
    tuner.receive %0 from 0 channel 0
    // CHECK-NEXT: tuner.receive %[[X]], %[[IDS]] from 0 channel 1 micro_batch 0
    tuner.receive %3, %4 from 0 channel 1 micro_batch 0
    tuner.job %5 micro_batch 0
  }
}

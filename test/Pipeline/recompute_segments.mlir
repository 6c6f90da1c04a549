// RUN: tuner-opt %s --split-input-file --recompute=checkpoints=end \
// RUN:   | FileCheck %s --implicit-check-not="<recompute>"

// The example of the pass's description.
// CHECK-LABEL: tuner.program @example
// CHECK:         %[[DY:.+]] = tuner.broadcast
// CHECK-NEXT:    %[[IN:.+]] = tuner.barrier %x {tuner.role = #tuner.role<recompute>} : tensor<4xf32>
// CHECK-NEXT:    %[[H:.+]] = tuner.tanh %[[IN]] {{.+}} tuner.role = #tuner.role<recompute>} : tensor<4xf32>
// CHECK-NEXT:    %[[DW:.+]] = tuner.mul %[[DY]], %[[H]]
// CHECK-NEXT:    tuner.gradient @w, %[[DW]]
tuner.parameter @w : tensor<4xf32>
tuner.program @example(%x: tensor<4xf32>) {
  %w = tuner.read @w : tensor<4xf32>
  %h = tuner.tanh %x : tensor<4xf32>
  %y = tuner.mul %h, %w : tensor<4xf32> loc("end")
  tuner.minimize %y : tensor<4xf32>
}

// -----

// A copy of a dropout draws the same mask.
// CHECK-LABEL: tuner.program @dropout
// CHECK:         %[[KEY:.+]] = tuner.random_key
// CHECK-NOT:     tuner.random_key
// CHECK:         %[[SAME:.+]] = tuner.barrier %[[KEY]] {{.+}}<recompute>
// CHECK-NEXT:    %[[IN:.+]] = tuner.barrier %x {{.+}}<recompute>
// CHECK-NEXT:    tuner.dropout %[[IN]], %[[SAME]] {{.+}}<recompute>
tuner.parameter @w : tensor<4xf32>
tuner.program @dropout(%x: tensor<4xf32>) {
  %w = tuner.read @w : tensor<4xf32>
  %key = tuner.random_key stream = 0
  %h = tuner.dropout %x, %key ratio = 0.5 : tensor<4xf32>
  %y = tuner.mul %h, %w : tensor<4xf32> loc("end")
  tuner.minimize %y : tensor<4xf32>
}

// -----

// A buffer is still assigned once.
// CHECK-LABEL: tuner.program @effect
// CHECK:         tuner.assign @last
// CHECK:         %[[IN:.+]] = tuner.barrier %x {{.+}}<recompute>
// CHECK-NEXT:    tuner.tanh %[[IN]] {{.+}}<recompute>
// CHECK-NOT:     tuner.assign
tuner.parameter @w : tensor<4xf32>
tuner.parameter @last frozen : tensor<4xf32>
tuner.program @effect(%x: tensor<4xf32>) {
  %w = tuner.read @w : tensor<4xf32>
  %h = tuner.tanh %x : tensor<4xf32>
  tuner.assign @last, %h : tensor<4xf32>
  %y = tuner.mul %h, %w : tensor<4xf32> loc("end")
  tuner.minimize %y : tensor<4xf32>
}

// RUN: tuner-opt %s --raise-composites | FileCheck %s

!t = tensor<4x8xf32>

// CHECK-LABEL: @silu
// CHECK-NEXT:    %[[Y:.+]] = tuner.silu %arg0 {tuner.stage = 1 : i64}
// CHECK-NEXT:    return %[[Y]]
func.func @silu(%x: !t) -> !t {
  %s = tuner.sigmoid %x {tuner.stage = 1} : !t
  %y = tuner.mul %s, %x : !t
  return %y : !t
}

// CHECK-LABEL: @sigmoid_of_another_value
// CHECK-NOT:     tuner.silu
func.func @sigmoid_of_another_value(%x: !t, %z: !t) -> !t {
  %s = tuner.sigmoid %z : !t
  %y = tuner.mul %x, %s : !t
  return %y : !t
}

// CHECK-LABEL: @sigmoid_with_another_user
// CHECK-NOT:     tuner.silu
func.func @sigmoid_with_another_user(%x: !t) -> (!t, !t) {
  %s = tuner.sigmoid %x : !t
  %y = tuner.mul %x, %s : !t
  return %y, %s : !t, !t
}

// CHECK-LABEL: @gelu_erf
// CHECK-NEXT:    %[[Y:.+]] = tuner.gelu %arg0 :
// CHECK-NEXT:    return %[[Y]]
func.func @gelu_erf(%x: !t) -> !t {
  %root = tuner.constant dense<1.41421354> : !t
  %one = tuner.constant dense<1.0> : !t
  %half = tuner.constant dense<0.5> : !t
  %0 = tuner.div %x, %root : !t
  %1 = tuner.erf %0 : !t
  %2 = tuner.add %1, %one : !t
  %3 = tuner.mul %x, %2 : !t
  %y = tuner.mul %3, %half : !t
  return %y : !t
}

// CHECK-LABEL: @gelu_with_a_rounded_constant
// CHECK-NOT:     tuner.gelu
func.func @gelu_with_a_rounded_constant(%x: !t) -> !t {
  %root = tuner.constant dense<1.41421> : !t
  %one = tuner.constant dense<1.0> : !t
  %half = tuner.constant dense<0.5> : !t
  %0 = tuner.div %x, %root : !t
  %1 = tuner.erf %0 : !t
  %2 = tuner.add %1, %one : !t
  %3 = tuner.mul %x, %2 : !t
  %y = tuner.mul %3, %half : !t
  return %y : !t
}

// CHECK-LABEL: @gelu_tanh_with_a_power
// CHECK-NEXT:    %[[Y:.+]] = tuner.gelu %arg0 approximate
// CHECK-NEXT:    return %[[Y]]
func.func @gelu_tanh_with_a_power(%x: !t) -> !t {
  %three = tuner.constant dense<3.0> : !t
  %cubic = tuner.constant dense<0.044715> : !t
  %slope = tuner.constant dense<0.797884583> : !t
  %one = tuner.constant dense<1.0> : !t
  %half = tuner.constant dense<0.5> : !t
  %0 = tuner.mul %x, %half : !t
  %1 = tuner.pow %x, %three : !t
  %2 = tuner.mul %1, %cubic : !t
  %3 = tuner.add %x, %2 : !t
  %4 = tuner.mul %3, %slope : !t
  %5 = tuner.tanh %4 : !t
  %6 = tuner.add %5, %one : !t
  %y = tuner.mul %0, %6 : !t
  return %y : !t
}

// CHECK-LABEL: @gelu_tanh_factored
// CHECK-NEXT:    %[[Y:.+]] = tuner.gelu %arg0 approximate
// CHECK-NEXT:    return %[[Y]]
func.func @gelu_tanh_factored(%x: !t) -> !t {
  %cubic = tuner.constant dense<0.044715> : !t
  %slope = tuner.constant dense<0.797884583> : !t
  %one = tuner.constant dense<1.0> : !t
  %half = tuner.constant dense<0.5> : !t
  %0 = tuner.mul %x, %slope : !t
  %1 = tuner.mul %x, %cubic : !t
  %2 = tuner.mul %1, %x : !t
  %3 = tuner.add %2, %one : !t
  %4 = tuner.mul %0, %3 : !t
  %5 = tuner.tanh %4 : !t
  %6 = tuner.add %one, %5 : !t
  %7 = tuner.mul %half, %6 : !t
  %y = tuner.mul %x, %7 : !t
  return %y : !t
}

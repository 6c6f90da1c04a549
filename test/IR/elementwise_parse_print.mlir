// RUN: tuner-opt %s | tuner-opt | FileCheck %s
// RUN: tuner-opt %s --mlir-print-op-generic | tuner-opt | FileCheck %s
// RUN: tuner-opt %s --emit-bytecode | tuner-opt | FileCheck %s

// CHECK-LABEL: func.func @unary(
func.func @unary(%x: tensor<4xf32>) {
  // CHECK: tuner.neg %arg0 : tensor<4xf32>
  %neg = tuner.neg %x : tensor<4xf32>
  // CHECK: tuner.abs %arg0 : tensor<4xf32>
  %abs = tuner.abs %x : tensor<4xf32>
  // CHECK: tuner.relu %arg0 : tensor<4xf32>
  %relu = tuner.relu %x : tensor<4xf32>
  // CHECK: tuner.tanh %arg0 : tensor<4xf32>
  %tanh = tuner.tanh %x : tensor<4xf32>
  // CHECK: tuner.sigmoid %arg0 : tensor<4xf32>
  %sigmoid = tuner.sigmoid %x : tensor<4xf32>
  // CHECK: tuner.exp %arg0 : tensor<4xf32>
  %exp = tuner.exp %x : tensor<4xf32>
  // CHECK: tuner.log %arg0 : tensor<4xf32>
  %log = tuner.log %x : tensor<4xf32>
  // CHECK: tuner.sqrt %arg0 : tensor<4xf32>
  %sqrt = tuner.sqrt %x : tensor<4xf32>
  // CHECK: tuner.erf %arg0 : tensor<4xf32>
  %erf = tuner.erf %x : tensor<4xf32>
  // CHECK: tuner.sin %arg0 : tensor<4xf32>
  %sin = tuner.sin %x : tensor<4xf32>
  // CHECK: tuner.cos %arg0 : tensor<4xf32>
  %cos = tuner.cos %x : tensor<4xf32>
  // CHECK: tuner.floor %arg0 : tensor<4xf32>
  %floor = tuner.floor %x : tensor<4xf32>
  return
}

// CHECK-LABEL: func.func @binary(
func.func @binary(%x: tensor<4xf32>, %y: tensor<4xf32>) {
  // CHECK: tuner.add %arg0, %arg1 : tensor<4xf32>
  %add = tuner.add %x, %y : tensor<4xf32>
  // CHECK: tuner.sub %arg0, %arg1 : tensor<4xf32>
  %sub = tuner.sub %x, %y : tensor<4xf32>
  // CHECK: tuner.mul %arg0, %arg1 : tensor<4xf32>
  %mul = tuner.mul %x, %y : tensor<4xf32>
  // CHECK: tuner.div %arg0, %arg1 : tensor<4xf32>
  %div = tuner.div %x, %y : tensor<4xf32>
  // CHECK: tuner.pow %arg0, %arg1 : tensor<4xf32>
  %pow = tuner.pow %x, %y : tensor<4xf32>
  // CHECK: tuner.max %arg0, %arg1 : tensor<4xf32>
  %max = tuner.max %x, %y : tensor<4xf32>
  // CHECK: tuner.min %arg0, %arg1 : tensor<4xf32>
  %min = tuner.min %x, %y : tensor<4xf32>
  return
}

// CHECK-LABEL: func.func @logical(
func.func @logical(%x: tensor<4xi1>, %y: tensor<4xi1>) {
  // CHECK: tuner.not %arg0 : tensor<4xi1>
  %not = tuner.not %x : tensor<4xi1>
  // CHECK: tuner.and %arg0, %arg1 : tensor<4xi1>
  %and = tuner.and %x, %y : tensor<4xi1>
  // CHECK: tuner.or %arg0, %arg1 : tensor<4xi1>
  %or = tuner.or %x, %y : tensor<4xi1>
  return
}

// CHECK-LABEL: func.func @compare(
func.func @compare(%x: tensor<4xi64>, %y: tensor<4xi64>) {
  // CHECK: tuner.compare eq %arg0, %arg1 : tensor<4xi64>
  %eq = tuner.compare eq %x, %y : tensor<4xi64>
  // CHECK: tuner.compare ne %arg0, %arg1 : tensor<4xi64>
  %ne = tuner.compare ne %x, %y : tensor<4xi64>
  // CHECK: tuner.compare lt %arg0, %arg1 : tensor<4xi64>
  %lt = tuner.compare lt %x, %y : tensor<4xi64>
  // CHECK: tuner.compare le %arg0, %arg1 : tensor<4xi64>
  %le = tuner.compare le %x, %y : tensor<4xi64>
  return
}

// CHECK-LABEL: func.func @select(
func.func @select(%condition: tensor<4xi1>, %x: tensor<4xf32>, %y: tensor<4xf32>) {
  // CHECK: tuner.select %arg0, %arg1, %arg2 : tensor<4xf32>
  %0 = tuner.select %condition, %x, %y : tensor<4xf32>
  return
}

// CHECK-LABEL: func.func @cast(
func.func @cast(%x: tensor<4xf32>) {
  // CHECK: tuner.cast %arg0 : tensor<4xf32> to tensor<4xbf16>
  %0 = tuner.cast %x : tensor<4xf32> to tensor<4xbf16>
  // CHECK: tuner.cast %arg0 : tensor<4xf32> to tensor<4xi1>
  %1 = tuner.cast %x : tensor<4xf32> to tensor<4xi1>
  return
}

// CHECK-LABEL: func.func @uniform(
func.func @uniform(%state: tensor<4xi64>, %counter: tensor<4xi64>) {
  // CHECK: tuner.uniform %arg0, %arg1 : tensor<4xi64> to tensor<4xf32>
  %0 = tuner.uniform %state, %counter : tensor<4xi64> to tensor<4xf32>
  return
}

// CHECK-LABEL: func.func @scalars_empty_tensors_and_other_elements(
func.func @scalars_empty_tensors_and_other_elements(
    %scalar: tensor<f64>, %empty: tensor<0x4xf16>, %integers: tensor<4xi32>) {
  // CHECK: tuner.neg %arg0 : tensor<f64>
  %0 = tuner.neg %scalar : tensor<f64>
  // CHECK: tuner.neg %arg1 : tensor<0x4xf16>
  %1 = tuner.neg %empty : tensor<0x4xf16>
  // CHECK: tuner.neg %arg2 : tensor<4xi32>
  %2 = tuner.neg %integers : tensor<4xi32>
  return
}

// The frozen sample of a policy, which has every key, still means what it did.

// RUN: tuner-opt %s --allow-unregistered-dialect --amp-bf16=policy=%S/Inputs/v1/policy.yaml \
// RUN:   | FileCheck %s
// RUN: tuner-opt %s --allow-unregistered-dialect --amp-fp16=policy=%S/Inputs/v1/policy.yaml \
// RUN:   | FileCheck %s --check-prefix=FP16

!M = tensor<4x4xf32>

// CHECK:      "npu.convert"(%arg0) : (tensor<4x4xf32>) -> tensor<4x4xbf16>
// CHECK-NEXT: "npu.literal"() {data = dense<2.000000e+00> : tensor<4x4xbf16>}
// CHECK-NEXT: "npu.gemm"{{.+}} (tensor<4x4xbf16>, tensor<4x4xbf16>, tensor<4x4xf32>) -> tensor<4x4xbf16>
// CHECK-NEXT: "npu.clip"{{.+}} {bound = 6.000000e+00 : bf16}
// CHECK-NEXT: "npu.hold"{{.+}} -> tensor<4x4xbf16>
// CHECK-NEXT: "npu.exp"{{.+}} -> tensor<4x4xbf16>
// CHECK-NEXT: "npu.normalize"{{.+}} (tensor<4x4xbf16>) -> tensor<4x4xf32>
// CHECK-NEXT: "npu.gemm"{{.+}} (tensor<4x4xf32>, tensor<4x4xf32>, tensor<4x4xf32>)
// FP16:       "npu.exp"{{.+}} -> tensor<4x4xf32>
func.func @f(%x: !M) -> !M {
  %w = "npu.literal"() {data = dense<2.0> : !M} : () -> !M
  %0 = "npu.gemm"(%x, %w, %x) : (!M, !M, !M) -> !M
  %1 = "npu.clip"(%0) {bound = 6.0 : f32} : (!M) -> !M
  %2 = "npu.hold"(%1) : (!M) -> !M
  %3 = "npu.exp"(%2) : (!M) -> !M
  %4 = "npu.normalize"(%3) : (!M) -> !M
  %5 = "npu.gemm"(%4, %x, %x) {exact} : (!M, !M, !M) -> !M
  return %5 : !M
}

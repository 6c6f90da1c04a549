// RUN: tuner-opt %s --amp-bf16=narrow-signatures=layer,marked | FileCheck %s
// RUN: not tuner-opt %s --amp-bf16=narrow-signatures=layers 2>&1 | FileCheck %s --check-prefix=TYPO
// TYPO: no function with a body is named 'layers'; did you mean 'layer'?

!M = tensor<4x4xf32>

// CHECK-LABEL: func.func @layer(%arg0: tensor<4x4xbf16>, %arg1: index) -> tensor<4x4xbf16>
// CHECK-NEXT:    %[[Y:.+]] = tuner.matmul %arg0, %arg0
// CHECK-NEXT:    return %[[Y]]
func.func @layer(%x: !M, %n: index) -> !M {
  %y = tuner.matmul %x, %x : (!M, !M) -> !M
  return %y : !M
}

// CHECK-LABEL: func.func @caller(%arg0: tensor<4x4xf32>, %arg1: index) -> tensor<4x4xf32>
// CHECK-NEXT:    %[[X:.+]] = tuner.cast %arg0
// CHECK-NEXT:    %[[Y:.+]] = call @layer(%[[X]], %arg1)
// CHECK-NEXT:    tuner.cast %[[Y]]
func.func @caller(%x: !M, %n: index) -> !M {
  %y = call @layer(%x, %n) : (!M, index) -> !M
  return %y : !M
}

// CHECK-LABEL: func.func @marked(%arg0: tensor<4x4xf32> {{.+}}, %arg1: tensor<4x4xbf16> {{.+}}) -> (tensor<4x4xf32>
func.func @marked(%w: !M {tuner.parameter = "w"}, %x: !M {tuner.input = "x"}) -> (!M {tuner.loss}) {
  %y = tuner.matmul %x, %w : (!M, !M) -> !M
  return %y : !M
}

// A matmul in a branch captures an outer value, which the other branch passes
// on. 257 is exact in fp16 but rounds to 256 in bf16, and 2049 is exact in
// neither, so the numbers tell which values were rounded.

// DEFINE: %{run} = tuner-opt --convert-elementwise-to-linalg \
// DEFINE:     --one-shot-bufferize=bufferize-function-boundaries \
// DEFINE:     --convert-linalg-to-loops --arith-expand=include-bf16=true --convert-scf-to-cf \
// DEFINE:     --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts \
// DEFINE:   | mlir-runner --entry-point-result=void --shared-libs=%mlir_c_runner_utils

// RUN: tuner-opt %s | %{run} | FileCheck %s -DPRODUCT=6661
// RUN: tuner-opt %s --amp-bf16 | %{run} | FileCheck %s -DPRODUCT=6656
// RUN: tuner-opt %s --amp-bf16=level=O2 | %{run} | FileCheck %s -DPRODUCT=6656
// RUN: tuner-opt %s --amp-fp16 | %{run} | FileCheck %s -DPRODUCT=6658

// CHECK:      {{^}}[[PRODUCT]]{{$}}
// CHECK-NEXT: {{^}}2049{{$}}

!M = tensor<2x2xf32>

func.func @choose(%x: !M, %w: !M, %multiply: i1) -> !M {
  %y = scf.if %multiply -> !M {
    %zeros = arith.constant dense<0.0> : !M
    %product = linalg.matmul ins(%x, %w : !M, !M) outs(%zeros : !M) -> !M
    scf.yield %product : !M
  } else {
    scf.yield %x : !M
  }
  return %y : !M
}

func.func @show(%multiply: i1) {
  %x = arith.constant dense<[[2049.0, 257.0], [0.0, 0.0]]> : !M
  %w = arith.constant dense<[[3.0, 0.0], [2.0, 0.0]]> : !M
  %zero = arith.constant 0 : index
  %y = call @choose(%x, %w, %multiply) : (!M, !M, i1) -> !M
  %first = tensor.extract %y[%zero, %zero] : !M
  vector.print %first : f32
  return
}

func.func @main() {
  %true = arith.constant true
  %false = arith.constant false
  call @show(%true) : (i1) -> ()
  call @show(%false) : (i1) -> ()
  return
}

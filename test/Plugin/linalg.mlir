// Stock mlir-opt gives a linalg model mixed precision, and mlir-runner runs it.

// RUN: mlir-opt %s --load-dialect-plugin=%plugin --load-pass-plugin=%plugin \
// RUN:   --pass-pipeline="builtin.module(amp-bf16)" -o %t
// RUN: FileCheck %s --check-prefix=IR < %t
// RUN: mlir-opt %t --convert-elementwise-to-linalg --one-shot-bufferize=bufferize-function-boundaries \
// RUN:   --convert-linalg-to-loops --arith-expand=include-bf16 --convert-scf-to-cf \
// RUN:   --convert-to-llvm --reconcile-unrealized-casts \
// RUN:   | mlir-runner --entry-point-result=void --shared-libs=%mlir_c_runner_utils | FileCheck %s

// Without the dialect plugin, linalg's ops have no precision interface.
// RUN: mlir-opt %s --load-pass-plugin=%plugin --pass-pipeline="builtin.module(amp-bf16)" 2>&1 \
// RUN:   | FileCheck %s --check-prefix=HALF
// HALF: warning: the ops of 'linalg' stay f32{{.*}}--load-dialect-plugin

!M = tensor<2x2xf32>

// IR-LABEL:   func.func @model(%arg0: tensor<2x2xf32>, %arg1: tensor<2x2xf32>) -> tensor<2x2xf32>
// IR-COUNT-2:   linalg.matmul ins(%{{.+}} : tensor<2x2xbf16>, tensor<2x2xbf16>)
func.func @model(%x: !M, %w: !M) -> !M {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : !M
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : !M) -> !M
  %h = linalg.matmul ins(%x, %w : !M, !M) outs(%zeros : !M) -> !M
  %a = linalg.map ins(%h : !M) outs(%empty : !M) (%in: f32, %out: f32) {
    %relu = arith.maximumf %in, %zero : f32
    linalg.yield %relu : f32
  }
  %y = linalg.matmul ins(%a, %w : !M, !M) outs(%zeros : !M) -> !M
  return %y : !M
}

func.func private @printF32(f32)
func.func private @printNewline()

// With 8 bits, 257 rounds to 256. The first layer makes [259, 255] of it, the
// second sees [260, 255], and its sum stays f32. All in f32 it would be 1028.
// CHECK: 1025
func.func @main() {
  %x = arith.constant dense<[[257.0, 1.0], [0.0, 0.0]]> : !M
  %w = arith.constant dense<[[1.0, 1.0], [3.0, -1.0]]> : !M
  %y = call @model(%x, %w) : (!M, !M) -> !M
  %first = arith.constant 0 : index
  %value = tensor.extract %y[%first, %first] : !M
  call @printF32(%value) : (f32) -> ()
  call @printNewline() : () -> ()
  return
}

// RUN: tuner-translate --export-report %s | FileCheck %s --check-prefix=WIDE
// RUN: tuner-opt %s --amp-bf16 --pipeline-split="stages=2 micro-batches=3" -o %t
// RUN: tuner-translate --export-report %t | FileCheck %s --check-prefix=NARROW
// RUN: tuner-translate --export-summary %t | FileCheck %s --check-prefix=SUMMARY
// RUN: tuner-opt %s --data-parallel=degree=2 --zero-sharding=degree=5 --tensor-parallel=degree=2 \
// RUN:   --pipeline-split=stages=2 -o %t.mesh
// RUN: tuner-translate --export-report %t.mesh | FileCheck %s --check-prefix=MESH
// RUN: tuner-translate --export-summary %t.mesh | FileCheck %s --check-prefix=RANKS
// RUN: not tuner-translate --export-report --lr=1 %t 2>&1 | FileCheck %s --check-prefix=FLAG

tuner.parameter @a : tensor<10x20xf32>
tuner.parameter @b frozen : tensor<20x5xf32>
tuner.program @step(%x: tensor<2x10xf32>) {
  %a = tuner.read @a : tensor<10x20xf32>
  %h = tuner.matmul %x, %a : (tensor<2x10xf32>, tensor<10x20xf32>) -> tensor<2x20xf32>
  %b = tuner.read @b : tensor<20x5xf32>
  %y = tuner.matmul %h, %b : (tensor<2x20xf32>, tensor<20x5xf32>) -> tensor<2x5xf32>
  tuner.minimize %y : tensor<2x5xf32>
}

// The products take 800 and 400 FLOPs, and each has one gradient. Only the
// gradient of @a needs a saved value, which is %x.
// WIDE:      "parameters": 200,
// WIDE-NEXT: "matmul_flops": 2400,
// WIDE-NEXT: "narrow_matmul_flops": 0,
// WIDE-NEXT: "cast_bytes": 0,
// WIDE-NEXT: "saved_bytes": 80

// Casts move 6 bytes for each of the 330 elements of @a, @b, %x and the
// gradient of %y.
// NARROW:      "parameters": 200,
// NARROW-NEXT: "matmul_flops": 7200,
// NARROW-NEXT: "narrow_matmul_flops": 7200,
// NARROW-NEXT: "cast_bytes": 1980,
// NARROW-NEXT: "saved_bytes": 40

// SUMMARY:      stages: 2, micro-batches: 3, trainable parameters: 200
// SUMMARY-NEXT: contractions: 7.20 kFLOP a step, 100% of them in 16 bits
// SUMMARY:      0 200 66.7% 40 B 80 B {{.+}} KiB
// SUMMARY-NEXT: 1   0 33.3%  0 B 80 B {{.+}} KiB
// SUMMARY:      A plan on 2 x generic, 3 micro-batches: predicted {{.+}} us a step.
// SUMMARY:      stage 0 {{O+F+\.+B+F+\.*B+\.+B+O+$}}

// The work is that of two micro-batches on each of ten replicas, whose tensor
// ranks only divide it. A row of the summary has a rank's tenth of @a.
// MESH:      "parameters": 200,
// MESH-NEXT: "matmul_flops": 48000,

// RANKS:      stages: 2, micro-batches: 2, trainable parameters: 200
// RANKS-NEXT: contractions: 48.0 kFLOP a step
// RANKS:      ranks: 40, which on each stage are 2 data x 5 sharding x 2 tensor; a row is one of them
// RANKS:      0 20 66.7%

// FLAG: error: --lr needs --import-onnx

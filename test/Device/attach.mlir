// The module carries the whole description, by name or from a file.
// RUN: tuner-opt %s --attach-device=name=T4 -o %t.mlir
// RUN: FileCheck %s < %t.mlir
// RUN: tuner-device t4 > %t.yaml
// RUN: tuner-opt %s --attach-device=file=%t.yaml | diff %t.mlir -
// CHECK: module attributes {tuner.device = {{{.*}}fp16_ops = ["all"], {{.*}}memory = "16 GB",
// CHECK-SAME: name = "t4", {{.*}}version = "1"}

// A later device replaces an earlier one whole.
// RUN: tuner-opt %s --attach-device=name=h100 --attach-device=name=t4 | diff %t.mlir -

// A later command needs nothing but the IR.
// RUN: tuner-opt %t.mlir --amp-bf16 2>&1 | FileCheck %s --check-prefix=LATER
// LATER: warning: device 't4' has no bf16 for these allowed ops, which stay f32: tuner.matmul

// RUN: not tuner-opt %s --attach-device 2>&1 | FileCheck %s --check-prefix=WHICH
// RUN: not tuner-opt %s --attach-device="name=t4 file=%t.yaml" 2>&1 \
// RUN:   | FileCheck %s --check-prefix=WHICH
// WHICH: error: --attach-device needs either name=NAME or file=FILE

// RUN: not tuner-opt %s --attach-device=name=a10 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: error: 'a10' is none of the built-in devices {{.+}}; did you mean 'a100'?

// RUN: sed 's/"16 GB"/16/' %t.mlir | not tuner-opt --amp-fp16 2>&1 \
// RUN:   | FileCheck %s --check-prefix=EDITED
// EDITED: error: the device's 'memory' must be a string or a list of strings

func.func @f(%x: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %y = tuner.matmul %x, %x : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  return %y : tensor<4x4xf32>
}

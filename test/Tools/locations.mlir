// Locations name the nodes of a model, so they outlast a trip through bytecode,
// and then through text.

// RUN: tuner-opt %s --emit-bytecode -o %t
// RUN: tuner-opt %t | FileCheck %s
// RUN: tuner-opt %t | tuner-opt | FileCheck %s
// CHECK: tuner.relu {{.+}} loc(#[[LOC:.+]])
// CHECK: #[[LOC]] = loc("node"(

// RUN: tuner-opt %t --mlir-print-debuginfo=false \
// RUN:   | FileCheck %s --check-prefix=BARE --implicit-check-not='loc('
// BARE: tuner.relu

func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = tuner.relu %x : tensor<4xf32> loc("node"("layers.0"))
  return %y : tensor<4xf32>
}

// RUN: tuner-opt %s --recompute | FileCheck %s --implicit-check-not="<recompute>"

// Numbered modules are the blocks, though the four products alone would make four.
// CHECK:      tuner.matmul
// CHECK-NEXT: %[[BETWEEN:.+]] = tuner.matmul
// CHECK:      %[[IN:.+]] = tuner.barrier %[[BETWEEN]] {{.+}}<recompute>
// CHECK-NEXT: tuner.matmul %[[IN]], {{.+}}<recompute>
// CHECK:      %[[IN:.+]] = tuner.barrier %x {{.+}}<recompute>
// CHECK-NEXT: tuner.matmul %[[IN]], {{.+}}<recompute>
!M = tensor<4x4xf32>
tuner.parameter @w : !M
tuner.program @step(%x: !M) {
  %w = tuner.read @w : !M
  %0 = tuner.matmul %x, %w : (!M, !M) -> !M loc("a"("layers.0.up"))
  %1 = tuner.matmul %0, %w : (!M, !M) -> !M loc("b"("layers.0.down"))
  %2 = tuner.matmul %1, %w : (!M, !M) -> !M loc("c"("layers.1.up"))
  %3 = tuner.matmul %2, %w : (!M, !M) -> !M loc("d"("layers.1.down"))
  tuner.minimize %3 : !M
}

// DEFINE: %{check} = FileCheck %s --implicit-check-not="<recompute>"
// RUN: tuner-opt %s --recompute -o %t
// RUN: %{check} < %t
// RUN: tuner-opt %s --autodiff --recompute | diff %t -

// The barriers keep the copies from being merged with their originals.
// RUN: tuner-opt %t --cse --canonicalize | %{check}

!M = tensor<4x4xf32>
tuner.parameter @a : !M
tuner.parameter @b : !M
tuner.parameter @c : !M
tuner.program @step(%x: !M) {
  %a = tuner.read @a : !M
  %b = tuner.read @b : !M
  %c = tuner.read @c : !M
  %0 = tuner.matmul %x, %a : (!M, !M) -> !M loc("first"("net.in.dense"))
  %1 = tuner.gelu %0 : !M loc("first_act"("net.in"))
  %2 = tuner.matmul %1, %b : (!M, !M) -> !M loc("second"("net.mid.dense"))
  %3 = tuner.gelu %2 : !M loc("second_act"("net.mid"))
  %4 = tuner.matmul %3, %c : (!M, !M) -> !M loc("third"("net.out.dense"))
  %5 = tuner.gelu %4 : !M loc("third_act"("net.out"))
  tuner.minimize %5 : !M
}

// Three equal layers are three blocks. Each product is repeated from its block's input, just before
// backward needs it, and has the origin of the one that it repeats.
// CHECK:      %[[H1:.+]] = tuner.gelu
// CHECK:      %[[H2:.+]] = tuner.gelu
// CHECK-NEXT: tuner.matmul %[[H2]], %[[C:.+]] {[[ORIGIN:tuner.origin = [0-9]+ : i64]]}
// CHECK:      %[[IN:.+]] = tuner.barrier %[[H2]] {tuner.role = #tuner.role<recompute>}
// CHECK-NEXT: %[[AGAIN:.+]] = tuner.matmul %[[IN]], %[[C]] {[[ORIGIN]], tuner.role = #tuner.role<recompute>}
// CHECK-NEXT: tuner.gelu_grad %{{.+}}, %[[AGAIN]]
// CHECK:      tuner.gradient @c
// CHECK-NEXT: %[[IN:.+]] = tuner.barrier %[[H1]] {{.+}}<recompute>
// CHECK-NEXT: %[[AGAIN:.+]] = tuner.matmul %[[IN]], {{.+}}<recompute>
// CHECK-NEXT: tuner.gelu_grad %{{.+}}, %[[AGAIN]]
// CHECK:      tuner.gradient @b
// CHECK-NEXT: %[[IN:.+]] = tuner.barrier %x {{.+}}<recompute>
// CHECK-NEXT: %[[AGAIN:.+]] = tuner.matmul %[[IN]], {{.+}}<recompute>
// CHECK-NEXT: tuner.gelu_grad %{{.+}}, %[[AGAIN]]

// The plan then saves only the inputs of the blocks.
// RUN: tuner-opt %t --pipeline-split | FileCheck %s --check-prefix=PLAN
// PLAN-LABEL: tuner.subprogram @stage0.forward
// PLAN:         %[[H1:.+]] = tuner.gelu
// PLAN:         %[[H2:.+]] = tuner.gelu
// PLAN:         %[[LOSS:.+]] = tuner.reduce_sum
// PLAN-NEXT:    tuner.return %[[H2]], %[[H1]], %[[LOSS]] :

// A checkpoint names a node or a module, or is a glob. What follows the last is not repeated.
// RUN: tuner-opt %s --recompute=checkpoints=second_act | %{check} --check-prefix=NAMED
// RUN: tuner-opt %s --recompute=checkpoints=net.mid | %{check} --check-prefix=NAMED
// RUN: tuner-opt %s --recompute="checkpoints=s*_act" | %{check} --check-prefix=NAMED
// NAMED:      tuner.gradient @c
// NAMED-NEXT: %[[IN:.+]] = tuner.barrier %x {{.+}}<recompute>
// NAMED-NEXT: %[[FIRST:.+]] = tuner.matmul %[[IN]], {{.+}}<recompute>
// NAMED-NEXT: %[[H1:.+]] = tuner.gelu %[[FIRST]] {{.+}}<recompute>
// NAMED-NEXT: %[[SECOND:.+]] = tuner.matmul %[[H1]], {{.+}}<recompute>
// NAMED-NEXT: tuner.gelu_grad %{{.+}}, %[[SECOND]]
// NAMED:      tuner.gelu_grad %{{.+}}, %[[FIRST]]

// A copy has the element types of its original.
// RUN: tuner-opt %s --amp-bf16 --recompute | FileCheck %s --check-prefix=BF16
// BF16: tuner.matmul {{.+}} {[[FIRST:tuner.origin = [0-9]+]] : i64} : [[FIRST_TYPE:.+bf16.+]]
// BF16: tuner.matmul {{.+}} {[[SECOND:tuner.origin = [0-9]+]] : i64} : [[SECOND_TYPE:.+bf16.+]]
// BF16: tuner.matmul {{.+}} {[[THIRD:tuner.origin = [0-9]+]] : i64} : [[THIRD_TYPE:.+bf16.+]]
// BF16: tuner.matmul {{.+}} {[[THIRD]] : {{.+}}<recompute>} : [[THIRD_TYPE]]
// BF16: tuner.matmul {{.+}} {[[SECOND]] : {{.+}}<recompute>} : [[SECOND_TYPE]]
// BF16: tuner.matmul {{.+}} {[[FIRST]] : {{.+}}<recompute>} : [[FIRST_TYPE]]

// A limit waits for the plan. One that is met repeats nothing. The arena has 1280 bytes, so one
// byte less repeats the earliest product, and two stages fit as they are.
// RUN: tuner-opt %s --recompute=memory-limit=1KiB | FileCheck %s --check-prefix=DECLARED
// DECLARED: with [#tuner.recompute<memory_limit = 1024>]
// DEFINE: %{fit} = tuner-opt %s --remarks-filter=recompute --recompute=memory-limit
// RUN: %{fit}=1GiB --pipeline-split 2>&1 | %{check} --check-prefix=FITS --implicit-check-not=warning
// FITS: remark: [Analysis] peak | Category:recompute | bytes=1280, stage=0
// RUN: %{fit}=1279B --pipeline-split | FileCheck %s --check-prefix=TIGHT
// TIGHT:      tuner.subprogram @stage0.backward
// TIGHT:        %[[IN:.+]] = tuner.barrier
// TIGHT-NEXT:   tuner.matmul %[[IN]],
// TIGHT-NOT:    tuner.barrier
// RUN: %{fit}=1279B --pipeline-split="stages=2 micro-batches=1" | not grep barrier

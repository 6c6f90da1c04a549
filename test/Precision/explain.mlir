// Nothing is said unless it is asked for, and asking changes no IR.
// RUN: tuner-opt %s --amp-fp16 -o %t.mlir 2>&1 | count 0
// RUN: tuner-opt %s --amp-fp16=explain 2>%t.table | diff %t.mlir -
// RUN: FileCheck %s --check-prefix=TABLE --match-full-lines < %t.table

// Layers share a row. Three casts each read 64 bytes and write 32, and backward
// keeps `%x`, `%a` and `%b` in fp16, and `%c` and `%y` in f32.
// TABLE:       source       precision    reason                       ops
// TABLE-NEXT:  layers.*.up  fp16 -> fp16 white list                   2 matmul
// TABLE-NEXT:  head         fp16 -> f32  white list                   matmul
// TABLE-NEXT:  logarithm    f32          black list                   log
// TABLE-NEXT:  line [[#]], column [[#]] f32 an operand is f32         tanh
// TABLE-EMPTY:
// TABLE-NEXT:  3 of 5 ops read fp16, 3 of 3 contractions among them; 3 casts move 288 bytes; about 224 bytes are saved for backward

// RUN: tuner-opt %s --amp-fp16="explain deny=tanh deny-names=v allow=log" 2>&1 >/dev/null \
// RUN:   | FileCheck %s --check-prefix=CUSTOM
// CUSTOM: head      f32 -> {{.+}} deny-names= matmul
// CUSTOM: logarithm fp16          allow=      log
// CUSTOM: line {{.+}} f32         deny=       tanh

// RUN: tuner-opt %s --amp-fp16 --remarks-filter=amp 2>&1 >/dev/null \
// RUN:   | FileCheck %s --check-prefix=REMARK
// REMARK: up_0 (layers.0.up): remark: [Passed] precision | Category:amp | Function=step
// REMARK-SAME: Reason="white list", op=tuner.matmul, precision="fp16 -> fp16", source=up_0
// REMARK: logarithm: remark: [Missed] {{.+}} Reason="black list", op=tuner.log, precision=f32
// REMARK: remark: [Analysis] totals {{.+}} Remark="3 of 5 ops read fp16

// RUN: tuner-opt %s --amp-fp16 --remarks-filter=amp --remark-format=yaml \
// RUN:   --remarks-output-file=%t.yaml -o /dev/null
// RUN: FileCheck %s --check-prefix=YAML < %t.yaml
// YAML-COUNT-3: --- !Passed
// YAML:         --- !Missed
// YAML-NEXT:    Pass: amp
// YAML:         - source: logarithm
// YAML-NEXT:    - op: tuner.log
// YAML-NEXT:    - precision: f32
// YAML-NEXT:    - Reason: black list
// YAML:         --- !Analysis
// YAML:         Name: totals

!M = tensor<4x4xf32>
tuner.parameter @w : !M
tuner.parameter @v : !M
tuner.program @step(%x: !M) {
  %w = tuner.read @w : !M
  %v = tuner.read @v : !M
  %a = tuner.matmul %x, %w : (!M, !M) -> !M loc("up_0"("layers.0.up"))
  %b = tuner.matmul %a, %w : (!M, !M) -> !M loc("up_11"("layers.11.up"))
  %c = tuner.matmul %b, %v : (!M, !M) -> !M loc("head")
  %l = tuner.log %c : !M loc("logarithm")
  %y = tuner.tanh %l : !M
  tuner.minimize %y : !M
}

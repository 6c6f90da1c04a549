// DEFINE: %{check} = FileCheck %s -D$MATMUL=bf16

// RUN: tuner-opt %s --amp-bf16 | %{check} -D$ADD=bf16 -D$LOG=f32 -D$GATHER=f32

// An op answers to our name, its full name, and Paddle's old and new names.
// RUN: tuner-opt %s --amp-bf16=deny=add -o %t
// RUN: %{check} -D$ADD=f32 -D$LOG=f32 -D$GATHER=f32 < %t
// RUN: tuner-opt %s --amp-bf16=deny=tuner.add | diff %t -
// RUN: tuner-opt %s --amp-bf16=deny=elementwise_add | diff %t -
// RUN: tuner-opt %s --amp-bf16=deny=pd_op.add | diff %t -
// RUN: tuner-opt %s --amp-bf16=deny=Elementwise_Add | diff %t -

// Another dialect's op of the same name is another op.
// RUN: tuner-opt %s --amp-bf16=deny=linalg.matmul | %{check} -D$ADD=bf16 -D$LOG=f32 -D$GATHER=f32

// deny= holds at O2, and for a white op.
// RUN: tuner-opt %s --amp-bf16="level=O2 deny=add" | %{check} -D$ADD=f32 -D$LOG=bf16 -D$GATHER=f32
// RUN: tuner-opt %s --amp-bf16=deny=matmul_v2 \
// RUN:   | FileCheck %s -D$MATMUL=f32 -D$ADD=f32 -D$LOG=f32 -D$GATHER=f32

// allow= holds for black and extra-black ops, and at OD.
// RUN: tuner-opt %s --amp-bf16=allow=log,lookup_table_v2 \
// RUN:   | %{check} -D$ADD=bf16 -D$LOG=bf16 -D$GATHER=bf16
// RUN: tuner-opt %s --amp-bf16="level=OD allow=log" | %{check} -D$ADD=f32 -D$LOG=bf16 -D$GATHER=f32

// RUN: not tuner-opt %s --amp-bf16="allow=add deny=add" 2>&1 | FileCheck %s --check-prefix=BOTH
// RUN: not tuner-opt %s --amp-fp16="allow=log,elementwise_add deny=tuner.add" 2>&1 \
// RUN:   | FileCheck %s --check-prefix=BOTH
// BOTH: error: 'add' is in both allow= and deny=

// RUN: not tuner-opt %s --amp-bf16=allow=sofmax 2>&1 | FileCheck %s --check-prefix=OURS
// OURS: error: 'sofmax' matches no op; did you mean 'softmax'?
// RUN: not tuner-opt %s --amp-bf16=deny=elementwise_ad 2>&1 | FileCheck %s --check-prefix=PADDLE
// PADDLE: error: 'elementwise_ad' matches no op; did you mean 'elementwise_add'?
// RUN: not tuner-opt %s --amp-bf16=deny=tuner.matmull 2>&1 | FileCheck %s --check-prefix=FULL
// FULL: error: 'tuner.matmull' matches no op; did you mean 'tuner.matmul'?

!M = tensor<4x4xf32>

// CHECK-LABEL: func.func @add(
// CHECK:         tuner.matmul {{.+}} : (tensor<4x4x[[$MATMUL]]>,
// CHECK:         tuner.add {{.+}} : tensor<4x4x[[$ADD]]>
func.func @add(%x: !M, %w: !M) -> !M {
  %h = tuner.matmul %x, %w : (!M, !M) -> !M
  %a = tuner.add %h, %h : !M
  %y = tuner.matmul %a, %w : (!M, !M) -> !M
  return %y : !M
}

// CHECK-LABEL: func.func @log(
// CHECK:         tuner.log {{.+}} : tensor<4x4x[[$LOG]]>
func.func @log(%x: !M, %w: !M) -> !M {
  %h = tuner.matmul %x, %w : (!M, !M) -> !M
  %a = tuner.log %h : !M
  %y = tuner.matmul %a, %w : (!M, !M) -> !M
  return %y : !M
}

// CHECK-LABEL: func.func @gather(
// CHECK:         tuner.gather {{.+}} : (tensor<4x4x[[$GATHER]]>,
func.func @gather(%table: !M, %ids: tensor<4xi64>) -> !M {
  %y = tuner.gather %table, %ids axis = 0 : (!M, tensor<4xi64>) -> !M
  return %y : !M
}

func.func @loads_linalg(%x: !M) -> !M {
  %y = linalg.copy ins(%x : !M) outs(%x : !M) -> !M
  return %y : !M
}

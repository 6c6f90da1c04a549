// Each op stands between two contractions, where being narrow costs least, so
// only its list can keep it in f32.

// RUN: tuner-opt %s --amp-bf16=level=OD | FileCheck %s -D$T=bf16 \
// RUN:   -D$GRAY=f32 -D$BLACK=f32 -D$RANGE=f32 -D$NORM=f32 -D$POOL=f32
// RUN: tuner-opt %s --amp-bf16=level=O1 | FileCheck %s -D$T=bf16 \
// RUN:   -D$GRAY=bf16 -D$BLACK=f32 -D$RANGE=bf16 -D$NORM=bf16 -D$POOL=f32
// RUN: tuner-opt %s --amp-bf16=level=O2 | FileCheck %s -D$T=bf16 \
// RUN:   -D$GRAY=bf16 -D$BLACK=bf16 -D$RANGE=bf16 -D$NORM=bf16 -D$POOL=bf16
// RUN: tuner-opt %s --amp-fp16=level=OD | FileCheck %s -D$T=f16 \
// RUN:   -D$GRAY=f32 -D$BLACK=f32 -D$RANGE=f32 -D$NORM=f32 -D$POOL=f16
// RUN: tuner-opt %s --amp-fp16=level=O1 | FileCheck %s -D$T=f16 \
// RUN:   -D$GRAY=f16 -D$BLACK=f32 -D$RANGE=f32 -D$NORM=f16 -D$POOL=f16
// RUN: tuner-opt %s --amp-fp16=level=O2 | FileCheck %s -D$T=f16 \
// RUN:   -D$GRAY=f16 -D$BLACK=f16 -D$RANGE=f16 -D$NORM=f16 -D$POOL=f16

// O1 is the default, and letter case does not matter.
// RUN: tuner-opt %s --amp-bf16=level=O1 -o %t.o1
// RUN: tuner-opt %s --amp-bf16 | diff %t.o1 -
// RUN: tuner-opt %s --amp-bf16=level=o1 | diff %t.o1 -
// RUN: tuner-opt %s --amp-bf16=level=OD -o %t.od
// RUN: tuner-opt %s --amp-bf16=level=oD | diff %t.od -
// RUN: tuner-opt %s --amp-bf16=level=O2 -o %t.o2
// RUN: tuner-opt %s --amp-bf16=level=o2 | diff %t.o2 -

// RUN: not tuner-opt %s --amp-bf16=level=O3 2>&1 | FileCheck %s --check-prefix=ERROR
// ERROR: error: level must be OD, O1 or O2, got 'O3'

!M = tensor<4x4xf32>

// CHECK-LABEL: func.func @white(
// CHECK:         tuner.matmul {{.+}} : (tensor<4x4x[[$T]]>, tensor<4x4x[[$T]]>)
func.func @white(%x: !M, %w: !M) -> !M {
  %y = tuner.matmul %x, %w : (!M, !M) -> !M
  return %y : !M
}

// CHECK-LABEL: func.func @white_for_fp16_alone(
// CHECK:         tuner.max_pool {{.+}} : (tensor<1x1x4x[[$POOL]]>)
func.func @white_for_fp16_alone(%x: tensor<1x1x4xf32>) -> tensor<1x1x4xf32> {
  %p = tuner.max_pool %x size = [1] strides = [1] dilations = [1] pads = [0], [0]
      : (tensor<1x1x4xf32>) -> tensor<1x1x4xf32>
  %y = tuner.convolution %p, %p strides = [1] dilations = [1] pads = [0], [3]
      : (tensor<1x1x4xf32>, tensor<1x1x4xf32>) -> tensor<1x1x4xf32>
  return %y : tensor<1x1x4xf32>
}

// CHECK-LABEL: func.func @gray(
// CHECK:         tuner.gelu %{{.+}} : tensor<4x4x[[$GRAY]]>
func.func @gray(%x: !M, %w: !M) -> !M {
  %h = tuner.matmul %x, %w : (!M, !M) -> !M
  %a = tuner.gelu %h : !M
  %y = tuner.matmul %a, %w : (!M, !M) -> !M
  return %y : !M
}

// CHECK-LABEL: func.func @black(
// CHECK:         tuner.log %{{.+}} : tensor<4x4x[[$BLACK]]>
func.func @black(%x: !M, %w: !M) -> !M {
  %h = tuner.matmul %x, %w : (!M, !M) -> !M
  %a = tuner.log %h : !M
  %y = tuner.matmul %a, %w : (!M, !M) -> !M
  return %y : !M
}

// CHECK-LABEL: func.func @black_for_fp16_alone(
// CHECK:         tuner.sqrt %{{.+}} : tensor<4x4x[[$RANGE]]>
func.func @black_for_fp16_alone(%x: !M, %w: !M) -> !M {
  %h = tuner.matmul %x, %w : (!M, !M) -> !M
  %a = tuner.sqrt %h : !M
  %y = tuner.matmul %a, %w : (!M, !M) -> !M
  return %y : !M
}

// It needs no cast for either type of operand, and only O2 then prefers the narrow one.
// CHECK-LABEL: func.func @black_but_f32_inside(
// CHECK:         tuner.softmax {{.+}} : tensor<4x4x[[$BLACK]]> to tensor<4x4x[[$NORM]]>
func.func @black_but_f32_inside(%x: !M, %w: !M) -> !M {
  %h = tuner.matmul %x, %w : (!M, !M) -> !M
  %a = tuner.softmax %h axis = 1 : !M to !M
  %y = tuner.matmul %a, %w : (!M, !M) -> !M
  return %y : !M
}

// CHECK-LABEL: func.func @extra_black(
// CHECK:         tuner.gather {{.+}} : (tensor<4x4xf32>, tensor<4xi64>)
func.func @extra_black(%x: !M, %w: !M, %ids: tensor<4xi64>) -> !M {
  %h = tuner.matmul %x, %w : (!M, !M) -> !M
  %a = tuner.gather %h, %ids axis = 0 : (!M, tensor<4xi64>) -> !M
  %y = tuner.matmul %a, %w : (!M, !M) -> !M
  return %y : !M
}

// RUN: tuner-opt %s --raise-composites | FileCheck %s

// These masks are too large to be computed.
!x = tensor<1x65536x1x4xf32>
!lse = tensor<1x1x65536xf32>
!line = tensor<65536xi64>
!grid = tensor<1x1x65536x65536xi64>
!mask = tensor<1x1x65536x65536xi1>
!bias = tensor<1x1x65536x65536xf32>
!padding = tensor<1x1x1x65536xi1>

// CHECK-LABEL: @causal_and_padding
// CHECK-NEXT:    tuner.attention %arg0, %arg0, %arg0 mask %arg1 scale = 1.0{{0*}}e+00 causal
// CHECK-NEXT:    return
func.func @causal_and_padding(%x: !x, %padding: !padding) -> !x {
  %iota = tuner.iota : !line
  %s = tuner.broadcast %iota dims = [2] : !line to !grid
  %t = tuner.broadcast %iota dims = [3] : !line to !grid
  %0 = tuner.compare le %t, %s : !grid
  %1 = tuner.broadcast %padding dims = [0, 1, 2, 3] : !padding to !mask
  %mask = tuner.and %0, %1 : !mask
  %y, %lse = tuner.attention %x, %x, %x mask %mask scale = 1.0 : (!x, !x, !x, !mask) -> (!x, !lse)
  return %y : !x
}

// CHECK-LABEL: @window_as_long_as_the_sequence
// CHECK-NEXT:    tuner.attention %arg0, %arg0, %arg0 scale = 1.0{{0*}}e+00 causal
// CHECK-NEXT:    return
func.func @window_as_long_as_the_sequence(%x: !x) -> !x {
  %iota = tuner.iota : !line
  %window = tuner.constant dense<65536> : !line
  %before = tuner.sub %iota, %window : !line
  %s = tuner.broadcast %iota dims = [2] : !line to !grid
  %t = tuner.broadcast %iota dims = [3] : !line to !grid
  %b = tuner.broadcast %before dims = [2] : !line to !grid
  %future = tuner.compare lt %s, %t : !grid
  %stale = tuner.compare le %t, %b : !grid
  %hidden = tuner.or %future, %stale : !mask
  %mask = tuner.not %hidden : !mask
  %y, %lse = tuner.attention %x, %x, %x mask %mask scale = 1.0 : (!x, !x, !x, !mask) -> (!x, !lse)
  return %y : !x
}

// CHECK-LABEL: @without_the_diagonal
// CHECK:         tuner.attention {{.+}} mask %{{.+}} scale = 1.0{{0*}}e+00 :
func.func @without_the_diagonal(%x: !x) -> !x {
  %iota = tuner.iota : !line
  %s = tuner.broadcast %iota dims = [2] : !line to !grid
  %t = tuner.broadcast %iota dims = [3] : !line to !grid
  %mask = tuner.compare lt %t, %s : !grid
  %y, %lse = tuner.attention %x, %x, %x mask %mask scale = 1.0 : (!x, !x, !x, !mask) -> (!x, !lse)
  return %y : !x
}

// CHECK-LABEL: @finite_penalty
// CHECK-NEXT:    tuner.attention %arg0, %arg0, %arg0 scale = 1.0{{0*}}e+00 causal
// CHECK-NEXT:    return
func.func @finite_penalty(%x: !x) -> !x {
  %zero = tuner.constant dense<0.0> : !bias
  %lowest = tuner.constant dense<-3.40282347E+38> : !bias
  %iota = tuner.iota : !line
  %s = tuner.broadcast %iota dims = [2] : !line to !grid
  %t = tuner.broadcast %iota dims = [3] : !line to !grid
  %future = tuner.compare lt %s, %t : !grid
  %bias = tuner.select %future, %lowest, %zero : !bias
  %y, %lse = tuner.attention %x, %x, %x bias %bias scale = 1.0 : (!x, !x, !x, !bias) -> (!x, !lse)
  return %y : !x
}

// A query whose past is all padding sees the future.
// CHECK-LABEL: @finite_penalty_and_padding
// CHECK:         tuner.attention {{.+}} bias %{{.+}} mask %arg1 scale = 1.0{{0*}}e+00 :
func.func @finite_penalty_and_padding(%x: !x, %padding: !padding) -> !x {
  %zero = tuner.constant dense<0.0> : !bias
  %lowest = tuner.constant dense<-3.40282347E+38> : !bias
  %iota = tuner.iota : !line
  %s = tuner.broadcast %iota dims = [2] : !line to !grid
  %t = tuner.broadcast %iota dims = [3] : !line to !grid
  %future = tuner.compare lt %s, %t : !grid
  %bias = tuner.select %future, %lowest, %zero : !bias
  %y, %lse = tuner.attention %x, %x, %x bias %bias mask %padding scale = 1.0 : (!x, !x, !x, !bias, !padding) -> (!x, !lse)
  return %y : !x
}

!pair = tensor<1x2x1x4xf32>
!pair_lse = tensor<1x1x2xf32>
!table = tensor<1x1x2x2xf32>

// CHECK-LABEL: @constant_triangle
// CHECK-NEXT:    tuner.attention %arg0, %arg0, %arg0 scale = 1.0{{0*}}e+00 causal
func.func @constant_triangle(%x: !pair) -> !pair {
  %bias = tuner.constant dense<[[[[0.0, 0xFF800000], [0.0, 0.0]]]]> : !table
  %y, %lse = tuner.attention %x, %x, %x bias %bias scale = 1.0 : (!pair, !pair, !pair, !table) -> (!pair, !pair_lse)
  return %y : !pair
}

// CHECK-LABEL: @mild_penalty
// CHECK:         tuner.attention {{.+}} bias %{{.+}} scale = 1.0{{0*}}e+00 :
func.func @mild_penalty(%x: !pair) -> !pair {
  %bias = tuner.constant dense<[[[[0.0, -4.0], [0.0, 0.0]]]]> : !table
  %y, %lse = tuner.attention %x, %x, %x bias %bias scale = 1.0 : (!pair, !pair, !pair, !table) -> (!pair, !pair_lse)
  return %y : !pair
}

// CHECK-LABEL: @first_row_for_all_queries
// CHECK:         tuner.attention {{.+}} mask %{{.+}} scale = 1.0{{0*}}e+00 :
func.func @first_row_for_all_queries(%x: !pair) -> !pair {
  %mask = tuner.constant dense<[[[[true, false]]]]> : tensor<1x1x1x2xi1>
  %y, %lse = tuner.attention %x, %x, %x mask %mask scale = 1.0 : (!pair, !pair, !pair, tensor<1x1x1x2xi1>) -> (!pair, !pair_lse)
  return %y : !pair
}

# Mixed precision for StableHLO and CHLO. The types follow the StableHLO
# specification. An op that is not here keeps its types.
version: 1
dialect: stablehlo
cast: convert

rules:
  - ops: constant
    constant: value

  # The specification allows `-> any`, which is more accurate, but XLA's CPU back end
  # (jaxlib 0.10) cannot run every such product. An op that asks for a precision gets it.
  - ops: [dot, dot_general, convolution]
    does: contracts
    types: (T, T) -> T
    unless: [algorithm, precision_config=HIGH]

  - ops: [abs, broadcast, broadcast_in_dim, concatenate, dynamic_broadcast_in_dim,
          dynamic_pad, dynamic_reshape, dynamic_slice, dynamic_update_slice, negate, pad,
          real_dynamic_slice, reshape, reverse, select, slice, transpose]
    does: moves

  - ops: gather
    does: moves
    list: extra-black

  - ops: [add, subtract]
    does: adds

  - ops: multiply
    does: multiplies

  - ops: [clamp, maximum, minimum]
    does: clamps

  - ops: compare
    types: (T, T) -> _

  - ops: [logistic, sign, tanh, chlo.erf, chlo.erfc]

  # Softmax and the norms are spelled out in these.
  - ops: divide
    does: divides
    list: black

  - ops: [exponential, exponential_minus_one, power, chlo.square]
    does: raises
    list: black

  - ops: [cbrt, log, log_plus_one, rsqrt, sqrt]
    list: black

  - ops: [ceil, cosine, floor, remainder, round_nearest_afz, round_nearest_even, sine, tan]
    does: oscillates
    list: black

  - ops: iota
    does: counts

  - ops: [reduce, reduce_window]
    regions: combiner

  - ops: [case, if]
    regions: branches

  - ops: while
    regions: loop

  - ops: optimization_barrier
    does: forwards

version: 1
dialect: npu
cast: convert
rules:
  - ops: literal
    constant: data
  - ops: [gemm]
    does: contracts
    types: (T, T, _) -> T
    unless: [exact]
  - ops: clip
    does: clamps
    attributes: [bound]
  - ops: normalize
    types: (any) -> any
    list: black
  - ops: exp
    does: raises
    list: gray
    fp16_list: extra-black
  - ops: hold
    does: forwards
  - ops: fold
    regions: combiner

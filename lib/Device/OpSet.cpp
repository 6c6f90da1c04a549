#include "tuner/Device/OpSet.h"

#include "Support/Names.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"

using namespace tuner;

namespace {
/// Paddle's ops, by their old and their new names, and the ops that do their
/// work here. Both are separated by spaces.
struct Counterparts {
  StringLiteral paddle, ours;
};
} // namespace

// clang-format off
constexpr auto kCounterparts = std::to_array<Counterparts>({
    {"matmul matmul_v2 mul bmm addmm einsum linear fused_gemm_epilogue", "matmul batch_matmul"},
    {"conv2d conv3d depthwise_conv2d", "convolution"},
    {"flash_attn fused_attention scaled_dot_product_attention", "attention"},
    {"pool2d pool3d max_pool2d_with_index", "max_pool"},
    {"elementwise_add add add_n sum", "add"},
    {"elementwise_sub subtract", "sub"},
    {"elementwise_mul multiply square", "mul"},
    {"elementwise_div elementwise_floordiv divide reciprocal", "div"},
    {"elementwise_pow pow", "pow"},
    {"elementwise_max maximum", "max"},
    {"elementwise_min minimum", "min"},
    {"scale", "mul neg"},
    {"clip", "max min"},
    {"where tril_triu", "select"},
    {"equal not_equal less_than less_equal greater_than greater_equal", "compare"},
    {"exp expm1", "exp"},
    {"log log2 log10 log1p", "log"},
    {"sqrt rsqrt", "sqrt"},
    {"silu swish swiglu", "silu"},
    {"reduce_sum reduce_mean mean", "reduce_sum"},
    {"reduce_max max", "reduce_max"},
    {"softmax softmin log_softmax", "softmax"},
    {"cross_entropy cross_entropy2 cross_entropy_with_softmax nll_loss "
     "softmax_with_cross_entropy c_softmax_with_cross_entropy", "cross_entropy"},
    {"batch_norm sync_batch_norm", "batch_norm frozen_norm"},
    {"lookup_table lookup_table_v2 embedding gather gather_nd", "gather"},
    {"scatter scatter_nd_add", "scatter_add"},
    {"reshape reshape2 flatten2 squeeze2 unsqueeze2", "reshape"},
    {"transpose transpose2", "transpose"},
    {"expand expand_v2 tile", "broadcast"},
    {"slice split unstack", "slice"},
    {"concat stack", "concat"},
    {"abs", "abs"}, {"cast", "cast"}, {"cos", "cos"}, {"cumsum", "cumsum"},
    {"dropout", "dropout"}, {"erf", "erf"}, {"floor", "floor"}, {"gelu", "gelu"},
    {"layer_norm", "layer_norm"}, {"relu", "relu"}, {"rms_norm", "rms_norm"},
    {"sigmoid", "sigmoid"}, {"sin", "sin"}, {"tanh", "tanh"},
});
// clang-format on

/// Our ops' names, which hold even if no dialect that has them is loaded.
static std::vector<std::string> listOwnNames() {
  std::vector<std::string> names;
  for (const Counterparts &entry : kCounterparts)
    for (StringRef name : llvm::split(entry.ours, ' '))
      names.emplace_back(name);
  return names;
}

LogicalResult OpSet::add(StringRef name, Location loc) {
  std::string lower = name.trim().lower();
  std::vector<std::string> known = listOwnNames();
  if (llvm::is_contained(known, lower)) {
    names.insert(lower);
    return success();
  }

  StringRef bare = lower;
  if (!bare.consume_front("paddle."))
    bare.consume_front("pd_op.");
  for (const Counterparts &entry : kCounterparts) {
    for (StringRef paddle : llvm::split(entry.paddle, ' ')) {
      known.emplace_back(paddle);
      if (paddle != bare)
        continue;
      for (StringRef ours : llvm::split(entry.ours, ' '))
        names.emplace(ours);
      return success();
    }
  }

  for (RegisteredOperationName op :
       loc.getContext()->getRegisteredOperations()) {
    StringRef spelling =
        name.contains('.') ? op.getStringRef() : op.stripDialect();
    if (spelling.equals_insensitive(lower)) {
      names.emplace(spelling);
      return success();
    }
    known.emplace_back(spelling);
  }
  return emitError(loc) << "'" << name << "' matches no op"
                        << suggest(name, known);
}

bool OpSet::contains(OperationName op) const {
  return names.contains(op.getStringRef()) || names.contains(op.stripDialect());
}

std::optional<std::string> OpSet::findShared(const OpSet &other) const {
  auto dropDialect = [](StringRef name) { return name.split('.').second; };
  for (const std::string &ours : names)
    for (const std::string &theirs : other.names)
      if (ours == theirs || dropDialect(ours) == theirs ||
          ours == dropDialect(theirs))
        return ours;
  return std::nullopt;
}

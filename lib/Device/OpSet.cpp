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

/// The members of Paddle's lists that have no op of their own here.
constexpr StringLiteral kWithoutCounterpart =
    "acos asin atanh bicubic_interp_v2 bilinear_interp_v2 conv2d_transpose "
    "cosh cumprod dist elementwise_mod erfinv fake_quantize_dequantize_abs_max "
    "fake_quantize_dequantize_moving_average_abs_max frobenius_norm "
    "fused_bn_add_activation fused_feedforward fused_multi_transformer "
    "fused_rotary_position_embedding group_norm hsigmoid_loss huber_loss "
    "instance_norm leaky_relu linear_interp_v2 log_loss margin_cross_entropy "
    "nearest_interp_v2 p_norm pnorm reduce_prod relu6 renorm resnet_unit "
    "sigmoid_cross_entropy_with_logits sign sinh soft_relu softplus tan "
    "tanh_shrink top_k trilinear_interp_v2 triplet_margin_loss";

/// Our ops' names, which hold even if no dialect that has them is loaded.
static std::vector<std::string> listOwnNames() {
  std::vector<std::string> names;
  for (const Counterparts &entry : kCounterparts)
    for (StringRef name : llvm::split(entry.ours, ' '))
      names.emplace_back(name);
  return names;
}

LogicalResult OpSet::add(StringRef name, Location loc,
                         ArrayRef<OperationName> unregistered) {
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

  if (llvm::is_contained(llvm::split(kWithoutCounterpart, ' '), bare))
    return emitError(loc) << "Paddle's '" << name
                          << "' matches no op, since tuner spells it out in "
                             "simpler ones or does not have it; leave it out, "
                             "or name the model's nodes in deny-names=";

  MLIRContext *context = loc.getContext();
  SmallVector<OperationName, 0> ops(unregistered);
  llvm::append_range(ops, context->getRegisteredOperations());
  for (OperationName op : ops) {
    StringRef spelling =
        name.contains('.') ? op.getStringRef() : op.stripDialect();
    if (spelling.equals_insensitive(lower)) {
      names.emplace(spelling);
      return success();
    }
    known.emplace_back(spelling);
  }
  if (unregistered.empty() && context->allowsUnregisteredDialects() &&
      name.contains('.') && !context->getLoadedDialect(name.split('.').first)) {
    names.emplace(name.trim());
    return success();
  }
  std::string advice = suggest(name, known);
  return emitError(loc)
         << "'" << name << "' matches no op"
         << (advice.empty() ? "; `tuner-device a100 --dtype=bf16` lists them"
                            : advice);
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

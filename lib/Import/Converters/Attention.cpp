// Attention and rotary embedding, both computed on `[B, S, H, D]`.

#include "Import/Converters/Converters.h"

using namespace tuner;
using namespace tuner::importer;

/// Between ONNX's `[B, H, S, D]` and the dialect's `[B, S, H, D]`.
static Value swapHeads(TensorBuilder &b, Value x) {
  return b.transpose(x, {0, 2, 1, 3});
}

/// Takes `[B, H, S, D]`, or `[B, S, H * D]` with `H` in an attribute.
static Value splitHeads(Node &node, TensorBuilder &b, Value x,
                        StringRef attribute) {
  ArrayRef<int64_t> shape = shapeOf(x);
  int64_t heads = node.getInteger(attribute, 0);
  if (rankOf(x) == 4 && (heads == 0 || heads == shape[1]))
    return swapHeads(b, x);
  require(rankOf(x) == 3 && heads > 0 && heads <= shape[2] &&
              shape[2] % heads == 0,
          "the shape {0} does not suit {1}={2}", List{shape}, attribute, heads);
  return b.reshape(x, {shape[0], shape[1], heads, shape[2] / heads});
}

/// Returns to the layout of `model`.
static Value joinHeads(TensorBuilder &b, Value x, Value model) {
  ArrayRef<int64_t> shape = shapeOf(x);
  return rankOf(model) == 4
             ? swapHeads(b, x)
             : b.reshape(x, {shape[0], shape[1], shape[2] * shape[3]});
}

//===----------------------------------------------------------------------===//
// Attention
//===----------------------------------------------------------------------===//

namespace {

struct Attention {
  Shape getScoreShape() const {
    ArrayRef<int64_t> shape = shapeOf(query);
    return {shape[0], shape[2], shape[1], shapeOf(key)[1]};
  }

  Value query, key, value;
  /// Null, or with four axes that broadcast to the scores.
  Value bias, mask;
};

} // namespace

/// Reads the keys or the values, after those of the past if there are any.
static Value readWithPast(Node &node, TensorBuilder &b, size_t index,
                          Value query) {
  constexpr size_t kPastOffset = 3;
  Value x =
      splitHeads(node, b, node.getInputLike(index, query), "kv_num_heads");
  if (node.hasInput(index + kPastOffset)) {
    Value past = node.getInputLike(index + kPastOffset, query);
    require(rankOf(past) == 4, "its past must have 4 axes");
    past = swapHeads(b, past);
    require(replaceAxis(shapeOf(past), 1, {}) == replaceAxis(shapeOf(x), 1, {}),
            "its past and its present may differ in length only");
    x = b.concat({past, x}, 1);
    checkShape(shapeOf(x));
  }
  if (node.isOutputUsed(index))
    node.setOutput(index, swapHeads(b, x));
  return x;
}

static Attention readAttention(Node &node, TensorBuilder &b) {
  Attention attention;
  attention.query =
      splitHeads(node, b, node.getInput(0, Elements::Floats), "q_num_heads");
  attention.key = readWithPast(node, b, 1, attention.query);
  attention.value = readWithPast(node, b, 2, attention.query);
  ArrayRef<int64_t> query = shapeOf(attention.query);
  ArrayRef<int64_t> key = shapeOf(attention.key);
  ArrayRef<int64_t> value = shapeOf(attention.value);
  require(key[0] == query[0] && key[3] == query[3] && key[3] > 0 &&
              key[2] > 0 && query[2] % key[2] == 0 &&
              key.drop_back() == value.drop_back(),
          "as [batch, length, heads, size], the query {0}, the key {1} and the "
          "value {2} do not suit each other",
          List{query}, List{key}, List{value});
  Shape scores = attention.getScoreShape();
  checkShape(scores);
  checkShape(replaceAxis(query, 3, value[3]));
  if (!node.hasInput(3))
    return attention;

  Value mask = node.getInput(3);
  require(broadcastsTo(shapeOf(mask), scores),
          "a mask of shape {0} does not broadcast to {1}", List{shapeOf(mask)},
          List{scores});
  Shape shape(4 - rankOf(mask), 1);
  llvm::append_range(shape, shapeOf(mask));
  mask = b.reshape(mask, shape);
  if (elementOf(mask).isInteger(1))
    attention.mask = mask;
  else
    attention.bias = b.cast(mask, elementOf(attention.query));
  return attention;
}

/// Lets each query see the keys up to `past` after its own position.
static void maskFuture(TensorBuilder &b, Attention &attention, int64_t past) {
  Shape shape = keepAxes(attention.getScoreShape(), {0, 1});
  if (attention.mask)
    shape = broadcastShapes(shape, shapeOf(attention.mask));
  Value last = b.broadcast(buildRange(b, past, 1, shape[2]), shape, 2);
  Value visible = b.compare(Predicate::LessEqual, b.positions(shape, 3), last);
  attention.mask =
      attention.mask
          ? b.apply<AndOp>(visible, b.broadcast(attention.mask, shape))
          : visible;
}

/// Gives each of `heads` its own copy of keys or values, as `[B, H, T, D]`.
static Value repeatHeads(TensorBuilder &b, Value x, int64_t heads) {
  x = swapHeads(b, x);
  ArrayRef<int64_t> shape = shapeOf(x);
  Shape copies = replaceAxis(shape, 1, {shape[1], heads / shape[1]});
  checkShape(copies);
  return b.reshape(b.broadcast(x, copies, {0, 1, 3, 4}),
                   replaceAxis(shape, 1, heads));
}

/// For what `tuner.attention` cannot do: capping the scores, or returning them.
static Value spellOut(Node &node, TensorBuilder &b, const Attention &attention,
                      double scale, double cap, int64_t stage) {
  Shape shape = attention.getScoreShape();
  auto applyMasks = [&](Value scores) {
    if (attention.bias)
      scores = b.add(scores, b.broadcast(attention.bias, shape));
    if (!attention.mask)
      return scores;
    Value mask = b.broadcast(attention.mask, shape);
    return b.select(mask, scores, b.splatLike(scores, -HUGE_VAL));
  };
  Value keys = repeatHeads(b, attention.key, shape[1]);
  Value scores = b.mul(b.matmul(swapHeads(b, attention.query), keys,
                                /*transposeLhs=*/false, /*transposeRhs=*/true),
                       scale);
  Value logits = applyMasks(
      cap > 0 ? b.mul(b.apply<TanhOp>(b.div(scores, cap)), cap) : scores);
  Value weights = b.create<SoftmaxOp>(logits.getType(), logits, 3);
  if (node.isOutputUsed(3))
    node.setOutput(
        3, std::array{scores, applyMasks(scores), logits, weights}[stage]);
  return swapHeads(
      b, b.matmul(weights, repeatHeads(b, attention.value, shape[1])));
}

static Value convertAttention(Node &node, TensorBuilder &b) {
  Attention attention = readAttention(node, b);
  ArrayRef<int64_t> query = shapeOf(attention.query);
  double scale =
      node.getReal("scale", 1 / std::sqrt(static_cast<double>(query[3])));
  double cap = node.getReal("softcap", 0);
  int64_t stage = node.getInteger("qk_matmul_output_mode", 0);
  require(stage >= 0 && stage <= 3, "there is no qk_matmul_output_mode {0}",
          stage);
  require(node.getInteger("softmax_precision", 0) !=
              static_cast<int64_t>(DataType::Double),
          "a softmax_precision of double is not supported");

  bool isFused = cap <= 0 && !node.isOutputUsed(3);
  bool isCausal = node.getFlag("is_causal");
  int64_t past = node.hasInput(4) ? shapeOf(node.getInput(4))[2] : 0;
  if (isCausal && (past > 0 || !isFused))
    maskFuture(b, attention, past);
  if (!isFused)
    return joinHeads(b, spellOut(node, b, attention, scale, cap, stage),
                     node.getInput(0));

  auto op = b.create<AttentionOp>(
      typeOf(attention.query)
          .clone(replaceAxis(query, 3, shapeOf(attention.value)[3])),
      RankedTensorType::get({query[0], query[2], query[1]},
                            b.getBuilder().getF32Type()),
      attention.query, attention.key, attention.value, attention.bias,
      attention.mask, scale, isCausal && past == 0);
  return joinHeads(b, op.getResult(), node.getInput(0));
}

//===----------------------------------------------------------------------===//
// RotaryEmbedding
//===----------------------------------------------------------------------===//

/// The cosines or the sines, for each of `[B, S, H, pairs]`.
static Value readAngles(Node &node, TensorBuilder &b, size_t index, Value x,
                        ArrayRef<int64_t> shape) {
  Value table = node.getInputLike(index, x);
  if (node.hasInput(3)) {
    Value positions = node.getIndices(3);
    require(rankOf(table) == 2 && rankOf(positions) == 2,
            "its position_ids and its caches must have 2 axes");
    checkShape(replaceAxis(shapeOf(table), 0, shapeOf(positions)));
    table = b.gather(table, positions, 0);
  }
  Shape expected = replaceAxis(shape, 2, {});
  require(rankOf(table) == 3 && broadcastsTo(shapeOf(table), expected),
          "'{0}' gives angles of shape {1}, not {2}", node.getInputName(index),
          List{shapeOf(table)}, List{expected});
  return b.broadcast(table, shape, {0, 1, 3});
}

static Value convertRotaryEmbedding(Node &node, TensorBuilder &b) {
  Value input = node.getInput(0, Elements::Floats);
  Value x = splitHeads(node, b, input, "num_heads");
  int64_t size = shapeOf(x)[3];
  int64_t width = node.getInteger("rotary_embedding_dim", 0);
  if (width == 0)
    width = size;
  require(width > 0 && width <= size && width % 2 == 0,
          "cannot rotate {0} of {1} features in pairs", width, size);
  Shape half = replaceAxis(shapeOf(x), 3, width / 2);
  Value cos = readAngles(node, b, 1, x, half);
  Value sin = readAngles(node, b, 2, x, half);

  // The two members of a pair lie along `axis`.
  bool isInterleaved = node.getFlag("interleaved");
  int64_t axis = isInterleaved ? 4 : 3;
  Shape member = isInterleaved ? replaceAxis(half, 3, {width / 2, 1}) : half;
  Value pairs = b.reshape(b.slice(x, 3, 0, width),
                          replaceAxis(member, axis, 2 * member[axis]));
  auto take = [&](int64_t start) {
    return b.reshape(b.slice(pairs, axis, start, member[axis]), half);
  };
  Value real = take(0);
  Value imaginary = take(member[axis]);
  Value newReal = b.mul(real, cos);
  newReal = b.reshape(b.sub(newReal, b.mul(imaginary, sin)), member);
  Value newImaginary = b.mul(real, sin);
  newImaginary = b.reshape(b.add(newImaginary, b.mul(imaginary, cos)), member);
  Value turned = b.reshape(b.concat({newReal, newImaginary}, axis),
                           replaceAxis(half, 3, width));
  return joinHeads(b, b.concat({turned, b.slice(x, 3, width, size - width)}, 3),
                   input);
}

ArrayRef<Converter> importer::getAttentionConverters() {
  static constexpr auto kConverters = std::to_array<Converter>({
      {"Attention", 6, convertAttention},
      {"RotaryEmbedding", 4, convertRotaryEmbedding},
  });
  return kConverters;
}

#include "Search/Decoder.h"

#include "tuner/IR/Shapes.h"
#include "tuner/IR/TensorBuilder.h"

#include <cmath>

using namespace tuner;
using namespace tuner::search;

constexpr double kEpsilon = 1e-5;
constexpr double kDropout = 0.1;

namespace {

class DecoderBuilder {
public:
  DecoderBuilder(const ModelShape &shape, int64_t rows, ModuleOp module)
      : shape(shape), rows(rows), isGPT(shape.family == Family::GPT),
        builder(OpBuilder::atBlockEnd(module.getBody())),
        b(builder, module.getLoc()) {}

  void build() {
    auto ids =
        RankedTensorType::get({rows, shape.tokens}, builder.getI64Type());
    program = b.create<ProgramOp>(
        "step", builder.getFunctionType({ids, ids}, {}),
        builder.getStrArrayAttr({"tokens", "labels"}),
        OptimizerAttr::get(builder.getContext(),
                           OptimizerSettings(OptimizerKind::AdamW)),
        /*loss_scaler=*/nullptr, /*declarations=*/nullptr,
        /*arg_attrs=*/nullptr, /*res_attrs=*/nullptr);
    builder.createBlock(&program.getBody(), {}, {ids, ids},
                        {b.getLoc(), b.getLoc()});

    enter("embedding");
    Value table = addParameter("tokens", {shape.vocabulary, shape.hidden});
    Value x = embed(table);
    for (int64_t layer : llvm::seq(shape.layers)) {
      enter("layers." + Twine(layer));
      x = b.add(x, drop(attend(normalize("attention_norm", x))));
      x = b.add(x, drop(mix(normalize("mlp_norm", x))));
    }
    enter("head");
    x = normalize("norm", x);
    if (!shape.hasTiedHead)
      table = addParameter("weight", {shape.vocabulary, shape.hidden});
    Type losses = ids.clone(builder.getF32Type());
    auto loss = b.create<CrossEntropyOp>(
        losses, losses, b.matmul(x, table, false, /*transposeRhs=*/true),
        program.getArgument(1), /*ignore_index=*/-100, /*split=*/nullptr);
    b.create<MinimizeOp>(loss.getLosses(), /*count=*/nullptr);
  }

private:
  RankedTensorType getFloats(ArrayRef<int64_t> sizes) {
    return RankedTensorType::get(sizes, builder.getF32Type());
  }

  void enter(const Twine &module) {
    scope = module.str();
    StringAttr name = builder.getStringAttr(scope);
    b.setLoc(NameLoc::get(name, NameLoc::get(name)));
  }

  Value addParameter(const Twine &name, ArrayRef<int64_t> sizes) {
    std::string path = (scope + "." + name).str();
    OpBuilder declarations(program);
    ParameterOp::create(declarations, b.getLoc(), path, /*frozen=*/false,
                        getFloats(sizes), /*no_decay=*/false,
                        /*split=*/nullptr);
    return b.create<ReadOp>(getFloats(sizes), path).getResult();
  }

  Value embed(Value table) {
    Value x = b.gather(table, program.getArgument(0), /*axis=*/0);
    if (!isGPT)
      return x;
    Value positions = addParameter("positions", {shape.tokens, shape.hidden});
    return drop(b.add(x, b.broadcast(positions, shapeOf(x))));
  }

  Value drop(Value x) {
    if (!isGPT)
      return x;
    return b
        .create<DropoutOp>(x, b.create<RandomKeyOp>(streams++), kDropout,
                           /*split=*/nullptr)
        .getResult();
  }

  Value normalize(const Twine &name, Value x) {
    Value scale = addParameter(name + ".weight", shape.hidden);
    Type statistic = getFloats({rows, shape.tokens});
    if (!isGPT)
      return b.create<RmsNormOp>(x.getType(), statistic, x, scale, kEpsilon)
          .getResult();
    return b
        .create<LayerNormOp>(x.getType(), statistic, statistic, x, scale,
                             addParameter(name + ".bias", shape.hidden),
                             kEpsilon)
        .getResult();
  }

  Value project(const Twine &name, Value x, int64_t width) {
    Value weight = addParameter(name + ".weight", {width, shapeOf(x).back()});
    return b.create<MatmulOp>(getFloats({rows, shape.tokens, width}), x, weight,
                              isGPT ? addParameter(name + ".bias", width)
                                    : Value(),
                              /*transpose_lhs=*/false, /*transpose_rhs=*/true);
  }

  Value mix(Value x) {
    Value up = project("up", x, shape.ffnHidden);
    if (shape.hasGatedMlp)
      up = b.mul(up, b.apply<SiluOp>(project("gate", x, shape.ffnHidden)));
    else
      up = b.apply<GeluOp>(up, /*approximate=*/true);
    return project("down", up, shape.hidden);
  }

  /// Turns each pair of a head's halves by an angle that grows with the
  /// position.
  Value rotate(Value x) {
    if (isGPT || shape.headSize < 2)
      return x;
    int64_t half = shape.headSize / 2;
    Value angles = b.cast(b.positions({shape.tokens, shape.headSize}, 0),
                          builder.getF32Type());
    auto spread = [&](Value table) {
      return b.broadcast(table, shapeOf(x), {1, 3});
    };
    Value turned =
        b.concat({b.apply<NegOp>(b.slice(x, 3, half, shape.headSize - half)),
                  b.slice(x, 3, 0, half)},
                 3);
    return b.add(b.mul(x, spread(b.apply<CosOp>(angles))),
                 b.mul(turned, spread(b.apply<SinOp>(angles))));
  }

  Value attend(Value x) {
    int64_t size = shape.headSize;
    int64_t group = shape.heads / shape.kvHeads;
    auto split = [&](Value flat, int64_t heads) {
      return b.reshape(flat, {rows, shape.tokens, heads, size});
    };
    // One projection, in which each key head lies beside its queries.
    Value all = b.reshape(project("qkv", x, shape.kvHeads * (group + 2) * size),
                          {rows, shape.tokens, shape.kvHeads, group + 2, size});
    Value query = rotate(split(b.slice(all, 3, 0, group), shape.heads));
    Value key = rotate(split(b.slice(all, 3, group, 1), shape.kvHeads));
    Value value = split(b.slice(all, 3, group + 1, 1), shape.kvHeads);
    double scale = 1 / std::sqrt(static_cast<double>(size));
    Value mixed = shape.hasFlashAttention
                      ? b.create<AttentionOp>(
                             query.getType(),
                             getFloats({rows, shape.heads, shape.tokens}),
                             query, key, value, /*bias=*/nullptr,
                             /*mask=*/nullptr, scale, /*causal=*/true)
                            .getResult()
                      : attendInSteps(query, key, value, scale);
    return project("out",
                   b.reshape(mixed, {rows, shape.tokens, shape.heads * size}),
                   shape.hidden);
  }

  /// Gives each query head its own, with the heads before the tokens.
  Value putHeadsFirst(Value x) {
    int64_t heads = shapeOf(x)[2];
    x = b.broadcast(
        x, {rows, shape.tokens, heads, shape.heads / heads, shape.headSize},
        {0, 1, 2, 4});
    return b.transpose(
        b.reshape(x, {rows, shape.tokens, shape.heads, shape.headSize}),
        {0, 2, 1, 3});
  }

  Value attendInSteps(Value query, Value key, Value value, double scale) {
    query = putHeadsFirst(query);
    key = putHeadsFirst(key);
    value = putHeadsFirst(value);
    Value scores =
        b.mul(b.matmul(query, key, false, /*transposeRhs=*/true), scale);
    SmallVector<int64_t> square = {shape.tokens, shape.tokens};
    Value isVisible = b.compare(Predicate::LessEqual, b.positions(square, 1),
                                b.positions(square, 0));
    scores = b.select(b.broadcast(isVisible, shapeOf(scores)), scores,
                      b.splatLike(scores, -1e4));
    Value weights = b.create<SoftmaxOp>(scores.getType(), scores, /*axis=*/3);
    return b.transpose(b.matmul(drop(weights), value), {0, 2, 1, 3});
  }

  const ModelShape &shape;
  int64_t rows;
  bool isGPT;
  OpBuilder builder;
  TensorBuilder b;
  ProgramOp program;
  std::string scope;
  int64_t streams = 0;
};

} // namespace

OwningOpRef<ModuleOp> search::buildDecoder(const ModelShape &shape,
                                           int64_t rows, MLIRContext &context) {
  context.loadDialect<TunerDialect>();
  OwningOpRef<ModuleOp> module = ModuleOp::create(UnknownLoc::get(&context));
  DecoderBuilder(shape, rows, *module).build();
  return module;
}

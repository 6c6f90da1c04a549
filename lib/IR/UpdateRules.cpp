// The optimizers' updates in terms of primitive ops.

#include "tuner/IR/TensorBuilder.h"

using namespace tuner;

namespace {

class UpdateRule {
public:
  UpdateRule(TensorBuilder &b, ApplyUpdateOp op)
      : b(b), op(op), settings(op.getOptimizer().getSettings()),
        weight(op.getWeight()), gradient(op.getGradient()) {
    rate = b.splat(RankedTensorType::get({}, b.getBuilder().getF64Type()),
                   settings.learningRate);
    if (op.getRate())
      rate = b.mul(rate, b.cast(op.getRate(), elementOf(rate)));
  }

  SmallVector<Value> build() {
    switch (settings.kind) {
    case OptimizerKind::SGD:
      return {b.sub(weight, scale(addDecay(gradient), rate))};
    case OptimizerKind::Momentum: {
      Value velocity = accelerate(addDecay(gradient));
      return {b.sub(weight, scale(velocity, rate)), velocity};
    }
    case OptimizerKind::Adam:
      return buildAdam(weight, addDecay(gradient));
    case OptimizerKind::AdamW:
      return buildAdam(
          scale(weight, b.sub(1, b.mul(rate, settings.weightDecay))), gradient);
    case OptimizerKind::LARS:
      return buildLars();
    case OptimizerKind::LAMB:
      return buildLamb();
    }
    llvm_unreachable("unknown update rule");
  }

private:
  struct Moments {
    Value first, second;
    /// The first over the root of the second, of which only the second has its
    /// bias corrected.
    Value direction;
  };

  Value scale(Value tensor, Value scalar) {
    return b.mul(tensor, b.broadcast(b.cast(scalar, elementOf(tensor)),
                                     shapeOf(tensor)));
  }

  Value addDecay(Value value) {
    if (settings.weightDecay == 0)
      return value;
    return b.add(value, b.mul(weight, settings.weightDecay));
  }

  Value accelerate(Value push) {
    return b.add(b.mul(op.getState()[0], settings.momentum), push);
  }

  /// `1 - beta^step`, in f64 because it cancels.
  Value getBiasCorrection(double beta) {
    Value exponent = b.cast(op.getStep(), elementOf(rate));
    return b.sub(1, b.apply<PowOp>(b.splatLike(exponent, beta), exponent));
  }

  Moments updateMoments(Value sample) {
    auto blend = [&](Value average, Value latest, double beta) {
      Value old = b.mul(average, beta);
      return b.add(old, b.mul(latest, 1 - beta));
    };
    Value correction =
        b.div(1, b.apply<SqrtOp>(getBiasCorrection(settings.beta2)));
    Value first = blend(op.getState()[0], sample, settings.beta1);
    Value second =
        blend(op.getState()[1], b.mul(sample, sample), settings.beta2);
    Value root = scale(b.apply<SqrtOp>(second), correction);
    return {first, second, b.div(first, b.add(root, settings.epsilon))};
  }

  SmallVector<Value> buildAdam(Value start, Value sample) {
    Value stepSize = b.div(rate, getBiasCorrection(settings.beta1));
    auto [first, second, direction] = updateMoments(sample);
    return {b.sub(start, scale(direction, stepSize)), first, second};
  }

  /// The norms of the whole weight and of the whole of `other`, and whether
  /// both are positive.
  std::array<Value, 3> measure(Value other) {
    Value weightSquares = b.total(b.mul(weight, weight));
    SmallVector<Value> norms =
        b.sumOverRanks({weightSquares, b.total(b.mul(other, other))},
                       op.getAxes().value_or(MeshAxes::None));
    for (Value &norm : norms)
      norm = b.apply<SqrtOp>(b.cast(norm, elementOf(rate)));
    Value least = b.apply<MinOp>(norms[0], norms[1]);
    return {norms[0], norms[1],
            b.compare(Predicate::Less, b.splatLike(least, 0), least)};
  }

  Value trust(Value ratio, Value isDefined) {
    return b.select(isDefined, b.mul(rate, ratio), rate);
  }

  SmallVector<Value> buildLars() {
    Value localRate = rate;
    if (settings.weightDecay > 0) {
      auto [weightNorm, gradientNorm, arePositive] = measure(gradient);
      Value bound =
          b.add(gradientNorm, b.mul(weightNorm, settings.weightDecay));
      Value wanted = b.mul(weightNorm, settings.coefficient);
      localRate =
          trust(b.div(wanted, b.add(bound, settings.epsilon)), arePositive);
    }
    Value velocity = accelerate(scale(addDecay(gradient), localRate));
    return {b.sub(weight, velocity), velocity};
  }

  SmallVector<Value> buildLamb() {
    Value correction = b.div(1, getBiasCorrection(settings.beta1));
    auto [first, second, direction] = updateMoments(gradient);
    Value change = addDecay(scale(direction, correction));
    auto [weightNorm, changeNorm, arePositive] = measure(change);
    Value localRate = trust(b.div(weightNorm, changeNorm), arePositive);
    return {b.sub(weight, scale(change, localRate)), first, second};
  }

  TensorBuilder &b;
  ApplyUpdateOp op;
  OptimizerSettings settings;
  Value weight, gradient;
  /// The learning rate of this update, as an f64.
  Value rate;
};

} // namespace

SmallVector<Value> ApplyUpdateOp::decompose(TensorBuilder &b) {
  return UpdateRule(b, *this).build();
}

// The derivatives of contractions, activations, norms and losses.

#include "tuner/IR/TensorBuilder.h"

using namespace tuner;

/// Contributes to a bias that is added along `axis`.
static void deriveBias(GradientBuilder &b, Value bias, Value gradient,
                       int64_t axis) {
  b.derive(bias, [&] {
    return b.sum(gradient, otherAxes(rankOf(gradient), axis),
                 b.getGradientElement(bias));
  });
}

//===----------------------------------------------------------------------===//
// Contractions
//===----------------------------------------------------------------------===//

static Value flattenRows(TensorBuilder &b, Value value) {
  ArrayRef<int64_t> shape = shapeOf(value);
  return b.reshape(value, {llvm::product_of(shape.drop_back()), shape.back()});
}

void MatmulOp::differentiate(GradientBuilder &b, Value gradient) {
  Value left = getLhs();
  Value right = getRhs();
  bool leftFlipped = getTransposeLhs();
  bool rightFlipped = getTransposeRhs();
  Value upstream = b.cast(gradient, elementOf(left));

  b.derive(left, [&] {
    Type element = b.getGradientElement(left);
    return leftFlipped
               ? b.matmul(right, upstream, rightFlipped, true, element)
               : b.matmul(upstream, right, false, !rightFlipped, element);
  });
  b.derive(right, [&] {
    Type element = b.getGradientElement(right);
    if (rankOf(left) != rankOf(right)) {
      left = flattenRows(b, left);
      upstream = flattenRows(b, upstream);
    }
    return rightFlipped
               ? b.matmul(upstream, left, true, leftFlipped, element)
               : b.matmul(left, upstream, !leftFlipped, false, element);
  });
  deriveBias(b, getBias(), gradient, rankOf(gradient) - 1);
}

void ConvolutionOp::differentiate(GradientBuilder &b, Value gradient) {
  Value upstream = b.cast(gradient, elementOf(getInput()));
  b.derive(getInput(), [&] {
    return b.apply<ConvolutionInputGradOp>(
        b.getGradientType(getInput()), upstream, getFilter(), getStrides(),
        getDilations(), getPadsBefore(), getPadsAfter(), getGroups());
  });
  b.derive(getFilter(), [&] {
    return b.apply<ConvolutionFilterGradOp>(
        b.getGradientType(getFilter()), upstream, getInput(), getStrides(),
        getDilations(), getPadsBefore(), getPadsAfter(), getGroups());
  });
  deriveBias(b, getBias(), gradient, 1);
}

void ConvolutionInputGradOp::differentiate(GradientBuilder &b, Value gradient) {
  Value upstream = b.cast(gradient, elementOf(getFilter()));
  b.derive(getGradient(), [&] {
    return b.apply<ConvolutionOp>(b.getGradientType(getGradient()), upstream,
                                  getFilter(), /*bias=*/Value(), getStrides(),
                                  getDilations(), getPadsBefore(),
                                  getPadsAfter(), getGroups());
  });
  b.derive(getFilter(), [&] {
    return b.apply<ConvolutionFilterGradOp>(
        b.getGradientType(getFilter()), getGradient(), upstream, getStrides(),
        getDilations(), getPadsBefore(), getPadsAfter(), getGroups());
  });
}

void MaxPoolOp::differentiate(GradientBuilder &b, Value gradient) {
  b.contribute(getInput(), b.apply<MaxPoolGradOp>(
                               getInput().getType(), gradient, getInput(),
                               getSize(), getStrides(), getDilations(),
                               getPadsBefore(), getPadsAfter()));
}

void AttentionOp::differentiate(GradientBuilder &b, Value gradient) {
  Type scores;
  if (b.needsGradient(getBias())) {
    Shape shape(shapeOf(getLogsumexp()));
    shape.push_back(shapeOf(getKey())[1]);
    scores = typeOf(getLogsumexp()).clone(shape);
  }
  auto gradients = b.create<AttentionGradOp>(
      b.getGradientType(getQuery()), b.getGradientType(getKey()),
      b.getGradientType(getValue()), scores,
      b.cast(gradient, elementOf(getQuery())), getQuery(), getKey(), getValue(),
      getLogsumexp(), getBias(), getMask(), getScale(), getCausal());
  b.derive(getQuery(), [&] { return gradients.getQueryGrad(); });
  b.derive(getKey(), [&] { return gradients.getKeyGrad(); });
  b.derive(getValue(), [&] { return gradients.getValueGrad(); });
  b.derive(getBias(), [&] {
    return b.sumTo(gradients.getScoreGrad(), shapeOf(getBias()),
                   axisRange(0, 4), b.getGradientElement(getBias()));
  });
}

//===----------------------------------------------------------------------===//
// Activations
//===----------------------------------------------------------------------===//

void GeluOp::differentiate(GradientBuilder &b, Value gradient) {
  b.contribute(getInput(),
               b.apply<GeluGradOp>(gradient, getInput(), getApproximate()));
}

void SiluOp::differentiate(GradientBuilder &b, Value gradient) {
  b.contribute(getInput(), b.apply<SiluGradOp>(gradient, getInput()));
}

void DropoutOp::differentiate(GradientBuilder &b, Value gradient) {
  b.contribute(getInput(), b.apply<DropoutOp>(gradient, getKey(), getRatio(),
                                              getSplitAttr()));
}

//===----------------------------------------------------------------------===//
// Norms
//===----------------------------------------------------------------------===//

template <typename Op>
static void differentiateNorm(GradientBuilder &b, Op op, Value gradient,
                              Value bias, Value mean, Value variance) {
  constexpr bool kOverBatch = std::is_same_v<Op, BatchNormOp>;
  Value input = op.getInput();
  Value scale = op.getScale();
  b.derive(input, [&] {
    return b.apply<NormInputGradOp>(b.getGradientType(input), gradient, input,
                                    scale, mean, variance, kOverBatch,
                                    op.getEpsilon());
  });
  b.derive(scale, [&] {
    return b.apply<NormScaleGradOp>(b.getGradientType(scale), gradient, input,
                                    mean, variance, kOverBatch,
                                    op.getEpsilon());
  });
  deriveBias(b, bias, gradient, op.getLayout().featureAxis);
}

void LayerNormOp::differentiate(GradientBuilder &b, Value gradient) {
  differentiateNorm(b, *this, gradient, getBias(), getMean(), getVariance());
}

void RmsNormOp::differentiate(GradientBuilder &b, Value gradient) {
  differentiateNorm(b, *this, gradient, Value(), Value(), getMeanSquare());
}

void BatchNormOp::differentiate(GradientBuilder &b, Value gradient) {
  differentiateNorm(b, *this, gradient, getBias(), getMean(), getVariance());
}

void FrozenNormOp::differentiate(GradientBuilder &b, Value gradient) {
  Type f32 = elementOf(getVariance());
  NormLayout layout = getLayout();
  Value scale = b.cast(getScale(), f32);
  Value variance = b.add(getVariance(), getEpsilon());
  Value slope = b.div(scale, b.apply<SqrtOp>(variance));
  Value scaleGradient = b.apply<NormScaleGradOp>(
      scale.getType(), gradient, getInput(), getMean(), getVariance(),
      /*over_batch=*/true, getEpsilon());

  b.derive(getInput(), [&] {
    Value zeros = b.splatLike(getMean(), 0);
    return b.apply<FrozenNormOp>(b.getGradientType(getInput()), gradient,
                                 getScale(), zeros, zeros, getVariance(),
                                 getEpsilon());
  });
  b.derive(getScale(), [&] { return scaleGradient; });
  deriveBias(b, getBias(), gradient, layout.featureAxis);
  b.derive(getMean(), [&] {
    Value total = b.sum(gradient, layout.normalizedAxes, f32);
    return b.apply<NegOp>(b.mul(total, slope));
  });
  b.derive(getVariance(), [&] {
    return b.div(b.mul(b.mul(scaleGradient, scale), -0.5), variance);
  });
}

//===----------------------------------------------------------------------===//
// Softmax and cross entropy
//===----------------------------------------------------------------------===//

void SoftmaxOp::differentiate(GradientBuilder &b, Value gradient) {
  b.contribute(getInput(),
               b.apply<SoftmaxGradOp>(b.getGradientType(getInput()), gradient,
                                      getResult(), getAxis()));
}

void CrossEntropyOp::differentiate(GradientBuilder &b, Value gradient) {
  b.contribute(getLogits(),
               b.apply<CrossEntropyGradOp>(
                   b.getGradientType(getLogits()), getLogits(), getLabels(),
                   getLogsumexp(), gradient, getIgnoreIndex(), getSplitAttr()));
}

// Losses of scores `[N, C, ...]` and labels `[N, ...]`.

#include "Import/Converters/Converters.h"

using namespace tuner;
using namespace tuner::importer;

namespace {

class LossNode {
public:
  LossNode(Node &node, TensorBuilder &b);

  /// The labels, with class 0 in place of those that are ignored.
  Value getClasses();
  /// Weighs and reduces one f32 loss for each label.
  Value reduce(Value losses);

  Value scores, labels;
  int64_t ignored;

private:
  Node &node;
  TensorBuilder &b;
};

} // namespace

LossNode::LossNode(Node &node, TensorBuilder &b)
    : scores(node.getInput(0, Elements::Floats)), labels(node.getIndices(1)),
      ignored(
          node.getInteger("ignore_index", std::numeric_limits<int64_t>::min())),
      node(node), b(b) {
  require(rankOf(scores) >= 2 && shapeOf(scores)[1] > 0 &&
              ArrayRef(replaceAxis(shapeOf(scores), 1, {})) == shapeOf(labels),
          "labels of shape {0} do not suit scores of shape {1}",
          List{shapeOf(labels)}, List{shapeOf(scores)});
}

Value LossNode::getClasses() {
  Value valid = b.create<CheckLabelsOp>(labels, shapeOf(scores)[1], ignored);
  return b.keepWhere(b.compare(Predicate::NotEqual, valid,
                               b.integers(shapeOf(valid), ignored)),
                     valid);
}

Value LossNode::reduce(Value losses) {
  Value shares = markCounted(b, labels, ignored);
  if (node.hasInput(2)) {
    Value weights = node.getInputLike(2, scores);
    require(shapeOf(weights) == shapeOf(scores).slice(1, 1),
            "it needs a weight for each of {0} classes", shapeOf(scores)[1]);
    weights = b.cast(weights, elementOf(shares));
    shares = b.mul(shares, b.gather(weights, getClasses(), 0));
    losses = b.mul(losses, shares);
  }
  StringRef reduction = node.getChoice("reduction", {"mean", "sum", "none"});
  Axes all = axisRange(0, rankOf(labels));
  Value result = reduction == "none" ? losses : b.sum(losses, all);
  if (reduction == "mean") {
    Value count = b.sum(shares, all);
    result = b.div(result, count);
    node.getGraph().addMean(result, {losses, count});
  }
  return b.cast(result, elementOf(scores));
}

static Value convertSoftmaxCrossEntropyLoss(Node &node, TensorBuilder &b) {
  LossNode loss(node, b);
  if (node.isOutputUsed(1))
    node.setOutput(1, buildLogSoftmax(b, loss.scores, 1));
  Axes classesLast = otherAxes(rankOf(loss.scores), 1);
  classesLast.push_back(1);
  Type type = typeOf(loss.labels).clone(b.getBuilder().getF32Type());
  return loss.reduce(b.create<CrossEntropyOp>(
                          type, type, b.transpose(loss.scores, classesLast),
                          loss.labels, loss.ignored, /*split=*/nullptr)
                         .getLosses());
}

static Value convertNegativeLogLikelihoodLoss(Node &node, TensorBuilder &b) {
  LossNode loss(node, b);
  ArrayRef<int64_t> shape = shapeOf(loss.labels);
  Value classes =
      b.reshape(loss.getClasses(), keepAxes(shapeOf(loss.scores), 1));
  Value picked = b.reshape(gatherElements(b, loss.scores, classes, 1), shape);
  Value losses = b.apply<NegOp>(b.cast(picked, b.getBuilder().getF32Type()));
  Value isCounted = b.compare(Predicate::NotEqual, loss.labels,
                              b.integers(shape, loss.ignored));
  return loss.reduce(b.keepWhere(isCounted, losses));
}

ArrayRef<Converter> importer::getLossConverters() {
  static constexpr auto kConverters = std::to_array<Converter>({
      {"NegativeLogLikelihoodLoss", 3, convertNegativeLogLikelihoodLoss},
      {"SoftmaxCrossEntropyLoss", 3, convertSoftmaxCrossEntropyLoss},
  });
  return kConverters;
}

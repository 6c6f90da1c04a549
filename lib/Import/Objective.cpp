#include "Import/Objective.h"

#include "Import/Errors.h"
#include "Import/Graph.h"

using namespace tuner;
using namespace tuner::importer;

constexpr StringLiteral kLabels = "labels";
constexpr int64_t kIgnoredLabel = -100;

Value importer::markCounted(TensorBuilder &b, Value labels, int64_t ignored) {
  Value counted = b.compare(Predicate::NotEqual, labels,
                            b.integers(shapeOf(labels), ignored));
  return b.cast(counted, b.getBuilder().getF32Type());
}

static Value getLabels(Graph &graph, RankedTensorType type, TensorBuilder &b) {
  require(type.getRank() > 0 && type.getDimSize(0) == graph.countRows(),
          "its labels would have the shape {0}, whose leading axis is not the "
          "{1} rows of a micro-batch; if it is the loss, set --loss=graph",
          List{type.getShape()}, graph.countRows());
  Value labels = graph.findInput(kLabels);
  if (!labels)
    return graph.addInput(kLabels, type);
  require(shapeOf(labels) == type.getShape() &&
              holdsFloats(labels) == isa<FloatType>(type.getElementType()),
          "its labels must be {0}, but the input '{1}' is {2}", type, kLabels,
          labels.getType());
  return b.cast(labels, type.getElementType());
}

static Objective buildCrossEntropy(Graph &graph, Value logits, bool shift,
                                   TensorBuilder &b) {
  require(rankOf(logits) >= (shift ? 3 : 2) && countElements(logits) > 0,
          "cross entropy needs logits of shape [rows, {0}, classes], not {1}; "
          "if it {2}",
          shift ? "positions" : "...", List{shapeOf(logits)},
          rankOf(logits) == 2 && shift
              ? "classifies rows, set --loss=cross-entropy"
              : "is the loss, set --loss=graph");
  ArrayRef<int64_t> shape = shapeOf(logits).drop_back();
  Builder &types = b.getBuilder();
  Value labels =
      getLabels(graph, RankedTensorType::get(shape, types.getI64Type()), b);
  if (shift) {
    // Ignoring the last position is cheaper than slicing the logits.
    int64_t axis = rankOf(labels) - 1;
    labels = b.pad(b.slice(labels, axis, 1, shape.back() - 1), axis, 0, 1,
                   kIgnoredLabel);
  }
  Value count = b.sum(markCounted(b, labels, kIgnoredLabel),
                      axisRange(0, rankOf(labels)));
  auto type = RankedTensorType::get(shape, types.getF32Type());
  return {b.create<CrossEntropyOp>(type, type, logits, labels, kIgnoredLabel,
                                   /*split=*/nullptr)
              .getLosses(),
          count};
}

static Objective buildSquaredError(Graph &graph, Value output,
                                   TensorBuilder &b) {
  output = b.cast(output, b.getBuilder().getF32Type());
  Value error = b.sub(output, getLabels(graph, typeOf(output), b));
  return {b.mul(error, error)};
}

static Objective takeGraphLoss(Graph &graph, Value loss, TensorBuilder &b) {
  require(countElements(loss) == 1,
          "--loss=graph needs a scalar, but this has the shape {0}",
          List{shapeOf(loss)});
  for (Value value = loss;; value = value.getDefiningOp()->getOperand(0)) {
    if (std::optional<Objective> mean = graph.findMean(value))
      return *mean;
    if (!holdsFloats(value) ||
        !isa_and_nonnull<ReshapeOp, CastOp>(value.getDefiningOp()))
      return {b.cast(loss, b.getBuilder().getF32Type())};
  }
}

Objective importer::buildObjective(Graph &graph, Value output, Loss loss,
                                   TensorBuilder &b) {
  require(holdsFloats(output), "a loss needs floats, but this holds {0}",
          elementOf(output));
  switch (loss) {
  case Loss::CrossEntropy:
  case Loss::CausalLM:
    return buildCrossEntropy(graph, output, loss == Loss::CausalLM, b);
  case Loss::MeanSquaredError:
    return buildSquaredError(graph, output, b);
  case Loss::Graph:
    return takeGraphLoss(graph, output, b);
  }
  llvm_unreachable("unknown loss");
}

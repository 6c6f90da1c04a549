// Operators that write elements by position. Only a sum of floats has an op of
// its own. The others compare each index with each place on its axis.

#include "Import/Converters/Converters.h"

using namespace tuner;
using namespace tuner::importer;

/// Counts negative indices from the end, and stops the run at one out of range.
static Value resolveIndices(TensorBuilder &b, Value indices, int64_t size) {
  require(size > 0, "cannot write to an empty axis");
  return b.gather(b.positions(size, 0), indices, 0);
}

static StringRef readReduction(Node &node) {
  return node.getChoice("reduction", {"none", "add", "mul", "max", "min"});
}

/// Works along axis 1 of `[outer, size, inner]`, with `[outer, count, inner]`
/// updates. The indices may have 1 for `inner`. Of equal ones, the last wins.
static Value scatter(TensorBuilder &b, Value data, Value indices, Value updates,
                     StringRef reduction) {
  ArrayRef<int64_t> shape = shapeOf(data);
  if (countElements(updates) == 0)
    return data;
  Shape pairs = {shape[0], shape[1], shapeOf(updates)[1],
                 reduction == "none" ? shapeOf(indices)[2] : shape[2]};
  checkShape(pairs);
  Value targets = b.broadcast(indices, pairs, {0, 2, 3});
  Value hits = b.compare(Predicate::Equal, targets, b.positions(pairs, 1));
  if (reduction == "none") {
    Value nobody = b.integers(pairs, -1);
    Value owners = b.maximum(b.select(hits, b.positions(pairs, 2), nobody), 2);
    Value isHit =
        b.compare(Predicate::LessEqual, b.splatLike(owners, 0), owners);
    Value picked = gatherElements(b, updates, b.broadcast(owners, shape), 1);
    return b.select(b.broadcast(isHit, shape), picked, data);
  }

  require(!elementOf(data).isInteger(1), "booleans have no reduction");
  double identity = reduction == "mul" ? 1 : 0;
  if (reduction == "max" || reduction == "min")
    identity = reduction == "max" ? -HUGE_VAL : HUGE_VAL;
  Value terms = b.broadcast(updates, pairs, {0, 2, 3});
  terms = b.select(hits, terms, b.splatLike(terms, identity));
  if (reduction == "add")
    return b.add(data, b.sum(terms, 2));
  if (reduction == "mul")
    return b.mul(data, reduceProduct(b, terms, 2));
  return reduction == "max" ? b.apply<MaxOp>(data, b.maximum(terms, 2))
                            : b.apply<MinOp>(data, reduceMin(b, terms, 2));
}

static bool addsFloats(Value data, StringRef reduction) {
  return reduction == "add" && holdsFloats(data) && !elementOf(data).isF64();
}

static Value convertScatterElements(Node &node, TensorBuilder &b) {
  Value data = node.getInput(0);
  Value indices = node.getIndices(1);
  Value updates = node.getInputLike(2, data);
  int64_t axis = node.getAxis(data, 0);
  ArrayRef<int64_t> shape = shapeOf(data);
  require(rankOf(indices) == rankOf(data) &&
              shapeOf(updates) == shapeOf(indices) &&
              llvm::all_of_zip(replaceAxis(shapeOf(indices), axis, 0), shape,
                               std::less_equal<>()),
          "indices of shape {0} and updates of {1} do not suit data of {2}",
          List{shapeOf(indices)}, List{shapeOf(updates)}, List{shape});
  indices = resolveIndices(b, indices, shape[axis]);
  StringRef reduction = readReduction(node);
  if (addsFloats(data, reduction)) {
    ArrayRef<int64_t> own = shapeOf(indices);
    Value places = b.integers(own, 0);
    for (int64_t each : llvm::seq(rankOf(data))) {
      places = b.mul(places, b.integers(own, shape[each]));
      places = b.add(places, each == axis ? indices : b.positions(own, each));
    }
    Value sums = b.apply<ScatterAddOp>(
        typeOf(data).clone({countElements(data)}), updates, places, 0);
    return b.add(data, b.reshape(sums, shape));
  }

  checkShape(replaceAxis(shape, axis, shapeOf(indices)[axis]));
  for (int64_t each : otherAxes(rankOf(data), axis)) {
    int64_t missing = shape[each] - shapeOf(indices)[each];
    indices = b.pad(indices, each, 0, missing, -1);
    updates = b.pad(updates, each, 0, missing);
  }
  auto fold = [&](Value tensor) {
    return b.reshape(tensor, {llvm::product_of(shape.take_front(axis)),
                              shapeOf(tensor)[axis],
                              llvm::product_of(shape.drop_front(axis + 1))});
  };
  std::array folded = {fold(data), fold(indices), fold(updates)};
  return b.reshape(scatter(b, folded[0], folded[1], folded[2], reduction),
                   shape);
}

static Value convertScatterND(Node &node, TensorBuilder &b) {
  Value data = node.getInput(0);
  Value indices = node.getIndices(1);
  Value updates = node.getInputLike(2, data);
  ArrayRef<int64_t> shape = shapeOf(data);
  int64_t last = rankOf(indices) - 1;
  require(
      last >= 0 && shapeOf(indices).back() <= rankOf(data) &&
          shapeOf(updates) ==
              ArrayRef(replaceAxis(shapeOf(indices), last,
                                   shape.drop_front(shapeOf(indices).back()))),
      "indices of shape {0} and updates of {1} do not suit data of {2}",
      List{shapeOf(indices)}, List{shapeOf(updates)}, List{shape});
  int64_t depth = shapeOf(indices).back();
  int64_t count = llvm::product_of(shapeOf(indices).drop_back());
  int64_t size = llvm::product_of(shape.take_front(depth));
  int64_t inner = llvm::product_of(shape.drop_front(depth));
  Value places = b.integers(count, 0);
  for (int64_t each : llvm::seq(depth)) {
    places = b.mul(places, b.integers(count, shape[each]));
    Value component = b.reshape(b.slice(indices, last, each, 1), count);
    places = b.add(places, resolveIndices(b, component, shape[each]));
  }

  StringRef reduction = readReduction(node);
  updates = b.reshape(updates, {1, count, inner});
  Value table = b.reshape(data, {1, size, inner});
  if (addsFloats(data, reduction))
    table = b.add(table,
                  b.apply<ScatterAddOp>(table.getType(), updates, places, 1));
  else
    table =
        scatter(b, table, b.reshape(places, {1, count, 1}), updates, reduction);
  return b.reshape(table, shape);
}

static Value convertOneHot(Node &node, TensorBuilder &b) {
  Value indices =
      b.cast(node.getInput(0, Elements::Numbers), b.getBuilder().getI64Type());
  double classes = node.getKnownReal(1);
  require(classes >= 1 && classes <= kMaxElements, "its depth is {0}", classes);
  Value values = node.getInput(2);
  require(shapeOf(values) == ArrayRef<int64_t>{2}, "it needs two values");
  int64_t axis = resolveAxis(node.getInteger("axis", -1), rankOf(indices) + 1);
  Shape shape(shapeOf(indices));
  shape.insert(shape.begin() + axis, static_cast<int64_t>(classes));
  checkShape(shape);
  Value isNegative =
      b.compare(Predicate::Less, indices, b.splatLike(indices, 0));
  indices = b.select(isNegative, b.add(indices, std::floor(classes)), indices);
  indices = b.broadcast(indices, shape, otherAxes(std::ssize(shape), axis));
  Value isHot = b.compare(Predicate::Equal, indices, b.positions(shape, axis));
  Value on = b.broadcast(b.slice(values, 0, 1, 1), shape);
  return b.select(isHot, on, b.broadcast(b.slice(values, 0, 0, 1), shape));
}

ArrayRef<Converter> importer::getScatterConverters() {
  static constexpr auto kConverters = std::to_array<Converter>({
      {"OneHot", 3, convertOneHot},
      {"ScatterElements", 3, convertScatterElements},
      {"ScatterND", 3, convertScatterND},
  });
  return kConverters;
}

// Operators that select elements by position.

#include "Import/Converters/Converters.h"

using namespace tuner;
using namespace tuner::importer;

//===----------------------------------------------------------------------===//
// Slice and Trilu
//===----------------------------------------------------------------------===//

static Value sliceAxis(TensorBuilder &b, Value x, int64_t axis, int64_t start,
                       int64_t end, int64_t step) {
  require(step != 0, "a step must not be 0");
  int64_t size = shapeOf(x)[axis];
  if (size == 0)
    return x;
  auto resolve = [&](int64_t bound, int64_t least) {
    return std::clamp(bound < 0 ? bound + size : bound, least,
                      step > 0 ? size : size - 1);
  };
  start = resolve(start, 0);
  end = resolve(end, step > 0 ? 0 : -1);
  int64_t count =
      std::max<int64_t>(llvm::divideCeilSigned(end - start, step), 0);
  if (step == 1 || count <= 1)
    return b.slice(x, axis, start, count);
  return b.gather(x, buildRange(b, start, step, count), axis);
}

static Value convertSlice(Node &node, TensorBuilder &b) {
  Value x = node.getInput(0);
  SmallVector<int64_t> starts = node.getKnownIntegers(1);
  SmallVector<int64_t> ends = node.getKnownIntegers(2);
  Axes axes = node.hasInput(3) ? Axes(node.getKnownIntegers(3))
                               : axisRange(0, std::ssize(starts));
  SmallVector<int64_t> steps = node.hasInput(4)
                                   ? node.getKnownIntegers(4)
                                   : SmallVector<int64_t>(starts.size(), 1);
  require(
      llvm::all_equal({starts.size(), ends.size(), axes.size(), steps.size()}),
      "its starts, ends, axes and steps must have one length");
  for (auto [axis, start, end, step] :
       llvm::zip_equal(resolveAxes(axes, rankOf(x)), starts, ends, steps))
    x = sliceAxis(b, x, axis, start, end, step);
  return x;
}

static Value convertTrilu(Node &node, TensorBuilder &b) {
  Value x = node.getInput(0);
  require(rankOf(x) >= 2, "it needs matrices, not the shape {0}",
          List{shapeOf(x)});
  ArrayRef<int64_t> matrix = shapeOf(x).take_back(2);
  int64_t offset = node.hasInput(1) ? node.getKnownInteger(1) : 0;
  offset = std::clamp(offset, -matrix[0], matrix[1]);
  Value diagonal = b.broadcast(buildRange(b, offset, 1, matrix[0]), matrix, 0);
  Value column = b.positions(matrix, 1);
  Value kept = node.getFlag("upper", true)
                   ? b.compare(Predicate::LessEqual, diagonal, column)
                   : b.compare(Predicate::LessEqual, column, diagonal);
  kept = b.broadcast(kept, shapeOf(x));
  return elementOf(x).isInteger(1) ? b.apply<AndOp>(kept, x)
                                   : b.keepWhere(kept, x);
}

//===----------------------------------------------------------------------===//
// Gathers
//===----------------------------------------------------------------------===//

/// The first of `indices`, if they are known to be consecutive. Throws if one
/// is known to lie outside an axis of `size`.
static std::optional<int64_t> findRun(Value indices, int64_t size) {
  constexpr int64_t kMaxInspected = int64_t{1} << 14;
  std::optional<HostTensor> known = evaluate(indices, kMaxInspected);
  if (!known || known->size() == 0)
    return std::nullopt;
  SmallVector<int64_t> positions;
  for (int64_t index : known->getIntegers()) {
    require(index >= -size && index < size,
            "index {0} is out of range for an axis of size {1}", index, size);
    positions.push_back(index < 0 ? index + size : index);
  }
  if (llvm::equal(positions,
                  llvm::seq(positions[0], positions[0] + known->size())))
    return positions[0];
  return std::nullopt;
}

static Value lookUp(TensorBuilder &b, Value x, Value indices, int64_t axis) {
  Shape shape = replaceAxis(shapeOf(x), axis, shapeOf(indices));
  checkShape(shape);
  if (std::optional<int64_t> start = findRun(indices, shapeOf(x)[axis]))
    return b.reshape(b.slice(x, axis, *start, countElements(indices)), shape);
  return b.gather(x, indices, axis);
}

static Value convertGather(Node &node, TensorBuilder &b) {
  Value x = node.getInput(0);
  return lookUp(b, x, node.getIndices(1), node.getAxis(x, 0));
}

namespace {

/// Turns an index for each leading axis of a tensor into one index.
class LinearIndex {
public:
  LinearIndex(TensorBuilder &b, ArrayRef<int64_t> shape)
      : b(b), shape(shape), index(b.integers(shape, 0)),
        isValid(b.splat(typeOf(index).clone(b.getBuilder().getI1Type()), 1)) {}

  /// Indexes the next axis, of `size`, by the position on an axis of `shape`.
  void addPosition(int64_t axis, int64_t size) {
    append(b.positions(shape, axis), size);
  }

  /// Indexes it by values, which may be negative or out of range.
  void addComponent(Value component, int64_t size) {
    Value zero = b.integers(shape, 0);
    Value bound = b.integers(shape, size);
    Value isNegative = b.compare(Predicate::Less, component, zero);
    component = b.select(isNegative, b.add(component, bound), component);
    isValid = b.apply<AndOp>(isValid,
                             b.compare(Predicate::LessEqual, zero, component));
    isValid =
        b.apply<AndOp>(isValid, b.compare(Predicate::Less, component, bound));
    append(component, size);
  }

  /// A component out of range makes the whole index so, which stops the run.
  Value gatherFrom(Value data) {
    Shape table(shapeOf(data).drop_front(axes));
    table.insert(table.begin(), extent);
    Value checked = b.select(isValid, index, b.integers(shape, extent));
    return lookUp(b, b.reshape(data, table), checked, 0);
  }

private:
  void append(Value component, int64_t size) {
    index = b.add(b.mul(index, b.integers(shape, size)), component);
    extent *= size;
    ++axes;
  }

  TensorBuilder &b;
  ArrayRef<int64_t> shape;
  Value index, isValid;
  int64_t axes = 0, extent = 1;
};

} // namespace

Value importer::gatherElements(TensorBuilder &b, Value data, Value indices,
                               int64_t axis) {
  LinearIndex index(b, shapeOf(indices));
  for (int64_t each : llvm::seq(rankOf(data))) {
    if (each == axis)
      index.addComponent(indices, shapeOf(data)[each]);
    else
      index.addPosition(each, shapeOf(data)[each]);
  }
  return index.gatherFrom(data);
}

static Value convertGatherElements(Node &node, TensorBuilder &b) {
  Value x = node.getInput(0);
  Value indices = node.getIndices(1);
  int64_t axis = node.getAxis(x, 0);
  require(rankOf(indices) == rankOf(x) &&
              llvm::all_of_zip(replaceAxis(shapeOf(indices), axis, 0),
                               shapeOf(x), std::less_equal<>()),
          "indices of shape {0} do not suit data of shape {1}",
          List{shapeOf(indices)}, List{shapeOf(x)});
  return gatherElements(b, x, indices, axis);
}

static Value convertGatherND(Node &node, TensorBuilder &b) {
  Value x = node.getInput(0);
  Value indices = node.getIndices(1);
  int64_t batch = node.getInteger("batch_dims", 0);
  int64_t last = rankOf(indices) - 1;
  require(batch >= 0 && batch <= last &&
              shapeOf(indices).back() <= rankOf(x) - batch &&
              shapeOf(indices).take_front(batch) ==
                  shapeOf(x).take_front(batch),
          "indices of shape {0} do not suit data of shape {1} with "
          "batch_dims={2}",
          List{shapeOf(indices)}, List{shapeOf(x)}, batch);
  ArrayRef<int64_t> shape = shapeOf(indices).drop_back();
  LinearIndex index(b, shape);
  for (int64_t axis : llvm::seq(batch))
    index.addPosition(axis, shape[axis]);
  for (int64_t each : llvm::seq(shapeOf(indices).back()))
    index.addComponent(b.reshape(b.slice(indices, last, each, 1), shape),
                       shapeOf(x)[batch + each]);
  return index.gatherFrom(x);
}

ArrayRef<Converter> importer::getIndexingConverters() {
  static constexpr auto kConverters = std::to_array<Converter>({
      {"Gather", 2, convertGather},
      {"GatherElements", 2, convertGatherElements},
      {"GatherND", 2, convertGatherND},
      {"Slice", 5, convertSlice},
      {"Trilu", 2, convertTrilu},
  });
  return kConverters;
}

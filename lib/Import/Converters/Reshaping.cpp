// Operators that rearrange, repeat, join and split tensors.

#include "Import/Converters/Converters.h"

using namespace tuner;
using namespace tuner::importer;

constexpr int64_t kMaxSequenceLength = 4096;

//===----------------------------------------------------------------------===//
// Views
//===----------------------------------------------------------------------===//

static Value convertReshape(Node &node, TensorBuilder &b) {
  Value x = node.getInput(0);
  SmallVector<int64_t> wanted = node.getKnownIntegers(1);
  bool allowZero = node.getFlag("allowzero");
  Shape shape(wanted);
  int64_t *inferred = nullptr;
  for (auto [axis, size] : llvm::enumerate(shape)) {
    if (size == 0 && !allowZero) {
      size = shapeOf(x)[resolveAxis(static_cast<int64_t>(axis), rankOf(x))];
    } else if (size == -1 && !inferred) {
      inferred = &size;
      size = 1;
    }
  }
  checkShape(shape);
  if (int64_t others = llvm::product_of(shape); inferred && others > 0)
    *inferred = countElements(x) / others;
  require(llvm::product_of(shape) == countElements(x),
          "cannot reshape {0} to {1}; was the model exported for other sizes?",
          List{shapeOf(x)}, List{wanted});
  return b.reshape(x, shape);
}

static Value convertFlatten(Node &node, TensorBuilder &b) {
  Value x = node.getInput(0);
  int64_t axis = node.getInteger("axis", 1);
  if (axis != rankOf(x))
    axis = resolveAxis(axis, rankOf(x));
  return b.reshape(x, {llvm::product_of(shapeOf(x).take_front(axis)),
                       llvm::product_of(shapeOf(x).drop_front(axis))});
}

static Value convertSqueeze(Node &node, TensorBuilder &b) {
  Value x = node.getInput(0);
  Shape shape(shapeOf(x));
  std::optional<SmallVector<int64_t>> given = node.findIntegers(1, "axes");
  if (!given) {
    llvm::erase(shape, 1);
    return b.reshape(x, shape);
  }
  Axes axes = resolveAxes(*given, rankOf(x));
  for (int64_t axis : axes)
    require(shape[axis] == 1, "axis {0} of {1} does not have size 1", axis,
            List{shape});
  return b.reshape(x, selectSizes(shape, otherAxes(rankOf(x), axes)));
}

static Value convertUnsqueeze(Node &node, TensorBuilder &b) {
  Value x = node.getInput(0);
  SmallVector<int64_t> added =
      node.findIntegers(1, "axes").value_or(SmallVector<int64_t>());
  Shape shape(rankOf(x) + added.size(), 1);
  checkShape(shape);
  int64_t rank = std::ssize(shape);
  for (auto [axis, size] :
       llvm::zip_equal(otherAxes(rank, resolveAxes(added, rank)), shapeOf(x)))
    shape[axis] = size;
  return b.reshape(x, shape);
}

static Value convertTranspose(Node &node, TensorBuilder &b) {
  Value x = node.getInput(0);
  Axes order = axisRange(0, rankOf(x));
  std::ranges::reverse(order);
  if (auto given = node.findAttribute<ArrayRef<int64_t>>("perm"))
    order = resolveAxes(*given, rankOf(x));
  require(std::ssize(order) == rankOf(x), "perm={0} does not name all {1} axes",
          List{order}, rankOf(x));
  return b.transpose(x, order);
}

static Value convertExpand(Node &node, TensorBuilder &b) {
  Value x = node.getInput(0);
  SmallVector<int64_t> shape = node.getKnownIntegers(1);
  checkShape(shape);
  return b.broadcast(x, broadcastShapes(shapeOf(x), shape));
}

static Value convertTile(Node &node, TensorBuilder &b) {
  Value x = node.getInput(0);
  SmallVector<int64_t> repeats = node.getKnownIntegers(1);
  require(std::ssize(repeats) == rankOf(x), "it has {0} repeats for {1} axes",
          repeats.size(), rankOf(x));
  for (int64_t axis : llvm::seq(rankOf(x))) {
    if (repeats[axis] == 1)
      continue;
    ArrayRef<int64_t> shape = shapeOf(x);
    Shape copies = replaceAxis(shape, axis, {repeats[axis], shape[axis]});
    checkShape(copies);
    x = b.reshape(b.broadcast(x, copies, otherAxes(rankOf(x) + 1, axis)),
                  replaceAxis(shape, axis, repeats[axis] * shape[axis]));
  }
  return x;
}

static int64_t readBlockSize(Node &node, Value x) {
  auto block = node.getAttribute<int64_t>("blocksize");
  require(rankOf(x) == 4 && block > 0 && block <= (1 << 16),
          "cannot take blocks of {0} in the shape {1}", block,
          List{shapeOf(x)});
  return block;
}

static Value rearrange(TensorBuilder &b, Value x, ArrayRef<int64_t> parts,
                       ArrayRef<int64_t> order, ArrayRef<int64_t> shape) {
  checkShape(parts);
  require(llvm::product_of(parts) == countElements(x),
          "its blocks do not divide the shape {0}", List{shapeOf(x)});
  return b.reshape(b.transpose(b.reshape(x, parts), order), shape);
}

static Value convertDepthToSpace(Node &node, TensorBuilder &b) {
  Value x = node.getInput(0);
  int64_t block = readBlockSize(node, x);
  ArrayRef<int64_t> in = shapeOf(x);
  int64_t channels = in[1] / (block * block);
  checkShape({in[2], in[3], block, block});
  Shape shape = {in[0], channels, in[2] * block, in[3] * block};
  if (node.getChoice("mode", {"DCR", "CRD"}) == "DCR")
    return rearrange(b, x, {in[0], block, block, channels, in[2], in[3]},
                     {0, 3, 4, 1, 5, 2}, shape);
  return rearrange(b, x, {in[0], channels, block, block, in[2], in[3]},
                   {0, 1, 4, 2, 5, 3}, shape);
}

static Value convertSpaceToDepth(Node &node, TensorBuilder &b) {
  Value x = node.getInput(0);
  int64_t block = readBlockSize(node, x);
  ArrayRef<int64_t> in = shapeOf(x);
  checkShape({in[1], block, block});
  return rearrange(
      b, x, {in[0], in[1], in[2] / block, block, in[3] / block, block},
      {0, 3, 5, 1, 2, 4},
      {in[0], in[1] * block * block, in[2] / block, in[3] / block});
}

//===----------------------------------------------------------------------===//
// Joining and padding
//===----------------------------------------------------------------------===//

static Value convertConcat(Node &node, TensorBuilder &b) {
  Value first = node.getInput(0);
  int64_t axis = resolveAxis(node.getAttribute<int64_t>("axis"), rankOf(first));
  Shape shape = replaceAxis(shapeOf(first), axis, 0);
  SmallVector<Value> parts;
  for (size_t index = 0; index < node.countInputs(); ++index) {
    Value part = node.getInputLike(index, first);
    // PyTorch lets an empty vector stand for an empty tensor of any shape.
    if (index > 0 && shapeOf(part) == ArrayRef<int64_t>{0})
      continue;
    require(rankOf(part) == rankOf(first) &&
                replaceAxis(shapeOf(part), axis, shape[axis]) == shape,
            "the shapes {0} and {1} may differ on axis {2} only",
            List{shapeOf(first)}, List{shapeOf(part)}, axis);
    shape[axis] += shapeOf(part)[axis];
    checkShape(shape);
    if (shapeOf(part)[axis] > 0)
      parts.push_back(part);
  }
  return parts.empty() ? first : b.concat(parts, axis);
}

/// Pads with the scalar `fill`, or for a negative amount crops.
static Value padAxis(TensorBuilder &b, Value x, int64_t axis, int64_t before,
                     int64_t after, Value fill) {
  int64_t size = shapeOf(x)[axis];
  auto isModest = [&](int64_t amount) {
    return amount >= -size && amount <= kMaxElements;
  };
  require(isModest(before) && isModest(after),
          "cannot pad an axis of size {0} by {1} and {2}", size, before, after);
  int64_t start = std::max<int64_t>(-before, 0);
  int64_t kept = size - start - std::max<int64_t>(-after, 0);
  require(kept >= 0, "cannot crop more than the {0} elements of an axis", size);
  checkShape(replaceAxis(shapeOf(x), axis, size + before + after));

  SmallVector<Value, 3> parts;
  auto addFill = [&](int64_t amount) {
    if (amount > 0)
      parts.push_back(b.broadcast(fill, replaceAxis(shapeOf(x), axis, amount)));
  };
  addFill(before);
  parts.push_back(b.slice(x, axis, start, kept));
  addFill(after);
  return b.concat(parts, axis);
}

/// Takes the padding from the tensor itself, once that is cropped.
static Value extendAxis(TensorBuilder &b, Value x, int64_t axis, int64_t before,
                        int64_t after, StringRef mode, Value fill) {
  x = padAxis(b, x, axis, std::min<int64_t>(before, 0),
              std::min<int64_t>(after, 0), fill);
  before = std::clamp<int64_t>(before, 0, kMaxElements);
  after = std::clamp<int64_t>(after, 0, kMaxElements);
  int64_t size = shapeOf(x)[axis];
  require(size > 0 || before + after == 0, "axis {0} is empty", axis);
  checkShape(replaceAxis(shapeOf(x), axis, before + size + after));
  auto take = [&](int64_t first, int64_t count) {
    Value places = buildRange(b, first, 1, count);
    Value last = b.integers(count, size - 1);
    if (mode == "edge" || size == 1)
      return b.gather(x, first < 0 ? b.integers(count, 0) : last, axis);
    int64_t period = mode == "wrap" ? size : 2 * (size - 1);
    places = buildModulo(b, places, b.integers(count, period));
    if (mode == "reflect")
      places = b.sub(last, b.apply<AbsOp>(b.sub(last, places)));
    return b.gather(x, places, axis);
  };
  SmallVector<Value, 3> parts = {x};
  if (before > 0)
    parts.insert(parts.begin(), take(-before, before));
  if (after > 0)
    parts.push_back(take(size, after));
  return b.concat(parts, axis);
}

static Value convertPad(Node &node, TensorBuilder &b) {
  StringRef mode =
      node.getChoice("mode", {"constant", "reflect", "edge", "wrap"});
  Value x = node.getInput(0);
  SmallVector<int64_t> pads = node.getKnownIntegers(1);
  Value fill = node.hasInput(2)
                   ? node.getInputLike(2, x)
                   : b.splat(typeOf(x).clone(ArrayRef<int64_t>()), 0);
  require(countElements(fill) == 1, "its constant value must be a scalar");
  Axes axes = node.hasInput(3)
                  ? resolveAxes(node.getKnownIntegers(3), rankOf(x))
                  : axisRange(0, rankOf(x));
  require(pads.size() == 2 * axes.size(), "it has {0} pads for {1} axes",
          pads.size(), axes.size());
  fill = b.reshape(fill, {});
  for (auto [index, axis] : llvm::enumerate(axes)) {
    int64_t after = pads[axes.size() + index];
    x = mode == "constant"
            ? padAxis(b, x, axis, pads[index], after, fill)
            : extendAxis(b, x, axis, pads[index], after, mode, fill);
  }
  return x;
}

//===----------------------------------------------------------------------===//
// Splitting
//===----------------------------------------------------------------------===//

static SmallVector<Value> split(TensorBuilder &b, Value x, int64_t axis,
                                ArrayRef<int64_t> sizes) {
  int64_t total = shapeOf(x)[axis];
  SmallVector<Value> parts;
  int64_t start = 0;
  for (int64_t size : sizes) {
    if (size < 0 || size > total - start)
      break;
    parts.push_back(b.slice(x, axis, start, size));
    start += size;
  }
  require(parts.size() == sizes.size() && start == total,
          "cannot split an axis of size {0} into {1}", total, List{sizes});
  return parts;
}

/// `count` parts of `size`, of which the last has what is left of `total`.
static SmallVector<int64_t> divide(int64_t total, int64_t size, int64_t count) {
  SmallVector<int64_t> sizes(count, size);
  if (count > 0)
    sizes.back() = total - size * (count - 1);
  return sizes;
}

static Value convertSplit(Node &node, TensorBuilder &b) {
  Value x = node.getInput(0);
  int64_t axis = node.getAxis(x, 0);
  int64_t total = shapeOf(x)[axis];
  auto count = static_cast<int64_t>(node.countOutputs());
  SmallVector<int64_t> sizes =
      node.findIntegers(1, "split")
          .value_or(divide(total, llvm::divideCeilSigned(total, count), count));
  require(std::ssize(sizes) == count &&
              node.getInteger("num_outputs", count) == count,
          "it has {0} outputs for another number of parts", count);
  for (auto [index, part] : llvm::enumerate(split(b, x, axis, sizes)))
    node.setOutput(index, part);
  return {};
}

static Value convertSplitToSequence(Node &node, TensorBuilder &b) {
  Value x = node.getInput(0);
  int64_t axis = node.getAxis(x, 0);
  int64_t total = shapeOf(x)[axis];
  bool dropsAxis = !node.getFlag("keepdims", true) && !node.hasInput(1);
  auto checkLength = [](int64_t length) {
    require(length <= kMaxSequenceLength,
            "a sequence can have up to {0} tensors, not {1}",
            kMaxSequenceLength, length);
  };
  SmallVector<int64_t> sizes;
  if (node.hasInput(1) && rankOf(node.getInput(1)) > 0) {
    sizes = node.getKnownIntegers(1);
    checkLength(std::ssize(sizes));
  } else {
    int64_t size = node.hasInput(1) ? node.getKnownInteger(1) : 1;
    require(size > 0, "cannot split into parts of size {0}", size);
    int64_t length = llvm::divideCeilSigned(total, size);
    checkLength(length);
    sizes = divide(total, size, length);
  }
  SmallVector<Value> parts = split(b, x, axis, sizes);
  if (dropsAxis)
    for (Value &part : parts)
      part = b.reshape(part, replaceAxis(shapeOf(x), axis, {}));
  node.setSequenceOutput(std::move(parts));
  return {};
}

static Value convertSequenceAt(Node &node, TensorBuilder &) {
  ArrayRef<Value> parts = node.getGraph().getSequence(node.getInputName(0));
  int64_t position = node.getKnownInteger(1);
  int64_t length = std::ssize(parts);
  require(position >= -length && position < length,
          "a sequence of {0} has no position {1}", length, position);
  return parts[position < 0 ? position + length : position];
}

ArrayRef<Converter> importer::getReshapingConverters() {
  static constexpr auto kConverters = std::to_array<Converter>({
      {"Concat", Converter::kVariadic, convertConcat},
      {"DepthToSpace", 1, convertDepthToSpace},
      {"Expand", 2, convertExpand},
      {"Flatten", 1, convertFlatten},
      {"Pad", 4, convertPad},
      {"Reshape", 2, convertReshape},
      {"SequenceAt", 2, convertSequenceAt},
      {"SpaceToDepth", 1, convertSpaceToDepth},
      {"Split", 2, convertSplit},
      {"SplitToSequence", 2, convertSplitToSequence},
      {"Squeeze", 2, convertSqueeze},
      {"Tile", 2, convertTile},
      {"Transpose", 1, convertTranspose},
      {"Unsqueeze", 2, convertUnsqueeze},
  });
  return kConverters;
}

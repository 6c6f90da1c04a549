// Convolution and pooling, on `[N, C, ...]`.

#include "Import/Converters/Converters.h"

using namespace tuner;
using namespace tuner::importer;

constexpr int64_t kMaxWindowEntry = (int64_t{1} << 30) - 1;

namespace {

/// How a node slides a window over its input.
struct Geometry {
  Geometry(Node &node, Value input, ArrayRef<int64_t> size, bool roundsUp);

  /// The type of the result, with that many channels.
  RankedTensorType getType(Value input, int64_t channels) const;

  Value convolve(TensorBuilder &b, Value input, Value filter, Value bias,
                 int64_t groups) const {
    return b.apply<ConvolutionOp>(getType(input, shapeOf(filter)[0]), input,
                                  filter, bias, strides, dilations, padsBefore,
                                  padsAfter, groups);
  }

  Shape size, strides, dilations, padsBefore, padsAfter;
  /// The part of `padsAfter` that only lets a last, partial window fit.
  Shape overhang;
};

} // namespace

static Shape checkList(StringRef name, ArrayRef<int64_t> list, size_t length,
                       int64_t least) {
  require(list.size() == length &&
              llvm::all_of(list,
                           [&](int64_t entry) {
                             return entry >= least && entry <= kMaxWindowEntry;
                           }),
          "{0}={1} must have {2} entries, each from {3} to {4}", name,
          List{list}, length, least, kMaxWindowEntry);
  return Shape(list);
}

/// Each entry is `least` by default.
static Shape readList(Node &node, StringRef name, size_t length,
                      int64_t least) {
  auto list = node.findAttribute<ArrayRef<int64_t>>(name);
  return list ? checkList(name, *list, length, least) : Shape(length, least);
}

Geometry::Geometry(Node &node, Value input, ArrayRef<int64_t> size,
                   bool roundsUp) {
  ArrayRef<int64_t> spatial = shapeOf(input).drop_front(2);
  size_t rank = spatial.size();
  this->size = checkList("kernel_shape", size, rank, 1);
  strides = readList(node, "strides", rank, 1);
  dilations = readList(node, "dilations", rank, 1);
  Shape pads = readList(node, "pads", 2 * rank, 0);
  StringRef mode = node.getChoice(
      "auto_pad", {"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"});
  require(mode == "NOTSET" || *llvm::max_element(pads) == 0,
          "it cannot have both pads and auto_pad");

  for (auto [axis, length] : llvm::enumerate(spatial)) {
    int64_t stride = strides[axis];
    int64_t reach = (size[axis] - 1) * dilations[axis] + 1;
    int64_t before = pads[axis];
    int64_t after = pads[rank + axis];
    if (mode.starts_with("SAME")) {
      int64_t last = (llvm::divideCeilSigned(length, stride) - 1) * stride;
      int64_t total = std::max<int64_t>(last + reach - length, 0);
      before = mode == "SAME_UPPER" ? total / 2 : total - total / 2;
      after = total - before;
    }
    int64_t slack = before + length + after - reach;
    int64_t last = llvm::divideCeilSigned(slack, stride) * stride;
    // A window must not start in the padding.
    overhang.push_back(roundsUp && last < before + length ? last - slack : 0);
    require(slack + overhang.back() >= 0,
            "a window of {0} does not fit into {1}", List{size}, List{spatial});
    padsBefore.push_back(before);
    padsAfter.push_back(after + overhang.back());
  }
  checkList("pads", padsBefore, rank, 0);
  checkList("pads", padsAfter, rank, 0);
}

RankedTensorType Geometry::getType(Value input, int64_t channels) const {
  Shape shape =
      Window{strides, dilations, padsBefore, padsAfter}.countPositions(
          shapeOf(input).drop_front(2), size);
  shape.insert(shape.begin(), {shapeOf(input)[0], channels});
  checkShape(shape);
  return typeOf(input).clone(shape);
}

static Value readImage(Node &node, Elements elements = Elements::Floats) {
  Value x = node.getInput(0, elements);
  require(rankOf(x) >= 3 && rankOf(x) <= 5,
          "its input must have 1 to 3 spatial axes, but has the shape {0}",
          List{shapeOf(x)});
  return x;
}

static Value convertConv(Node &node, TensorBuilder &b) {
  Value x = readImage(node);
  Value filter = node.getInputLike(1, x);
  Value bias = node.hasInput(2) ? node.getInputLike(2, x) : Value();
  int64_t groups = node.getInteger("group", 1);
  int64_t channels = shapeOf(x)[1];
  ArrayRef<int64_t> shape = shapeOf(filter);
  require(rankOf(filter) == rankOf(x) && groups > 0 && shape[0] % groups == 0 &&
              channels % groups == 0 && shape[1] == channels / groups,
          "weights of shape {0} do not suit an input of shape {1} in {2} "
          "groups",
          List{shape}, List{shapeOf(x)}, groups);
  require(!bias || shapeOf(bias) == shape.take_front(),
          "its bias must have the shape [{0}]", shape[0]);
  ArrayRef<int64_t> size = shape.drop_front(2);
  require(
      node.findAttribute<ArrayRef<int64_t>>("kernel_shape").value_or(size) ==
          size,
      "its kernel_shape is not that of the weights, {0}", List{size});
  return Geometry(node, x, size, /*roundsUp=*/false)
      .convolve(b, x, filter, bias, groups);
}

/// How much of each end of the full result a transposed convolution leaves out,
/// as its `pads` are ordered. Where that is negative, it adds zeros.
static Shape readCrops(Node &node, ArrayRef<int64_t> spatial,
                       ArrayRef<int64_t> full, ArrayRef<int64_t> strides) {
  size_t rank = spatial.size();
  Shape crops = readList(node, "pads", 2 * rank, 0);
  Shape extra = readList(node, "output_padding", rank, 0);
  StringRef mode = node.getChoice(
      "auto_pad", {"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"});
  Shape wanted;
  if (auto given = node.findAttribute<ArrayRef<int64_t>>("output_shape"))
    wanted = checkList("output_shape", given->take_back(rank), rank, 1);
  else if (mode.starts_with("SAME"))
    for (auto [length, stride] : llvm::zip_equal(spatial, strides))
      wanted.push_back(length * stride);
  for (auto [axis, length] : llvm::enumerate(wanted)) {
    int64_t total = full[axis] + extra[axis] - length;
    // Zeros are added at the end alone.
    int64_t excess = std::max<int64_t>(total, 0);
    crops[axis] = (mode == "SAME_UPPER" ? excess : excess + 1) / 2;
    crops[rank + axis] = total - crops[axis];
  }
  for (size_t axis = 0; axis < rank; ++axis)
    crops[rank + axis] -= extra[axis];
  return crops;
}

static Value convertConvTranspose(Node &node, TensorBuilder &b) {
  Value x = readImage(node);
  Value filter = node.getInputLike(1, x);
  int64_t groups = node.getInteger("group", 1);
  require(rankOf(filter) == rankOf(x) && shapeOf(filter)[0] == shapeOf(x)[1] &&
              groups > 0 && groups <= shapeOf(x)[1] &&
              shapeOf(x)[1] % groups == 0,
          "weights of shape {0} do not suit an input of shape {1} in {2} "
          "groups",
          List{shapeOf(filter)}, List{shapeOf(x)}, groups);
  size_t rank = rankOf(x) - 2;
  Shape spatial = checkList("sizes", shapeOf(x).drop_front(2), rank, 1);
  Shape size =
      checkList("kernel_shape", shapeOf(filter).drop_front(2), rank, 1);
  require(
      node.findAttribute<ArrayRef<int64_t>>("kernel_shape").value_or(size) ==
          ArrayRef(size),
      "its kernel_shape is not that of the weights, {0}", List{size});
  Shape strides = readList(node, "strides", rank, 1);
  Shape dilations = readList(node, "dilations", rank, 1);
  Shape full;
  for (size_t axis = 0; axis < rank; ++axis)
    full.push_back((strides[axis] * (spatial[axis] - 1)) +
                   (dilations[axis] * (size[axis] - 1)) + 1);
  Shape crops = readCrops(node, spatial, full, strides);

  Shape pads;
  for (int64_t crop : crops)
    pads.push_back(std::max<int64_t>(crop, 0));
  checkList("pads", pads, 2 * rank, 0);
  for (size_t axis = 0; axis < rank; ++axis)
    full[axis] -= pads[axis] + pads[rank + axis];
  Shape shape = checkList("output_shape", full, rank, 1);
  shape.insert(shape.begin(), {shapeOf(x)[0], shapeOf(filter)[1] * groups});
  checkShape(shape);
  Value y = b.apply<ConvolutionInputGradOp>(
      typeOf(x).clone(shape), x, filter, strides, dilations,
      ArrayRef(pads).take_front(rank), ArrayRef(pads).drop_front(rank), groups);
  for (int64_t axis : axisRange(0, std::ssize(size))) {
    int64_t before = pads[axis] - crops[axis];
    int64_t after = pads[rank + axis] - crops[rank + axis];
    shape[axis + 2] += before + after;
    checkShape(shape);
    y = b.pad(y, axis + 2, before, after);
  }
  if (!node.hasInput(2))
    return y;
  Value bias = node.getInputLike(2, x);
  require(shapeOf(bias) == ArrayRef(shape[1]),
          "its bias must have the shape [{0}]", shape[1]);
  return b.add(y, b.broadcast(bias, shape, 1));
}

static Geometry readPool(Node &node, Value x) {
  return {node, x, node.getAttribute<ArrayRef<int64_t>>("kernel_shape"),
          node.getFlag("ceil_mode")};
}

/// Follows each spatial axis, now of the windows, by one within a window.
static Value unfold(TensorBuilder &b, Value x, const Geometry &pool,
                    ArrayRef<int64_t> positions, double padding) {
  for (int64_t axis = std::ssize(pool.size); axis-- > 0;) {
    Shape grid = {positions[axis], pool.size[axis]};
    int64_t padded =
        shapeOf(x)[axis + 2] + pool.padsBefore[axis] + pool.padsAfter[axis];
    checkShape(replaceAxis(shapeOf(x), axis + 2, padded));
    checkShape(replaceAxis(shapeOf(x), axis + 2, grid));
    Value starts =
        b.broadcast(buildRange(b, 0, pool.strides[axis], grid[0]), grid, 0);
    Value offsets = buildRange(b, 0, pool.dilations[axis], grid[1]);
    x = b.pad(x, axis + 2, pool.padsBefore[axis], pool.padsAfter[axis],
              padding);
    x = b.gather(x, b.add(starts, b.broadcast(offsets, grid, 1)), axis + 2);
  }
  return x;
}

/// Where in the flattened input each window has its first maximum.
static Value locateMaxima(TensorBuilder &b, Value x, Value maxima,
                          const Geometry &pool, bool isColumnMajor) {
  ArrayRef<int64_t> positions = shapeOf(maxima).drop_front(2);
  RankedTensorType type = typeOf(x).clone(b.getBuilder().getI64Type());
  Value windows = unfold(b, x, pool, positions, -HUGE_VAL);
  Value places = unfold(b, b.apply<IotaOp>(type), pool, positions,
                        static_cast<double>(type.getNumElements() - 1));
  Axes within;
  for (int64_t axis = 3; axis < rankOf(windows); axis += 2)
    within.push_back(axis);
  maxima =
      b.broadcast(maxima, shapeOf(windows), otherAxes(rankOf(windows), within));
  Value isBest = b.compare(Predicate::Equal, windows, maxima);
  Value last = b.integers(shapeOf(places), type.getNumElements() - 1);
  places = reduceMin(b, b.select(isBest, places, last), within);
  if (!isColumnMajor)
    return places;
  Axes order = axisRange(0, rankOf(x));
  std::reverse(order.begin() + 2, order.end());
  Value table = b.apply<IotaOp>(type.clone(selectSizes(shapeOf(x), order)));
  return b.gather(b.reshape(b.transpose(table, order), type.getNumElements()),
                  places, 0);
}

static Value convertMaxPool(Node &node, TensorBuilder &b) {
  bool isColumnMajor = node.getFlag("storage_order");
  // The integers that ONNX allows here have 8 bits.
  Value input = readImage(node, Elements::Numbers);
  Value x =
      holdsFloats(input) ? input : b.cast(input, b.getBuilder().getF32Type());
  Geometry pool = readPool(node, x);
  Value maxima = b.apply<MaxPoolOp>(pool.getType(x, shapeOf(x)[1]), x,
                                    pool.size, pool.strides, pool.dilations,
                                    pool.padsBefore, pool.padsAfter);
  if (node.isOutputUsed(1))
    node.setOutput(1, locateMaxima(b, x, maxima, pool, isColumnMajor));
  return b.cast(maxima, elementOf(input));
}

/// Adds up each window of each channel.
static Value sumWindows(TensorBuilder &b, Value x, Geometry pool) {
  // A window may be far larger than the input, and its end then never meets it.
  for (auto [size, dilation, before, length, after] :
       llvm::zip_equal(pool.size, pool.dilations, pool.padsBefore,
                       shapeOf(x).drop_front(2), pool.padsAfter)) {
    int64_t useful =
        std::max<int64_t>(llvm::divideCeilSigned(before + length, dilation), 1);
    int64_t idle = std::clamp<int64_t>(size - useful, 0, after / dilation);
    size -= idle;
    after -= idle * dilation;
  }
  Shape filter = pool.size;
  filter.insert(filter.begin(), {shapeOf(x)[1], 1});
  checkShape(filter);
  return pool.convolve(b, x, b.splat(typeOf(x).clone(filter), 1), Value(),
                       filter[0]);
}

static Value convertAveragePool(Node &node, TensorBuilder &b) {
  Value x = readImage(node);
  require(shapeOf(x)[1] > 0, "its input has no channels");
  Geometry pool = readPool(node, x);
  Value sums = sumWindows(b, x, pool);

  // The divisors are the sums over ones, wherever an element counts.
  Shape counted(shapeOf(x));
  counted[0] = counted[1] = 1;
  if (node.getFlag("count_include_pad")) {
    for (size_t axis = 0; axis < pool.size.size(); ++axis)
      counted[axis + 2] +=
          std::exchange(pool.padsBefore[axis], 0) +
          std::exchange(pool.padsAfter[axis], pool.overhang[axis]) -
          pool.overhang[axis];
    checkShape(counted);
  }
  if (llvm::sum_of(pool.padsBefore) + llvm::sum_of(pool.padsAfter) == 0)
    return b.div(sums, static_cast<double>(llvm::product_of(pool.size)));
  Value counts = sumWindows(b, b.splat(typeOf(x).clone(counted), 1), pool);
  return b.div(sums, b.broadcast(counts, shapeOf(sums)));
}

template <Value (TensorBuilder::*kReduce)(Value, ArrayRef<int64_t>)>
static Value convertGlobalPool(Node &node, TensorBuilder &b) {
  Value x = node.getInput(0, Elements::Floats);
  Axes spatial = axisRange(2, rankOf(x));
  return b.reshape((b.*kReduce)(x, spatial), keepAxes(shapeOf(x), spatial));
}

ArrayRef<Converter> importer::getWindowConverters() {
  static constexpr auto kConverters = std::to_array<Converter>({
      {"AveragePool", 1, convertAveragePool},
      {"Conv", 3, convertConv},
      {"ConvTranspose", 3, convertConvTranspose},
      {"GlobalAveragePool", 1, convertGlobalPool<&TensorBuilder::mean>},
      {"GlobalMaxPool", 1, convertGlobalPool<&TensorBuilder::maximum>},
      {"MaxPool", 1, convertMaxPool},
  });
  return kConverters;
}

// Paddle's ops in terms of ONNX's. Operands are in the order of Paddle's
// ops.yaml.

#include "Import/Paddle/Call.h"
#include "llvm/ADT/StringMap.h"

#include <numeric>

using namespace tuner;
using namespace tuner::importer;
using namespace tuner::importer::paddle;

using Attributes = SmallVector<AttributeRecord>;

static AttributeRecord integer(StringRef name, int64_t value) {
  return {name, value};
}
static AttributeRecord real(StringRef name, double value) {
  return {name, static_cast<float>(value)};
}

namespace {
/// The name of an ONNX operator, as an argument of a template.
struct Name {
  template <size_t kSize>
  constexpr Name(const char (&text)[kSize]) { // NOLINT(*-avoid-c-arrays)
    std::copy_n(text, kSize, letters.begin());
  }
  std::array<char, 16> letters{};
};
} // namespace

template <Name kOp, size_t kInputs>
static StringRef same(Call &op) {
  SmallVector<StringRef> inputs;
  for (size_t index = 0; index < kInputs; ++index)
    inputs.push_back(op[index]);
  return op.emit(kOp.letters.data(), inputs);
}

//===----------------------------------------------------------------------===//
// Constants and shapes
//===----------------------------------------------------------------------===//

static DataType readElement(Call &op) {
  return parseElement(op.get<std::string>("dtype"));
}

static StringRef full(Call &op) {
  double value = op.getReal("value");
  if (std::isfinite(value))
    op.getResult().known = &op.getAttribute("value");
  StringRef scalar = op.cast(op.real(value), readElement(op));
  return op.emit("Expand",
                 {scalar, op.integers(readIntegers(op.getAttribute("shape")))});
}

static StringRef fullIntArray(Call &op) {
  op.getResult().known = &op.getAttribute("value");
  return op.integers(readIntegers(op.getAttribute("value")));
}

static StringRef combine(Call &op) {
  for (size_t index = 0; op.hasInput(index); ++index)
    op.getResult().members.push_back(op[index]);
  return {};
}

static int64_t readAxis(Call &op, size_t index) {
  return static_cast<int64_t>(
      std::clamp(op.getKnown(index).get<double>(), -1e3, 1e3));
}

static StringRef concat(Call &op) {
  return op.emit("Concat", op.getInput(0).members,
                 integer("axis", readAxis(op, 1)));
}

static StringRef stack(Call &op) {
  auto axis = op.get<int64_t>("axis");
  SmallVector<StringRef> parts;
  for (StringRef member : op.getInput(0).members)
    parts.push_back(op.emit("Unsqueeze", {member, op.integers(axis)}));
  return op.emit("Concat", parts, integer("axis", axis));
}

template <Name kOp>
static StringRef withVector(Call &op) {
  return op.emit(kOp.letters.data(), {op[0], op.getVector(1)});
}

/// A size of -1 keeps the input's.
static StringRef expand(Call &op) {
  StringRef sizes = op.getVector(1);
  return op.emit("Expand", {op[0], op.emit("Abs", sizes)});
}

static StringRef flatten(Call &op) {
  auto start = op.get<int64_t>("start_axis");
  start += start < 0 ? op.getRank(0) : 0;
  Integers shape = op.getResult().shape;
  require(start >= 0 && start < std::ssize(shape), "there is no axis {0}",
          start);
  std::fill_n(shape.begin(), start, 0);
  shape[start] = -1;
  return op.emit("Reshape", {op[0], op.integers(shape)});
}

static StringRef transpose(Call &op) {
  return op.emit("Transpose", op[0],
                 {{"perm", op.save(readIntegers(op.getAttribute("perm")))}});
}

static StringRef slice(Call &op) {
  StringRef part =
      op.emit("Slice", {op[0], op.getVector(1), op.getVector(2),
                        op.integers(readIntegers(op.getAttribute("axes")))});
  Integers dropped = readIntegers(op.getAttribute("decrease_axis"));
  return dropped.empty() ? part
                         : op.emit("Squeeze", {part, op.integers(dropped)});
}

template <bool kUpper>
static StringRef triangle(Call &op) {
  return op.emit("Trilu", {op[0], op.integers(op.get<int64_t>("diagonal"))},
                 integer("upper", kUpper));
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

static StringRef scale(Call &op) {
  StringRef factor = op.emit(
      "CastLike", {op.emit("Reshape", {op[1], op.integers({})}), op[0]});
  StringRef bias = op.like(op[0], op.getReal("bias"));
  if (op.getReal("bias") == 0)
    return op.emit("Mul", {op[0], factor});
  if (op.get<bool>("bias_after_scale"))
    return op.emit("Add", {op.emit("Mul", {op[0], factor}), bias});
  return op.emit("Mul", {op.emit("Add", {op[0], bias}), factor});
}

static StringRef matmul(Call &op) {
  auto read = [&](size_t index, StringRef flag) {
    Integers order(op.getRank(index));
    if (order.size() < 2 || !op.get<bool>(flag))
      return op[index];
    std::iota(order.begin(), order.end(), 0);
    std::swap(order.end()[-1], order.end()[-2]);
    return op.emit("Transpose", op[index], {{"perm", op.save(order)}});
  };
  return op.emit("MatMul", {read(0, "transpose_x"), read(1, "transpose_y")});
}

template <Name kOp>
static StringRef reduce(Call &op) {
  return op.emit(kOp.letters.data(), {op[0], op.getVector(1)},
                 integer("keepdims", int64_t{op.get<bool>("keepdim")}));
}

template <Name kOp>
static StringRef alongAxis(Call &op) {
  return op.emit(kOp.letters.data(), op[0],
                 integer("axis", op.get<int64_t>("axis")));
}

static StringRef gelu(Call &op) {
  return op.emit("Gelu", op[0],
                 {{"approximate",
                   StringRef(op.get<bool>("approximate") ? "tanh" : "none")}});
}

//===----------------------------------------------------------------------===//
// Layers
//===----------------------------------------------------------------------===//

static StringRef embedding(Call &op) {
  StringRef rows = op.emit("Gather", {op[1], op[0]});
  auto padding = op.get<int64_t>("padding_idx");
  if (padding < 0)
    return rows;
  StringRef isPadding =
      op.emit("Equal", {op.emit("Unsqueeze", {op[0], op.integers(-1)}),
                        op.like(op[0], static_cast<double>(padding))});
  return op.emit("Where", {isPadding, op.like(rows, 0), rows});
}

static StringRef dropout(Call &op) {
  auto ratio = op.getKnown(2).get<double>();
  StringRef x = op[0];
  if (op.isTraining() || !op.get<bool>("is_test"))
    x = op.emit("Dropout",
                {x, op.real(ratio), op.cast(op.real(1), DataType::Bool)});
  if (op.get<std::string>("mode") == "upscale_in_train")
    return x;
  return op.emit("Mul", {x, op.like(x, 1 - ratio)});
}

static StringRef layerNorm(Call &op) {
  auto axis = op.get<int64_t>("begin_norm_axis");
  require(axis >= 0 && axis < op.getRank(0), "there is no axis {0}", axis);
  auto read = [&](size_t index, StringRef fallback) {
    if (!op.hasInput(index))
      return fallback;
    ArrayRef<int64_t> shape = ArrayRef(op.getInput(0).shape).drop_front(axis);
    return op.emit("Reshape", {op[index], op.integers(shape)});
  };
  return op.emit(
      "LayerNormalization", {op[0], read(1, op.like(op[0], 1)), read(2, "")},
      {integer("axis", axis), real("epsilon", op.getReal("epsilon"))});
}

static void requireChannelsFirst(Call &op) {
  auto format = op.get<std::string>("data_format");
  require(format.starts_with("NC"), "data_format='{0}' is not supported",
          format);
}

static StringRef batchNorm(Call &op) {
  requireChannelsFirst(op);
  bool trains = (op.isTraining() || !op.get<bool>("is_test")) &&
                !op.get<bool>("use_global_stats");
  Attributes attributes = {real("epsilon", op.getReal("epsilon")),
                           real("momentum", op.getReal("momentum")),
                           integer("training_mode", int64_t{trains})};
  if (trains)
    attributes.push_back(integer(kBiasedVariance, 1));
  return op.emit("BatchNormalization", {op[0], op[3], op[4], op[1], op[2]},
                 attributes);
}

static Attributes readWindow(Call &op) {
  requireChannelsFirst(op);
  Attributes attributes = {
      {"strides", op.save(readIntegers(op.getAttribute("strides")))}};
  auto algorithm = op.get<std::string>("padding_algorithm");
  Integers pads = readIntegers(op.getAttribute("paddings"));
  require(pads.size() == 2 || pads.size() == 4, "its paddings are malformed");
  pads = pads.size() == 2 ? Integers{pads[0], pads[1], pads[0], pads[1]}
                          : Integers{pads[0], pads[2], pads[1], pads[3]};
  if (algorithm == "SAME")
    attributes.push_back({"auto_pad", StringRef("SAME_UPPER")});
  else if (algorithm != "VALID")
    attributes.push_back({"pads", op.save(pads)});
  return attributes;
}

static StringRef convolution(Call &op) {
  Attributes attributes = readWindow(op);
  attributes.push_back(integer("group", op.get<int64_t>("groups")));
  // Paddle's SAME ignores them.
  if (op.get<std::string>("padding_algorithm") != "SAME")
    attributes.push_back(
        {"dilations", op.save(readIntegers(op.getAttribute("dilations")))});
  return op.emit("Conv", {op[0], op[1]}, attributes);
}

static StringRef pool(Call &op) {
  Attributes attributes = readWindow(op);
  bool isMax = op.get<std::string>("pooling_type") == "max";
  bool isAdaptive = op.get<bool>("adaptive");
  Integers size = readIntegers(op.getKnown(1));
  if (op.get<bool>("global_pooling") || (isAdaptive && size == Integers{1, 1}))
    return op.emit(isMax ? "GlobalMaxPool" : "GlobalAveragePool", op[0]);
  if (isAdaptive) {
    require(op.getRank(0) == 4 && size.size() == 2,
            "it needs two spatial axes");
    for (auto [length, count] :
         llvm::zip(ArrayRef(op.getInput(0).shape).drop_front(2), size)) {
      require(length > 0 && count > 0 && length % count == 0,
              "an adaptive pool must divide its input evenly");
      count = length / count;
    }
    attributes = {{"strides", op.save(size)}};
  }
  attributes.push_back({"kernel_shape", op.save(size)});
  attributes.push_back(
      integer("ceil_mode", int64_t{op.get<bool>("ceil_mode")}));
  if (!isMax && !isAdaptive && !op.get<bool>("exclusive")) {
    // Paddle counts as much padding at the end as there is at the start.
    Integers pads = readIntegers(op.getAttribute("paddings"));
    require(
        op.get<std::string>("padding_algorithm") != "SAME" &&
            (pads.size() == 2 || (pads[0] == pads[1] && pads[2] == pads[3])),
        "with exclusive=False, both ends of an axis need the same padding");
    attributes.push_back(integer("count_include_pad", 1));
  }
  return op.emit(isMax ? "MaxPool" : "AveragePool", op[0], attributes);
}

Translation paddle::findTranslation(StringRef name) {
  static const llvm::StringMap<Translation> kTranslations = {
      {"abs", same<"Abs", 1>},
      {"add", same<"Add", 2>},
      {"assign", same<"Identity", 1>},
      {"batch_norm", batchNorm},
      {"cast", [](Call &op) { return op.cast(op[0], readElement(op)); }},
      {"combine", combine},
      {"concat", concat},
      {"conv2d", convolution},
      {"cos", same<"Cos", 1>},
      {"depthwise_conv2d", convolution},
      {"divide", same<"Div", 2>},
      {"dropout", dropout},
      {"embedding", embedding},
      {"equal", same<"Equal", 2>},
      {"erf", same<"Erf", 1>},
      {"exp", same<"Exp", 1>},
      {"expand", expand},
      {"flatten", flatten},
      {"full", full},
      {"full_int_array", fullIntArray},
      {"gelu", gelu},
      {"greater_than", same<"Greater", 2>},
      {"hardswish", same<"HardSwish", 1>},
      {"layer_norm", layerNorm},
      {"leaky_relu",
       [](Call &op) {
         return op.emit("LeakyRelu", op[0],
                        real("alpha", op.getReal("negative_slope")));
       }},
      {"less_than", same<"Less", 2>},
      {"log", same<"Log", 1>},
      {"log_softmax", alongAxis<"LogSoftmax">},
      {"matmul", matmul},
      {"max", reduce<"ReduceMax">},
      {"maximum", same<"Max", 2>},
      {"mean", reduce<"ReduceMean">},
      {"minimum", same<"Min", 2>},
      {"multiply", same<"Mul", 2>},
      {"not_equal",
       [](Call &op) { return op.emit("Not", same<"Equal", 2>(op)); }},
      {"pool2d", pool},
      {"pow",
       [](Call &op) {
         return op.emit("Pow", {op[0], op.like(op[0], op.getReal("y"))});
       }},
      {"relu", same<"Relu", 1>},
      {"relu6",
       [](Call &op) {
         return op.emit("Clip", {op[0], op.like(op[0], 0), op.like(op[0], 6)});
       }},
      {"reshape", withVector<"Reshape">},
      {"scale", scale},
      {"shape", same<"Shape", 1>},
      {"shape64", same<"Shape", 1>},
      {"sigmoid", same<"Sigmoid", 1>},
      {"silu", same<"Swish", 1>},
      {"sin", same<"Sin", 1>},
      {"slice", slice},
      {"softmax", alongAxis<"Softmax">},
      {"sqrt", same<"Sqrt", 1>},
      {"squeeze", withVector<"Squeeze">},
      {"stack", stack},
      {"subtract", same<"Sub", 2>},
      {"swish", same<"Swish", 1>},
      {"tanh", same<"Tanh", 1>},
      {"transpose", transpose},
      {"tril", triangle<false>},
      {"triu", triangle<true>},
      {"unsqueeze", withVector<"Unsqueeze">},
      {"where", same<"Where", 3>},
  };
  // These are the builtin dialect and that of the operators. A closing
  // underscore says that the op may work in place.
  if (!name.consume_front("0.") && !name.consume_front("1."))
    return nullptr;
  return kTranslations.lookup(name.rtrim('_'));
}

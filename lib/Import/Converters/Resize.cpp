// Resize, one axis after another: each element of the result is a weighted sum
// of a few of the input, by tables that are made at import.

#include "Import/Converters/Converters.h"

#include <cmath>

using namespace tuner;
using namespace tuner::importer;

/// Of the tables of an axis.
constexpr double kMaxEntries = 1 << 22;

namespace {

struct AxisMap {
  int64_t axis = 0, from = 0, to = 0;
  double scale = 1;
  /// The region of interest, as shares of the input.
  double start = 0, end = 1;
  /// Whether the scale is `to / from`, as opposed to a float of the model.
  bool isRatio = false;

  /// Gives a whole number where one is meant, since that picks the element.
  double unscale(double x) const {
    return isRatio ? x * static_cast<double>(from) / static_cast<double>(to)
                   : static_cast<float>(x) / static_cast<float>(scale);
  }
};

class Resizer {
public:
  explicit Resizer(Node &node)
      : mode(node.getChoice("mode", {"nearest", "linear", "cubic"})),
        rounding(node.getChoice(
            "nearest_mode",
            {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"})),
        coordinates(
            node.getChoice("coordinate_transformation_mode",
                           {"half_pixel", "half_pixel_symmetric",
                            "pytorch_half_pixel", "align_corners", "asymmetric",
                            "tf_half_pixel_for_nn", "tf_crop_and_resize"})),
        cubic(node.getReal("cubic_coeff_a", -0.75)),
        outside(node.getReal("extrapolation_value", 0)),
        excludesOutside(node.getFlag("exclude_outside")),
        smooths(node.getFlag("antialias")) {}

  bool crops() const { return coordinates == "tf_crop_and_resize"; }

  Value resize(TensorBuilder &b, Value x, const AxisMap &map) const {
    if (map.from == map.to && map.scale == 1 && !crops() &&
        coordinates != "tf_half_pixel_for_nn")
      return x;
    require(mode == "nearest" || holdsFloats(x), "its input must hold floats");
    double length = map.scale * static_cast<double>(map.from);
    if (coordinates == "align_corners" &&
        std::abs(length - static_cast<double>(map.to)) > 1e-3)
      emitWarning(b.getLoc())
          << "Resize aligns the corners of axis " << map.axis
          << " to a fractional length, as ONNX defines it, but PyTorch and "
             "onnxruntime round that down; export with a size, not a scale";
    x = mode == "nearest" ? pick(b, x, map) : interpolate(b, x, map);
    if (!crops())
      return x;
    SmallVector<bool> isWithin;
    for (int64_t index : llvm::seq(map.to))
      isWithin.push_back(locate(map, index) >= 0 &&
                         locate(map, index) <=
                             static_cast<double>(map.from - 1));
    Value within =
        spread(b, ArrayRef(isWithin), b.getBuilder().getI1Type(), x, map);
    return b.select(within, x, b.splatLike(x, outside));
  }

private:
  /// Where in the input an element of the result lies.
  double locate(const AxisMap &map, int64_t index) const {
    auto x = static_cast<double>(index);
    auto from = static_cast<double>(map.from);
    double to = map.isRatio ? static_cast<double>(map.to) : map.scale * from;
    if (coordinates == "asymmetric")
      return map.unscale(x);
    if (coordinates == "tf_half_pixel_for_nn")
      return map.unscale(x + 0.5);
    if (crops()) {
      double share = map.to == 1 ? 0.5 : x / (to - 1);
      return (map.start + (share * (map.end - map.start))) * (from - 1);
    }
    if (coordinates == "align_corners")
      return map.to == 1 ? 0 : x * (from - 1) / (to - 1);
    if (coordinates == "pytorch_half_pixel" && map.to == 1)
      return 0;
    double shift = coordinates == "half_pixel_symmetric"
                       ? from / 2 * (1 - (static_cast<double>(map.to) / to))
                       : 0;
    return shift + map.unscale(x + 0.5) - 0.5;
  }

  static int64_t clampToAxis(double place, const AxisMap &map) {
    return place > 0 ? static_cast<int64_t>(
                           std::min(place, static_cast<double>(map.from - 1)))
                     : 0;
  }

  template <typename T>
  static Value tabulate(TensorBuilder &b, ArrayRef<T> values, Type element) {
    return b.constant(DenseElementsAttr::get(
        RankedTensorType::get(std::ssize(values), element), values));
  }
  template <typename T>
  static Value spread(TensorBuilder &b, ArrayRef<T> values, Type element,
                      Value model, const AxisMap &map) {
    return b.broadcast(tabulate(b, values, element), shapeOf(model), map.axis);
  }
  static Value take(TensorBuilder &b, Value x, ArrayRef<int64_t> places,
                    const AxisMap &map) {
    return b.gather(x, tabulate(b, places, b.getBuilder().getI64Type()),
                    map.axis);
  }

  Value pick(TensorBuilder &b, Value x, const AxisMap &map) const {
    SmallVector<int64_t> places;
    for (int64_t index : llvm::seq(map.to)) {
      double place = locate(map, index);
      if (rounding.starts_with("round"))
        place += rounding.ends_with("ceil") ? 0.5 : -0.5;
      bool goesUp = rounding == "ceil" || rounding == "round_prefer_floor";
      places.push_back(
          clampToAxis(goesUp ? std::ceil(place) : std::floor(place), map));
    }
    return take(b, x, places, map);
  }

  /// The triangle, or the cubic kernel of Keys.
  double weigh(double distance) const {
    if (mode == "linear")
      return std::max(1 - distance, 0.0);
    if (distance <= 1)
      return ((((cubic + 2) * distance) - (cubic + 3)) * distance * distance) +
             1;
    return distance < 2 ? cubic * (distance - 1) * std::pow(distance - 2, 2)
                        : 0;
  }

  Value interpolate(TensorBuilder &b, Value input, const AxisMap &map) const {
    constexpr double kMaxReach = 512;
    double stretch = smooths ? std::min(map.scale, 1.0) : 1;
    double reach = std::ceil((mode == "linear" ? 1 : 2) / stretch);
    require(reach <= kMaxReach &&
                2 * reach * static_cast<double>(map.to) <= kMaxEntries,
            "cannot interpolate from {0} to {1} elements", map.from, map.to);
    auto taps = static_cast<size_t>(2 * reach);
    std::vector<SmallVector<int64_t>> places(taps);
    std::vector<SmallVector<float>> weights(taps);
    for (int64_t index : llvm::seq(map.to)) {
      double center = locate(map, index);
      float total = 0;
      for (size_t tap = 0; tap < taps; ++tap) {
        double place =
            std::floor(center) + 1 - reach + static_cast<double>(tap);
        int64_t within = places[tap].emplace_back(clampToAxis(place, map));
        bool counts = !excludesOutside || static_cast<double>(within) == place;
        total += weights[tap].emplace_back(
            counts ? weigh(std::abs(place - center) * stretch) : 0);
      }
      for (SmallVector<float> &column : weights)
        column.back() = total == 0 ? 0 : column.back() / total;
    }

    Value x = b.widen(input);
    Value sum;
    for (size_t tap = 0; tap < taps; ++tap) {
      Value term = take(b, x, places[tap], map);
      Value factors = spread(b, ArrayRef(weights[tap]),
                             b.getBuilder().getF32Type(), term, map);
      term = b.mul(term, b.cast(factors, elementOf(term)));
      sum = sum ? b.add(sum, term) : term;
    }
    return b.cast(sum, elementOf(input));
  }

  StringRef mode, rounding, coordinates;
  double cubic, outside;
  bool excludesOutside, smooths;
};

} // namespace

static SmallVector<double> readList(Node &node, size_t index, size_t length) {
  HostTensor known = node.getKnown(index, Elements::Numbers);
  require(std::cmp_equal(known.size(), length),
          "the input '{0}' must have {1} elements, not {2}",
          node.getInputName(index), length, known.size());
  return llvm::map_to_vector(llvm::seq(known.size()),
                             [&](int64_t each) { return known.getReal(each); });
}

/// From the sizes if they are given, and else from the scales.
static void readLengths(Node &node, MutableArrayRef<AxisMap> maps) {
  StringRef policy = node.getChoice("keep_aspect_ratio_policy",
                                    {"stretch", "not_larger", "not_smaller"});
  bool hasSizes = node.hasInput(3) && countElements(node.getInput(3)) > 0;
  SmallVector<double> given = readList(node, hasSizes ? 3 : 2, maps.size());
  SmallVector<double> scales = given;
  for (auto [map, scale] : llvm::zip(maps, scales))
    scale /= hasSizes ? static_cast<double>(map.from) : 1;
  for (auto [map, scale, size] : llvm::zip(maps, scales, given)) {
    map.scale = scale;
    map.isRatio = hasSizes && policy == "stretch";
    if (hasSizes && policy != "stretch")
      map.scale = *(policy == "not_larger" ? llvm::min_element(scales)
                                           : llvm::max_element(scales));
    // The scales are floats, and 0.6 of 5 is meant to be 3.
    double length = map.scale * static_cast<double>(map.from);
    length =
        hasSizes ? std::round(length) : std::floor(static_cast<float>(length));
    require(length >= 1 && length <= kMaxEntries,
            "cannot resize an axis of size {0} by {1}", map.from, size);
    map.to = static_cast<int64_t>(length);
  }
}

static Value convertResize(Node &node, TensorBuilder &b) {
  Value x = node.getInput(0);
  Axes axes = axisRange(0, rankOf(x));
  if (auto given = node.findAttribute<ArrayRef<int64_t>>("axes"))
    axes = resolveAxes(*given, rankOf(x));
  SmallVector<AxisMap> maps;
  for (int64_t axis : axes)
    maps.push_back({axis, shapeOf(x)[axis]});
  Resizer resizer(node);
  readLengths(node, maps);
  if (resizer.crops()) {
    SmallVector<double> region = readList(node, 1, 2 * maps.size());
    for (auto [index, map] : llvm::enumerate(maps)) {
      map.start = region[index];
      map.end = region[maps.size() + index];
    }
  }
  for (const AxisMap &map : maps) {
    checkShape(replaceAxis(shapeOf(x), map.axis, map.to));
    x = resizer.resize(b, x, map);
  }
  return x;
}

ArrayRef<Converter> importer::getResizeConverters() {
  static constexpr auto kConverters = std::to_array<Converter>({
      {"Resize", 4, convertResize},
  });
  return kConverters;
}

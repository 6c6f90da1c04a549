// Matmuls, and the ops that slide a window.

#include "Codegen/ScalarEmitter.h"
#include "Export/Linalg/Lowering.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace tuner;

/// What a contraction adds to: zeros, or `bias` along `axis`.
static Value startSum(LoopBuilder &b, Operation *op, Value bias = {},
                      int64_t axis = 0) {
  Type wide =
      elementOf(op->getOperand(0)).isF64() ? b.getF64Type() : b.getF32Type();
  RankedTensorType type = typeOf(op->getResult(0)).clone(wide);
  if (!bias)
    return b.fill(type, 0);
  return b.map({{bias, b.loops(axis)}}, type, [&](ValueRange elements) {
    return b.convert(elements[0], wide);
  });
}

static Value lower(LoopBuilder &b, MatmulOp op) {
  int64_t rank = rankOf(op);
  auto index = [&](Value matrix, int64_t row, int64_t column, bool isSwapped) {
    Element element{matrix, b.loops(0, rankOf(matrix) - 2)};
    element.indices.append(
        b.loops({isSwapped ? column : row, isSwapped ? row : column}));
    return element;
  };
  Value sum = startSum(b, op, op.getBias(), rank - 1);
  return b.contract(index(op.getLhs(), rank - 2, rank, op.getTransposeLhs()),
                    index(op.getRhs(), rank, rank - 1, op.getTransposeRhs()),
                    b.whole(sum));
}

namespace {

/// Indexes the tensors of a window op, which end in the spatial axes. The loops
/// from `first` on run over the window's positions, and then within it.
class Slider {
public:
  Slider(LoopBuilder &b, Window window, ArrayRef<int64_t> size, int64_t first)
      : b(b), window(window), size(size), first(first), axes(std::ssize(size)) {
  }

  Element atPosition(Value tensor, ArrayRef<int64_t> leading) {
    return index(tensor, leading, b.loops(first, first + axes));
  }
  Element withinWindow(Value tensor, ArrayRef<int64_t> leading) {
    return index(tensor, leading, b.loops(first + axes, first + (2 * axes)));
  }
  /// Gives the loops within the window their bounds.
  Element measureWindow() {
    return withinWindow(b.empty(RankedTensorType::get(size, b.getF32Type())),
                        {});
  }

  /// The element of the op's input that the window is on.
  Element slideOverInput(Value input, ArrayRef<int64_t> leading,
                         double padding) {
    Shape shape(shapeOf(input));
    Shape starts(shape.size(), 0);
    for (int64_t axis : llvm::seq(axes)) {
      starts.end()[axis - axes] = window.padsBefore[axis];
      shape.end()[axis - axes] +=
          window.padsBefore[axis] + window.padsAfter[axis];
    }
    Value padded =
        b.embed(input, shape, starts, Shape(shape.size(), 1), padding);
    return slide(padded, leading, window.strides);
  }

  /// With positions that are those of the op's `input`, the element of a result
  /// whose window, taken from its end, is on that position.
  Element slideOverResult(Value result, Value input, ArrayRef<int64_t> leading,
                          double gap) {
    Shape shape(shapeOf(result));
    Shape needed = shape;
    Shape starts(shape.size(), 0);
    Shape skipped = starts;
    Shape strides(shape.size(), 1);
    for (int64_t axis : llvm::seq(axes)) {
      size_t at = shape.size() - axes + axis;
      starts[at] = window.dilations[axis] * (size[axis] - 1);
      strides[at] = window.strides[axis];
      skipped[at] = window.padsBefore[axis];
      needed[at] = shapeOf(input).end()[axis - axes] + starts[at];
      shape[at] = skipped[at] + needed[at] + window.padsAfter[axis];
    }
    Value spread = b.embed(result, shape, starts, strides, gap);
    return slide(b.slice(spread, skipped, needed), leading, Shape(axes, 1));
  }

  /// Within a body, how far into the window the loops are along `axis`.
  Value getOffset(int64_t axis) { return b.counter(first + axes + axis); }
  /// The same in row-major order of all axes, as i64.
  Value getOffset() {
    ScalarEmitter scalars(b);
    Value offset = getOffset(0);
    for (int64_t axis : llvm::seq<int64_t>(1, axes)) {
      offset = arith::MulIOp::create(
          b, offset, scalars.integer(offset.getType(), size[axis]));
      offset = scalars.add(offset, getOffset(axis));
    }
    return b.fromIndex(offset);
  }

private:
  Element index(Value tensor, ArrayRef<int64_t> leading,
                const Indices &spatial) {
    Element element{tensor, b.loops(leading)};
    element.indices.append(spatial);
    return element;
  }
  Element slide(Value tensor, ArrayRef<int64_t> leading,
                ArrayRef<int64_t> strides) {
    Indices spatial;
    for (int64_t axis : llvm::seq(axes))
      spatial.push_back(
          (b.getAffineDimExpr(first + axis) * strides[axis]) +
          (b.getAffineDimExpr(first + axes + axis) * window.dilations[axis]));
    return index(tensor, leading, spatial);
  }

  LoopBuilder &b;
  Window window;
  ArrayRef<int64_t> size;
  int64_t first, axes;
};

} // namespace

// A convolution's loops before the spatial ones.
constexpr int64_t kRow = 0, kGroup = 1, kFeature = 2, kChannel = 3, kSpace = 4;

static Value splitGroups(LoopBuilder &b, Value tensor, int64_t axis,
                         int64_t groups) {
  ArrayRef<int64_t> shape = shapeOf(tensor);
  return b.reshape(tensor,
                   replaceAxis(shape, axis, {groups, shape[axis] / groups}));
}

static Value lower(LoopBuilder &b, ConvolutionOp op) {
  Slider slider(b, op.getWindow(), shapeOf(op.getFilter()).drop_front(2),
                kSpace);
  Value input = splitGroups(b, op.getInput(), 1, op.getGroups());
  Value filter = splitGroups(b, op.getFilter(), 0, op.getGroups());
  Value sum =
      splitGroups(b, startSum(b, op, op.getBias(), 1), 1, op.getGroups());
  return b.contract(slider.slideOverInput(input, {kRow, kGroup, kChannel}, 0),
                    slider.withinWindow(filter, {kGroup, kFeature, kChannel}),
                    slider.atPosition(sum, {kRow, kGroup, kFeature}));
}

static Value lower(LoopBuilder &b, ConvolutionFilterGradOp op) {
  Slider slider(b, op.getWindow(), shapeOf(op).drop_front(2), kSpace);
  Value input = splitGroups(b, op.getInput(), 1, op.getGroups());
  Value gradient = splitGroups(b, op.getGradient(), 1, op.getGroups());
  Value sum = splitGroups(b, startSum(b, op), 0, op.getGroups());
  return b.contract(slider.slideOverInput(input, {kRow, kGroup, kChannel}, 0),
                    slider.atPosition(gradient, {kRow, kGroup, kFeature}),
                    slider.withinWindow(sum, {kGroup, kFeature, kChannel}));
}

/// Reverses the spatial axes.
static Value flip(LoopBuilder &b, Value filter) {
  return b.map({}, typeOf(filter), [&](ValueRange) {
    SmallVector<Value> place = {b.counter(0), b.counter(1)};
    for (int64_t axis : axisRange(2, rankOf(filter))) {
      Value last = arith::ConstantIndexOp::create(b, shapeOf(filter)[axis] - 1);
      place.push_back(arith::SubIOp::create(b, last, b.counter(axis)));
    }
    return b.extract(filter, place);
  });
}

static Value lower(LoopBuilder &b, ConvolutionInputGradOp op) {
  Slider slider(b, op.getWindow(), shapeOf(op.getFilter()).drop_front(2),
                kSpace);
  Value gradient = splitGroups(b, op.getGradient(), 1, op.getGroups());
  Value filter = splitGroups(b, flip(b, op.getFilter()), 0, op.getGroups());
  Value sum = splitGroups(b, startSum(b, op), 1, op.getGroups());
  return b.contract(
      slider.slideOverResult(gradient, op, {kRow, kGroup, kFeature}, 0),
      slider.withinWindow(filter, {kGroup, kFeature, kChannel}),
      slider.atPosition(sum, {kRow, kGroup, kChannel}));
}

static Value findMaxima(LoopBuilder &b, Slider &slider, const Element &input,
                        RankedTensorType type) {
  Value lowest = b.fill(type, -HUGE_VAL);
  return b.nest({input, slider.measureWindow()},
                slider.atPosition(lowest, {0, 1}), [&](ValueRange elements) {
                  return arith::MaximumFOp::create(b, elements[0], elements[2]);
                });
}

static Value lower(LoopBuilder &b, MaxPoolOp op) {
  Slider slider(b, op.getWindow(), op.getSize(), 2);
  return findMaxima(b, slider,
                    slider.slideOverInput(op.getInput(), {0, 1}, -HUGE_VAL),
                    op.getType());
}

static Value lower(LoopBuilder &b, MaxPoolGradOp op) {
  Slider slider(b, op.getWindow(), op.getSize(), 2);
  RankedTensorType pooled = typeOf(op.getGradient());
  auto last = static_cast<double>(llvm::product_of(op.getSize()) - 1);
  Element input = slider.slideOverInput(op.getInput(), {0, 1}, -HUGE_VAL);
  Value maxima = findMaxima(b, slider, input, pooled);

  // How far from its window's end the first maximum lies.
  Value none = b.fill(pooled.clone(b.getI64Type()), -1);
  Value winners =
      b.nest({input, slider.atPosition(maxima, {0, 1}), slider.measureWindow()},
             slider.atPosition(none, {0, 1}), [&](ValueRange elements) {
               Value wins = arith::CmpFOp::create(b, arith::CmpFPredicate::UEQ,
                                                  elements[0], elements[1]);
               Value end = b.number(b.getI64Type(), last);
               Value distance =
                   arith::SubIOp::create(b, end, slider.getOffset());
               distance = arith::SelectOp::create(b, wins, distance,
                                                  b.number(b.getI64Type(), -1));
               return arith::MaxSIOp::create(b, distance, elements[3]);
             });

  Value sum = startSum(b, op);
  return b.nest(
      {slider.slideOverResult(op.getGradient(), op, {0, 1}, 0),
       slider.slideOverResult(winners, op, {0, 1}, -1), slider.measureWindow()},
      slider.atPosition(sum, {0, 1}), [&](ValueRange elements) {
        Value wins = arith::CmpIOp::create(b, arith::CmpIPredicate::eq,
                                           elements[1], slider.getOffset());
        Value term = b.convert(elements[0], elementOf(sum));
        term =
            arith::SelectOp::create(b, wins, term, b.number(elementOf(sum), 0));
        return arith::AddFOp::create(b, term, elements[3]);
      });
}

Value tuner::lowerContraction(LoopBuilder &b, Operation *op) {
  return TypeSwitch<Operation *, Value>(op)
      .Case<MatmulOp, ConvolutionOp, ConvolutionFilterGradOp,
            ConvolutionInputGradOp, MaxPoolOp, MaxPoolGradOp>([&](auto each) {
        return b.cast(b.reshape(lower(b, each), shapeOf(each)),
                      elementOf(each));
      })
      .Default(Value());
}

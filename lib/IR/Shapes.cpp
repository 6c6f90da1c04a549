#include "tuner/IR/Shapes.h"

#include "llvm/ADT/Sequence.h"

namespace tuner {

Axes axisRange(int64_t begin, int64_t end) {
  return llvm::to_vector<6>(llvm::seq(begin, std::max(begin, end)));
}

Axes otherAxes(int64_t rank, ArrayRef<int64_t> axes) {
  Axes others;
  for (int64_t axis = 0; axis < rank; ++axis)
    if (!llvm::is_contained(axes, axis))
      others.push_back(axis);
  return others;
}

Shape selectSizes(ArrayRef<int64_t> shape, ArrayRef<int64_t> axes) {
  Shape sizes;
  for (int64_t axis : axes)
    sizes.push_back(shape[axis]);
  return sizes;
}

Shape replaceAxis(ArrayRef<int64_t> shape, int64_t axis,
                  ArrayRef<int64_t> sizes) {
  Shape result(shape.take_front(axis));
  llvm::append_range(result, sizes);
  llvm::append_range(result, shape.drop_front(axis + 1));
  return result;
}

Shape rowMajorStrides(ArrayRef<int64_t> shape) {
  Shape strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis > 1; --axis)
    strides[axis - 2] = strides[axis - 1] * shape[axis - 1];
  return strides;
}

Shape Window::countPositions(ArrayRef<int64_t> spatial,
                             ArrayRef<int64_t> size) const {
  Shape positions;
  for (size_t axis = 0; axis < spatial.size(); ++axis) {
    int64_t extent = (size[axis] - 1) * dilations[axis] + 1;
    int64_t slack = spatial[axis] + padsBefore[axis] + padsAfter[axis] - extent;
    positions.push_back(llvm::divideFloorSigned(slack, strides[axis]) + 1);
  }
  return positions;
}

NormLayout::NormLayout(int64_t rank, bool overBatch)
    : featureAxis(overBatch ? 1 : rank - 1) {
  normalizedAxes = overBatch ? otherAxes(rank, featureAxis) : Axes{featureAxis};
  statisticAxes = otherAxes(rank, normalizedAxes);
}

} // namespace tuner

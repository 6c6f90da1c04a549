#include "tuner/IR/Evaluate.h"

#include "llvm/ADT/APSInt.h"

using namespace tuner;

static APFloat roundTo(Type element, double value) {
  APFloat rounded(value);
  bool losesInfo = false;
  rounded.convert(cast<FloatType>(element).getFloatSemantics(),
                  APFloat::rmNearestTiesToEven, &losesInfo);
  return rounded;
}

HostTensor::HostTensor(DenseElementsAttr constant)
    : type(cast<RankedTensorType>(constant.getType())) {
  words.reserve(type.getNumElements());
  if (holdsFloats()) {
    for (const APFloat &value : constant.getValues<APFloat>())
      words.push_back(std::bit_cast<int64_t>(value.convertToDouble()));
    return;
  }
  for (const APInt &value : constant.getValues<APInt>())
    words.push_back(value.getBitWidth() == 1 ? int64_t{value.getBoolValue()}
                                             : value.getSExtValue());
}

void HostTensor::setInteger(int64_t index, int64_t value) {
  if (holdsFloats())
    return setReal(index, static_cast<double>(value));
  unsigned bits = type.getElementTypeBitWidth();
  words[index] =
      bits == 1 ? int64_t{value != 0} : llvm::SignExtend64(value, bits);
}

void HostTensor::setReal(int64_t index, double value) {
  Type element = type.getElementType();
  if (holdsFloats()) {
    words[index] = std::bit_cast<int64_t>(
        element.isF32() ? static_cast<double>(static_cast<float>(value))
                        : roundTo(element, value).convertToDouble());
    return;
  }
  if (element.isInteger(1))
    return setInteger(index, int64_t{value != 0});
  llvm::APSInt saturated(element.getIntOrFloatBitWidth(), /*isUnsigned=*/false);
  bool isExact = false;
  APFloat(value).convertToInteger(saturated, APFloat::rmTowardZero, &isExact);
  words[index] = saturated.getSExtValue();
}

DenseElementsAttr HostTensor::toAttribute() const {
  if (holdsFloats()) {
    SmallVector<APFloat> values;
    for (int64_t index = 0; index < size(); ++index)
      values.push_back(roundTo(type.getElementType(), getReal(index)));
    return DenseElementsAttr::get(type, values);
  }
  unsigned bits = type.getElementTypeBitWidth();
  SmallVector<APInt> values;
  for (int64_t word : words)
    values.emplace_back(bits, word, /*isSigned=*/bits > 1);
  return DenseElementsAttr::get(type, values);
}

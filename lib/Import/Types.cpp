#include "Import/Types.h"

#include "Import/Errors.h"
#include "mlir/IR/Builders.h"
#include "tuner/IR/Dialect.h"

using namespace tuner;
using namespace tuner::importer;
using storage::ElementType;

bool importer::isFloat(DataType type) {
  return llvm::is_contained({DataType::Float, DataType::Float16,
                             DataType::BFloat16, DataType::Double},
                            type);
}

ElementType importer::getStoredElement(DataType type) {
  switch (type) {
  case DataType::Float:
    return ElementType::F32;
  case DataType::UInt8:
    return ElementType::U8;
  case DataType::Int8:
    return ElementType::I8;
  case DataType::Int16:
    return ElementType::I16;
  case DataType::Int32:
    return ElementType::I32;
  case DataType::Int64:
    return ElementType::I64;
  case DataType::Bool:
    return ElementType::Bool;
  case DataType::Float16:
    return ElementType::F16;
  case DataType::Double:
    return ElementType::F64;
  case DataType::BFloat16:
    return ElementType::BF16;
  default:
    refuse("ONNX element type {0} is not supported; only float, double, "
           "float16, bfloat16, bool, uint8 and int8 to int64 are",
           static_cast<int32_t>(type));
  }
}

Type importer::convertElement(DataType type, MLIRContext *context) {
  Builder builder(context);
  switch (getStoredElement(type)) {
  case ElementType::Bool:
    return builder.getI1Type();
  case ElementType::U8:
  case ElementType::I8:
  case ElementType::I16:
  case ElementType::I32:
    return builder.getI32Type();
  case ElementType::I64:
    return builder.getI64Type();
  case ElementType::BF16:
    return builder.getBF16Type();
  case ElementType::F16:
    return builder.getF16Type();
  case ElementType::F32:
    return builder.getF32Type();
  case ElementType::F64:
    return builder.getF64Type();
  }
  llvm_unreachable("unknown element type");
}

RankedTensorType importer::convertType(const TensorRecord &tensor,
                                       MLIRContext *context) {
  checkShape(tensor.shape);
  return RankedTensorType::get(tensor.shape,
                               convertElement(tensor.element, context));
}

void importer::checkShape(ArrayRef<int64_t> shape) {
  require(std::ssize(shape) <= kMaxRank,
          "a tensor can have up to {0} axes, not {1}", kMaxRank, shape.size());
  require(isSupportedShape(shape),
          "the shape {0} has a negative size, or more than {1} elements",
          List{shape}, kMaxElements);
}

template <typename From, typename To>
static DenseElementsAttr convertEach(std::span<const std::byte> bytes,
                                     RankedTensorType type) {
  SmallVector<To> values;
  for (size_t offset = 0; offset < bytes.size(); offset += sizeof(From)) {
    From value = 0;
    std::memcpy(&value, &bytes[offset], sizeof(From));
    values.push_back(static_cast<To>(value));
  }
  return DenseElementsAttr::get(type, ArrayRef(values));
}

DenseElementsAttr importer::convertValues(const storage::TensorView &view,
                                          RankedTensorType type) {
  switch (view.type.element) {
  case ElementType::Bool:
    return convertEach<uint8_t, bool>(view.bytes, type);
  case ElementType::U8:
    return convertEach<uint8_t, int32_t>(view.bytes, type);
  case ElementType::I8:
    return convertEach<int8_t, int32_t>(view.bytes, type);
  case ElementType::I16:
    return convertEach<int16_t, int32_t>(view.bytes, type);
  default:
    return DenseElementsAttr::getFromRawBuffer(
        type,
        {reinterpret_cast<const char *>(view.bytes.data()), view.bytes.size()});
  }
}

// From ONNX's types to those of files and of the dialect.

#ifndef IMPORT_TYPES_H
#define IMPORT_TYPES_H

#include "Import/Model.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "tuner/IR/Shapes.h"
#include "tuner/Storage/Tensors.h"

namespace tuner::importer {

bool isFloat(DataType type);

/// These throw for a type that is not supported. In the dialect, integers of
/// fewer than 32 bits are i32.
storage::ElementType getStoredElement(DataType type);
Type convertElement(DataType type, MLIRContext *context);
RankedTensorType convertType(const TensorRecord &tensor, MLIRContext *context);

/// Throws unless a tensor can have this shape.
void checkShape(ArrayRef<int64_t> shape);

/// The values of a tensor, as a constant of the type that it converts to.
DenseElementsAttr convertValues(const storage::TensorView &view,
                                RankedTensorType type);

} // namespace tuner::importer

#endif // IMPORT_TYPES_H

#include "tuner/IR/Dialect.h"

#include "IR/Marks.h"
#include "mlir/Bytecode/BytecodeImplementation.h"

#include "tuner/IR/Dialect.cpp.inc"
#include "tuner/IR/Interfaces.cpp.inc"

using namespace tuner;

std::optional<std::string> tuner::describeUnknownFormat(int64_t version) {
  if (version >= 1 && version <= TunerDialect::kFormatVersion)
    return std::nullopt;
  return (Twine("the file has format version ") + Twine(version) +
          ", but this release of tuner reads 1 to " +
          Twine(TunerDialect::kFormatVersion))
      .str();
}

namespace {

struct FormatVersion : DialectVersion {
  explicit FormatVersion(int64_t number) : number(number) {}
  int64_t number;
};

struct VersionedBytecode : BytecodeDialectInterface {
  explicit VersionedBytecode(Dialect *dialect)
      : BytecodeDialectInterface(dialect) {}

  void writeVersion(DialectBytecodeWriter &writer) const final {
    writer.writeSignedVarInt(TunerDialect::kFormatVersion);
  }

  std::unique_ptr<DialectVersion>
  readVersion(DialectBytecodeReader &reader) const final {
    int64_t number = 0;
    if (failed(reader.readSignedVarInt(number)))
      return nullptr;
    if (std::optional<std::string> fault = describeUnknownFormat(number)) {
      reader.emitError(*fault);
      return nullptr;
    }
    return std::make_unique<FormatVersion>(number);
  }
};

} // namespace

void TunerDialect::initialize() {
  registerAttributesAndTypes();
  registerCollectiveOps();
  registerContractionOps();
  registerElementwiseOps();
  registerMovementOps();
  registerNetworkOps();
  registerPlanOps();
  registerProgramOps();
  registerPrecisionSupport();
  addInterfaces<VersionedBytecode>();
}

Operation *TunerDialect::materializeConstant(OpBuilder &builder,
                                             Attribute value, Type type,
                                             Location loc) {
  auto elements = dyn_cast<DenseIntOrFPElementsAttr>(value);
  if (!elements || elements.getType() != type)
    return nullptr;
  return ConstantOp::create(builder, loc, elements);
}

static bool isProfile(Attribute value) {
  auto entries = dyn_cast<DictionaryAttr>(value);
  return entries && llvm::all_of(entries, [](NamedAttribute entry) {
           auto figures = dyn_cast<DenseF64ArrayAttr>(entry.getValue());
           return figures && figures.size() == 3 &&
                  llvm::all_of(figures.asArrayRef(), [](double figure) {
                    return figure >= 0 && std::isfinite(figure);
                  });
         });
}

static LogicalResult verifyRole(Operation *op, Attribute role) {
  auto text = dyn_cast<StringAttr>(role);
  if (!text || op->getParentOfType<ProgramOp>()) {
    if (isa<RoleAttr>(role))
      return success();
    return op->emitError("\"tuner.role\" must be a #tuner.role, got ") << role;
  }
  if (symbolizeRole(text))
    return success();
  return op->emitError("the role must be forward, backward or recompute, got ")
         << text
         << (text.getValue().starts_with_insensitive("optimi")
                 ? "; the plan brings the optimizer, so return the gradients "
                   "and declare it in tuner.optimizer"
                 : "");
}

LogicalResult TunerDialect::verifyOperationAttribute(Operation *op,
                                                     NamedAttribute attribute) {
  StringAttr name = attribute.getName();
  Attribute value = attribute.getValue();
  auto require = [&](bool holds, StringRef what) -> LogicalResult {
    if (holds)
      return success();
    return op->emitError() << name << " must be " << what << ", got " << value;
  };
  auto number = dyn_cast<IntegerAttr>(value);
  bool isCount =
      number && number.getType().isSignlessInteger(64) && number.getInt() >= 0;

  if (name == getStageAttrHelper().getName() && isa<ConstantOp>(op))
    return op->emitError(
        "a constant cannot start a stage, since passes move and "
        "merge constants; annotate the op that uses it");
  if (name == getStageAttrHelper().getName() ||
      name == getOriginAttrHelper().getName())
    return require(isCount, "an i64 that is not negative");
  if (name == getRoleAttrHelper().getName())
    return verifyRole(op, value);
  if (name == marks::kOptimizer)
    return require(isa<OptimizerAttr>(value), "a #tuner.optimizer");
  if (name == marks::kLossScaler)
    return require(isa<LossScalerAttr>(value), "a #tuner.loss_scaler");
  if (name == getWeightsAttrHelper().getName())
    return require(isa<StringAttr>(value), "a string");
  if (name == getDeviceAttrHelper().getName())
    return require(isa<DictionaryAttr>(value), "a dictionary");
  if (name == getProfileAttrHelper().getName())
    return require(isProfile(value),
                   "a dictionary of seconds, FLOPs and bytes");
  if (name != getFormatAttrHelper().getName())
    return op->emitError() << "unknown attribute " << name;
  if (failed(require(isCount, "a version number")))
    return failure();
  if (std::optional<std::string> fault = describeUnknownFormat(number.getInt()))
    return emitError(op->getLoc(), *fault);
  return success();
}

bool tuner::isSupportedShape(ArrayRef<int64_t> shape) {
  int64_t elements = 1;
  for (int64_t size : shape)
    if (size < 0 ||
        llvm::MulOverflow(elements, std::max<int64_t>(size, 1), elements))
      return false;
  return std::ssize(shape) <= kMaxRank && elements <= kMaxElements;
}

bool tuner::isSupportedTensor(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor || tensor.getEncoding() || !isSupportedShape(tensor.getShape()))
    return false;
  Type element = tensor.getElementType();
  if (auto integer = dyn_cast<IntegerType>(element))
    return integer.isSignless() &&
           llvm::is_contained({1U, 32U, 64U}, integer.getWidth());
  return isa<Float32Type, BFloat16Type, Float16Type, Float64Type>(element);
}

int64_t tuner::countBytes(Type tensorType) {
  auto tensor = cast<RankedTensorType>(tensorType);
  return tensor.getNumElements() *
         llvm::divideCeil(tensor.getElementTypeBitWidth(), 8);
}

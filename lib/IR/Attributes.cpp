#include "tuner/IR/Dialect.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

#include <bit>
#include <cmath>

#include "tuner/IR/Enums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "tuner/IR/Attributes.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "tuner/IR/Types.cpp.inc"

using namespace tuner;

void TunerDialect::registerAttributesAndTypes() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "tuner/IR/Attributes.cpp.inc"
      >();
  addTypes<
#define GET_TYPEDEF_LIST
#include "tuner/IR/Types.cpp.inc"
      >();
}

namespace {
struct Setting {
  StringLiteral name;
  double OptimizerSettings::*member;
};
} // namespace

/// The settings that a rule has.
static SmallVector<Setting> listSettings(OptimizerKind kind) {
  SmallVector<Setting> settings = {
      {"lr", &OptimizerSettings::learningRate},
      {"weight_decay", &OptimizerSettings::weightDecay}};
  if (kind == OptimizerKind::Momentum)
    settings.push_back({"momentum", &OptimizerSettings::momentum});
  if (kind == OptimizerKind::Adam || kind == OptimizerKind::AdamW)
    settings.append({{"beta1", &OptimizerSettings::beta1},
                     {"beta2", &OptimizerSettings::beta2},
                     {"epsilon", &OptimizerSettings::epsilon}});
  return settings;
}

ArrayRef<StringLiteral> OptimizerSettings::getStateNames() const {
  static constexpr StringLiteral kVelocity = "momentum_buffer";
  static constexpr std::array<StringLiteral, 2> kMoments = {"exp_avg",
                                                            "exp_avg_sq"};
  if (kind == OptimizerKind::SGD)
    return {};
  if (kind == OptimizerKind::Momentum)
    return kVelocity;
  return kMoments;
}

llvm::hash_code tuner::hash_value(const OptimizerSettings &settings) {
  return llvm::hash_combine(settings.kind,
                            std::bit_cast<uint64_t>(settings.learningRate));
}

LogicalResult
OptimizerAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                      OptimizerSettings settings) {
  for (auto [name, member] : listSettings(settings.kind)) {
    double value = settings.*member;
    if (!std::isfinite(value) || value < 0)
      return emitError() << name << " must be finite and not negative, got "
                         << value;
    if (name.starts_with("beta") && value >= 1)
      return emitError() << name << " must be below 1, got " << value;
  }
  return success();
}

/// Parses a float, or an integer in its place.
static ParseResult parseNumber(AsmParser &parser, double &number) {
  SMLoc loc = parser.getCurrentLocation();
  Attribute literal;
  if (parser.parseAttribute(literal))
    return failure();
  if (auto real = dyn_cast<FloatAttr>(literal))
    number = real.getValueAsDouble();
  else if (auto integer = dyn_cast<IntegerAttr>(literal))
    number = integer.getValue().signedRoundToDouble();
  else
    return parser.emitError(loc, "expected a number");
  return success();
}

Attribute OptimizerAttr::parse(AsmParser &parser, Type) {
  SMLoc start = parser.getCurrentLocation();
  if (parser.parseLess())
    return {};
  FailureOr<OptimizerKind> kind = FieldParser<OptimizerKind>::parse(parser);
  if (failed(kind))
    return {};

  OptimizerSettings settings(*kind);
  SmallVector<Setting> unset = listSettings(*kind);
  while (succeeded(parser.parseOptionalComma())) {
    SMLoc loc = parser.getCurrentLocation();
    StringRef name;
    if (parser.parseKeyword(&name))
      return {};
    auto *setting = llvm::find_if(
        unset, [&](const Setting &each) { return each.name == name; });
    if (setting == unset.end()) {
      InFlightDiagnostic error = parser.emitError(loc)
                                 << "unknown or repeated setting '" << name
                                 << "'; " << stringifyEnum(*kind) << " has ";
      llvm::interleaveComma(listSettings(*kind), error,
                            [&](const Setting &each) { error << each.name; });
      return {};
    }
    if (parser.parseEqual() || parseNumber(parser, settings.*setting->member))
      return {};
    unset.erase(setting);
  }
  if (parser.parseGreater())
    return {};
  return parser.getChecked<OptimizerAttr>(start, parser.getContext(), settings);
}

void OptimizerAttr::print(AsmPrinter &printer) const {
  OptimizerSettings settings = getSettings();
  OptimizerSettings defaults(settings.kind);
  printer << '<' << stringifyEnum(settings.kind);
  for (auto [name, member] : listSettings(settings.kind)) {
    if (settings.*member == defaults.*member && name != "lr")
      continue;
    printer << ", " << name << " = ";
    printer.printFloat(APFloat(settings.*member));
  }
  printer << '>';
}

#include "tuner/IR/Dialect.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"

#include <bit>
#include <cmath>

#include "tuner/IR/Enums.cpp.inc"

using namespace tuner;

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

template <>
struct mlir::FieldParser<Real> {
  static FailureOr<Real> parse(AsmParser &parser) {
    Real number;
    if (parseNumber(parser, number.value))
      return failure();
    return number;
  }
};

namespace tuner {
static AsmPrinter &operator<<(AsmPrinter &printer, Real number) {
  printer.printFloat(APFloat(number.value));
  return printer;
}
} // namespace tuner

llvm::hash_code tuner::hash_value(Real number) {
  return llvm::hash_value(APFloat(number.value + 0.0));
}

#define GET_ATTRDEF_CLASSES
#include "tuner/IR/Attributes.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "tuner/IR/Types.cpp.inc"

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

//===----------------------------------------------------------------------===//
// Named numbers
//===----------------------------------------------------------------------===//

namespace {
template <typename Settings>
struct Setting {
  StringLiteral name;
  double Settings::*member;
};
} // namespace

template <typename Settings>
using SettingList = SmallVector<Setting<Settings>>;

/// Parses `name = number, ...` for `owner`, which has the `known` settings.
template <typename Settings>
static ParseResult parseSettings(AsmParser &parser, StringRef owner,
                                 const SettingList<Settings> &known,
                                 Settings &settings) {
  SettingList<Settings> unset = known;
  return parser.parseCommaSeparatedList([&]() -> ParseResult {
    SMLoc loc = parser.getCurrentLocation();
    StringRef name;
    if (parser.parseKeyword(&name))
      return failure();
    auto *setting = llvm::find_if(
        unset, [&](const auto &each) { return each.name == name; });
    if (setting == unset.end()) {
      InFlightDiagnostic error = parser.emitError(loc)
                                 << "unknown or repeated setting '" << name
                                 << "'; " << owner << " has ";
      llvm::interleaveComma(known, error,
                            [&](const auto &each) { error << each.name; });
      return error;
    }
    double &number = settings.*setting->member;
    unset.erase(setting);
    return failure(parser.parseEqual() || parseNumber(parser, number));
  });
}

/// Prints the first setting, and the others where they are not the default.
template <typename Settings>
static void printSettings(AsmPrinter &printer,
                          const SettingList<Settings> &known,
                          const Settings &settings, const Settings &defaults) {
  for (auto [index, setting] : llvm::enumerate(known)) {
    double number = settings.*setting.member;
    if (index > 0 && number == defaults.*setting.member)
      continue;
    printer << (index > 0 ? ", " : "") << setting.name << " = ";
    if (number > 1 && number < 1e15 && number == std::floor(number))
      printer << static_cast<int64_t>(number);
    else
      printer.printFloat(APFloat(number));
  }
}

//===----------------------------------------------------------------------===//
// OptimizerAttr
//===----------------------------------------------------------------------===//

/// The settings that a rule has.
static SettingList<OptimizerSettings> listSettings(OptimizerKind kind) {
  SettingList<OptimizerSettings> settings = {
      {"lr", &OptimizerSettings::learningRate},
      {"weight_decay", &OptimizerSettings::weightDecay}};
  if (kind == OptimizerKind::Momentum || kind == OptimizerKind::LARS)
    settings.push_back({"momentum", &OptimizerSettings::momentum});
  if (kind == OptimizerKind::LARS)
    settings.append({{"coefficient", &OptimizerSettings::coefficient},
                     {"epsilon", &OptimizerSettings::epsilon}});
  if (llvm::is_contained(
          {OptimizerKind::Adam, OptimizerKind::AdamW, OptimizerKind::LAMB},
          kind))
    settings.append({{"beta1", &OptimizerSettings::beta1},
                     {"beta2", &OptimizerSettings::beta2},
                     {"epsilon", &OptimizerSettings::epsilon}});
  return settings;
}

OptimizerSettings::OptimizerSettings(OptimizerKind kind) : kind(kind) {
  if (kind == OptimizerKind::AdamW || kind == OptimizerKind::LAMB)
    weightDecay = 0.01;
  if (kind == OptimizerKind::LARS) {
    weightDecay = 5e-4;
    epsilon = 0;
  }
}

ArrayRef<StringLiteral> OptimizerSettings::getStateNames() const {
  static constexpr StringLiteral kVelocity = "momentum_buffer";
  static constexpr std::array<StringLiteral, 2> kMoments = {"exp_avg",
                                                            "exp_avg_sq"};
  if (kind == OptimizerKind::SGD)
    return {};
  if (kind == OptimizerKind::Momentum || kind == OptimizerKind::LARS)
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

Attribute OptimizerAttr::parse(AsmParser &parser, Type) {
  SMLoc start = parser.getCurrentLocation();
  if (parser.parseLess())
    return {};
  FailureOr<OptimizerKind> kind = FieldParser<OptimizerKind>::parse(parser);
  if (failed(kind))
    return {};
  OptimizerSettings settings(*kind);
  if ((succeeded(parser.parseOptionalComma()) &&
       parseSettings(parser, stringifyEnum(*kind), listSettings(*kind),
                     settings)) ||
      parser.parseGreater())
    return {};
  return parser.getChecked<OptimizerAttr>(start, parser.getContext(), settings);
}

void OptimizerAttr::print(AsmPrinter &printer) const {
  OptimizerKind kind = getSettings().kind;
  printer << '<' << stringifyEnum(kind) << ", ";
  printSettings(printer, listSettings(kind), getSettings(),
                OptimizerSettings(kind));
  printer << '>';
}

//===----------------------------------------------------------------------===//
// LossScalerAttr
//===----------------------------------------------------------------------===//

static SettingList<LossScaler> listScalerSettings() {
  return {{"scale", &LossScaler::scale},
          {"growth", &LossScaler::growth},
          {"growth_interval", &LossScaler::growthInterval},
          {"backoff", &LossScaler::backoff},
          {"backoff_interval", &LossScaler::backoffInterval}};
}

llvm::hash_code tuner::hash_value(const LossScaler &settings) {
  return llvm::hash_value(std::bit_cast<uint64_t>(settings.scale));
}

LogicalResult
LossScalerAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                       LossScaler settings) {
  return settings.verify(emitError);
}

Attribute LossScalerAttr::parse(AsmParser &parser, Type) {
  SMLoc start = parser.getCurrentLocation();
  LossScaler settings;
  if (parser.parseLess() ||
      parseSettings(parser, "a loss scaler", listScalerSettings(), settings) ||
      parser.parseGreater())
    return {};
  return parser.getChecked<LossScalerAttr>(start, parser.getContext(),
                                           settings);
}

void LossScalerAttr::print(AsmPrinter &printer) const {
  printer << '<';
  printSettings(printer, listScalerSettings(), getSettings(), LossScaler());
  printer << '>';
}

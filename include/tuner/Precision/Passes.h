// Mixed precision, for any dialect whose ops have the precision interface.

#ifndef TUNER_PRECISION_PASSES_H
#define TUNER_PRECISION_PASSES_H

#include "mlir/Pass/Pass.h"
#include "tuner/Device/Device.h"
#include "tuner/Precision/Interfaces.h"
#include "tuner/Precision/Ranges.h"

namespace tuner {

enum class PrecisionLevel : uint8_t { OD, O1, O2 };

/// The options of `--amp-bf16` and `--amp-fp16`.
struct MixedPrecisionOptions {
  NarrowType type = NarrowType::BF16;
  PrecisionLevel level = PrecisionLevel::O1;
  std::vector<std::string> allow, deny, denyNames;
  Ranges ranges;
  /// The path of a policy, or the name of a built-in one.
  std::string policy;
  std::vector<std::string> narrowSignatures;
  /// For the functions that come to compute in fp16, and whether it replaces
  /// one that they declare.
  std::optional<LossScaler> scaler = LossScaler();
  bool replacesScaler = false;
  /// If not null, gets a table of the decisions.
  raw_ostream *explanation = nullptr;
};

/// What those passes do. On failure the module is unchanged.
LogicalResult assignMixedPrecision(ModuleOp module,
                                   const MixedPrecisionOptions &options);

/// Prints which list each op of the loaded dialects is on for this device.
LogicalResult printPrecisionLists(const Device &device,
                                  const MixedPrecisionOptions &options,
                                  raw_ostream &stream);

/// Takes `OD`, `O1` and `O2` in any letter case.
std::optional<PrecisionLevel> parsePrecisionLevel(StringRef name);

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tuner/Precision/Passes.h.inc"

} // namespace tuner

#endif // TUNER_PRECISION_PASSES_H

// What a device can compute, how fast, and in how much memory.

#ifndef TUNER_DEVICE_DEVICE_H
#define TUNER_DEVICE_DEVICE_H

#include "mlir/IR/BuiltinOps.h"
#include "tuner/Device/OpSet.h"

namespace tuner {

enum class NarrowType : uint8_t { BF16, FP16 };

inline StringRef stringifyNarrowType(NarrowType type) {
  return type == NarrowType::BF16 ? "bf16" : "fp16";
}

enum class OpSupport : uint8_t { None, ForwardOnly, Full };

/// What a device can do in one 16-bit type.
struct TypeSupport {
  OpSupport lookup(OperationName op) const;

  /// Of dense contractions, in FLOP/s.
  std::optional<double> rate;
  /// Whether the ops in none of the sets are supported.
  bool hasAllOps = false;
  OpSet ops, forwardOps, missingOps;
};

/// A figure is absent if the description does not give it. All functions that
/// can fail report why.
struct Device {
  /// Adds a built-in device, described as in a file that has no `base`. Call it
  /// before any pass runs. A name that is taken then means the new device.
  static void registerBuiltin(StringRef name, StringRef description);
  static SmallVector<StringRef> getBuiltinNames();
  static FailureOr<Device> getBuiltin(StringRef name, Location loc);
  static FailureOr<Device> readFile(StringRef path, MLIRContext *context);
  /// The device of this module or one around it, else one that has every op.
  static FailureOr<Device> getAttached(ModuleOp module);

  void attachTo(ModuleOp module) const;
  /// Writes what `readFile` reads.
  void print(raw_ostream &stream) const;

  const TypeSupport &getSupport(NarrowType type) const {
    return type == NarrowType::BF16 ? bf16 : fp16;
  }

  std::string name, description;
  /// In bytes, bytes a second, and FLOP/s. Links count one direction.
  std::optional<double> memory, memoryBandwidth, linkBandwidth, f32Rate;
  /// The devices that those links join, and what each has to other nodes.
  std::optional<int64_t> nodeSize;
  std::optional<double> networkBandwidth;
  /// The share of the rates that the best contraction reaches.
  std::optional<double> bestShare;
  /// What attention reaches in any type, in FLOP/s, and the share of a matmul's
  /// rate that a convolution reaches.
  std::optional<double> attentionRate, convolutionShare;
  /// The simple operations on one element that fused kernels do in a second.
  std::optional<double> pointwiseRate;
  /// The share of a transfer during which the device can compute.
  std::optional<double> linkOverlap;
  TypeSupport fp16, bf16;
  /// The keys whose figures are disputed, derived or from third parties.
  SmallVector<std::string> unverified;
  /// All of the above, as it was written.
  DictionaryAttr fields;
};

} // namespace tuner

#endif // TUNER_DEVICE_DEVICE_H

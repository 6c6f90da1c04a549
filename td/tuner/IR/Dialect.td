#ifndef TUNER_IR_DIALECT_TD
#define TUNER_IR_DIALECT_TD

include "mlir/IR/DialectBase.td"

def Tuner_Dialect : Dialect {
  let name = "tuner";
  let cppNamespace = "::tuner";
  let summary = "Training steps, from a forward graph to a plan of jobs";
  let description = [{
    Compute ops work on value tensors of static shape, and broadcast only
    through `tuner.broadcast`. Contractions, norms, softmax, losses and sums
    compute in f32 or wider whatever their operands' types, and declare the type
    of their result. Every other conversion is a `tuner.cast`.

    A module holds `tuner.parameter`s and either one `tuner.program`, forward or
    differentiated, or a `tuner.plan` with its `tuner.subprogram`s.

    | Attribute | On | Meaning |
    |---|---|---|
    | `tuner.format = N` | the module | The version of the text format; 1 if absent. |
    | `tuner.weights = "path"` | the module | The file that holds the parameters' values. |
    | `tuner.device = {...}` | the module | The device that `--attach-device` named. |
    | `tuner.profile = {...}` | the module | The times that `--attach-profile` read. |
    | `tuner.stage = N` | an op | The pipeline stage that the user wants it in or, with several chunks a stage, the chunk. |
    | `tuner.role = #tuner.role<backward>` | an op | Its role: forward, backward, or recompute for a copy of a forward op in the backward pass. Without one, an op is backward if an operand is. In a plain function a string such as `"backward"` will do. |
    | `tuner.origin = N` | an op | Shared by a forward op and the backward ops and copies derived from it. |

    Those that mark a plain function are listed under `--adopt-function`.
  }];

  let discardableAttrs = (ins
    "::mlir::IntegerAttr":$format,
    "::mlir::StringAttr":$weights,
    "::mlir::DictionaryAttr":$device,
    "::mlir::DictionaryAttr":$profile,
    "::mlir::IntegerAttr":$stage,
    "::tuner::RoleAttr":$role,
    "::mlir::IntegerAttr":$origin
  );

  let hasConstantMaterializer = 1;
  let hasOperationAttrVerify = 1;
  let hasRegionArgAttrVerify = 1;
  let hasRegionResultAttrVerify = 1;
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;

  let extraClassDeclaration = [{
    /// The version of the text and bytecode formats that this release writes.
    static constexpr int64_t kFormatVersion = 1;

  private:
    void registerAttributesAndTypes();
    void registerCollectiveOps();
    void registerContractionOps();
    void registerElementwiseOps();
    void registerMovementOps();
    void registerNetworkOps();
    void registerPlanOps();
    void registerPrecisionSupport();
    void registerProgramOps();

  public:
  }];
}

#endif // TUNER_IR_DIALECT_TD

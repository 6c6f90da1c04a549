#include "Import/Trainability.h"

#include "Import/Errors.h"
#include "Import/Types.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/GlobPattern.h"

using namespace tuner;
using namespace tuner::importer;

namespace {

/// What the loss does with a value, from least to most like a parameter.
enum class Use : uint8_t {
  /// Sends it no gradient.
  None,
  /// Takes it as a statistic or a table, which only computed values are trained
  /// through.
  Buffer,
  Arithmetic,
  /// Takes it as the weight or bias of a layer.
  Weight
};

} // namespace

static bool castsToFloat(const NodeRecord &node) {
  return llvm::any_of(node.attributes, [](const AttributeRecord &attribute) {
    const auto *type = std::get_if<int64_t>(&attribute.value);
    return attribute.name == "to" && type &&
           isFloat(static_cast<DataType>(*type));
  });
}

/// How a node whose result has the use `result` uses its input `index`.
static Use getUse(const NodeRecord &node, size_t index, Use result) {
  Use passedOn = index == 0 ? result : Use::None;
  Use first = index == 0 ? Use::Arithmetic : Use::None;
  if (node.op == "Cast")
    return castsToFloat(node) ? passedOn : Use::None;
  return llvm::StringSwitch<Use>(node.op)
      .Cases({"Identity", "CastLike", "Transpose"}, passedOn)
      .Cases({"MatMul", "Gemm", "Conv", "PRelu", "LayerNormalization",
              "RMSNormalization", "InstanceNormalization", "GroupNormalization",
              "ConvTranspose", "Einsum"},
             Use::Weight)
      .Case("BatchNormalization", index < 3 ? Use::Weight : Use::Buffer)
      .Cases({"RotaryEmbedding", "SoftmaxCrossEntropyLoss",
              "NegativeLogLikelihoodLoss"},
             index == 0 ? Use::Arithmetic : Use::Buffer)
      .Cases({"Dropout", "Pad", "Clip", "Resize"}, first)
      .Cases({"Shape", "Size", "Range", "OneHot", "ArgMax", "ArgMin", "IsNaN",
              "IsInf", "Equal", "Less", "LessOrEqual", "Greater",
              "GreaterOrEqual"},
             Use::None)
      .Default(Use::Arithmetic);
}

static DenseMap<StringRef, Use> findUses(const Model &model) {
  DenseMap<StringRef, Use> uses = {{model.outputs.front(), Use::Arithmetic}};
  for (const NodeRecord &node : llvm::reverse(model.nodes)) {
    Use result = Use::None;
    for (StringRef output : node.outputs)
      if (!output.empty())
        result = std::max(result, uses.lookup(output));
    if (result == Use::None)
      continue;
    for (auto [index, input] : llvm::enumerate(node.inputs)) {
      Use &use = uses[input];
      use = std::max(use, getUse(node, index, result));
    }
  }
  return uses;
}

/// `isSuspect` says that the exporter would have named or marked a parameter.
static bool isLearnedByUse(const TensorRecord &tensor, Use use,
                           bool isSuspect) {
  if (use != Use::Arithmetic)
    return use == Use::Weight;
  bool isScalar =
      llvm::all_of(tensor.shape, [](int64_t size) { return size == 1; });
  return !isSuspect && (!isScalar || tensor.name.ends_with(".weight") ||
                        tensor.name.ends_with(".bias"));
}

/// Buffers that are used as a parameter would be, under their usual names.
static bool isNamedLikeBuffer(StringRef name) {
  static constexpr auto kEndings = std::to_array<StringLiteral>(
      {"running_mean", "running_var", "inv_freq", "cos_cached", "sin_cached"});
  return llvm::any_of(kEndings,
                      [&](StringRef ending) { return name.ends_with(ending); });
}

DenseSet<StringRef> importer::findLearned(const Model &model) {
  DenseSet<StringRef> sources(llvm::from_range, model.sourceParameters);
  auto isSource = [&](StringRef name) { return sources.contains(name); };
  std::optional<DenseMap<StringRef, Use>> uses;
  auto isLearned = [&](const InitializerRecord &initializer) {
    if (!initializer.kind.empty())
      return initializer.kind == "PARAMETER";
    if (isSource(initializer.name))
      return true;
    if (!sources.empty() && !initializer.foldedFrom.empty())
      return llvm::any_of(initializer.foldedFrom, isSource);
    if (!uses)
      uses = findUses(model);
    return !isNamedLikeBuffer(initializer.name) &&
           isLearnedByUse(initializer, uses->lookup(initializer.name),
                          !sources.empty() ||
                              isGeneratedName(initializer.name));
  };

  DenseSet<StringRef> learned;
  for (const InitializerRecord &initializer : model.initializers)
    if (isFloat(initializer.element) && isLearned(initializer))
      learned.insert(initializer.name);
  return learned;
}

DenseSet<StringRef> importer::findNamed(const Model &model, StringRef flag,
                                        ArrayRef<std::string> patterns,
                                        Location file) {
  DenseSet<StringRef> sources(llvm::from_range, model.sourceParameters);
  DenseSet<StringRef> exported;
  for (const InitializerRecord &initializer : model.initializers) {
    exported.insert(initializer.name);
    exported.insert_range(initializer.foldedFrom);
  }
  DenseSet<StringRef> named;
  for (StringRef pattern : patterns) {
    // A pattern that is no valid glob may still be a name.
    std::optional<llvm::GlobPattern> glob =
        llvm::expectedToOptional(llvm::GlobPattern::create(pattern));
    auto matches = [&](StringRef name) {
      return name == pattern || (glob && glob->match(name));
    };
    auto matchesSource = [&](StringRef name) {
      return sources.contains(name) && matches(name);
    };
    bool isMatched = false;
    for (const InitializerRecord &initializer : model.initializers) {
      if (matches(initializer.name) ||
          (pattern == "vectors" && initializer.shape.size() < 2) ||
          llvm::any_of(initializer.foldedFrom, matchesSource)) {
        named.insert(initializer.name);
        isMatched = true;
      }
    }
    require(isMatched, "--{0}={1} matches no initializer{2}", flag, pattern,
            llvm::any_of(sources, matches)
                ? "; the export has a tied or merged parameter under only one "
                  "of its names"
                : "");
    auto lacking = llvm::find_if(model.sourceParameters, [&](StringRef name) {
      return !exported.contains(name) && matches(name);
    });
    if (lacking != model.sourceParameters.end())
      emitWarning(file) << "--" << flag << "=" << pattern << " matches '"
                        << *lacking << "', which the export lacks; if that is "
                        << "tied to another parameter, name the other too";
  }
  return named;
}

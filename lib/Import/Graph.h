// The program under construction, and its values by their ONNX names.

#ifndef IMPORT_GRAPH_H
#define IMPORT_GRAPH_H

#include "Import/Model.h"
#include "Import/Objective.h"

namespace tuner::importer {

class TensorReader;

class Graph {
public:
  /// Adds a program without inputs to `module`.
  Graph(const Model &model, TensorReader &reader, ModuleOp module,
        const OptimizerSettings &optimizer);

  ProgramOp getProgram() const { return program; }
  /// Appends to the program.
  OpBuilder &getBuilder() { return builder; }
  int64_t getOpset() const { return model.opset; }
  int64_t countRows() { return shapeOf(program.getArgument(0)).front(); }

  Value addInput(StringRef name, RankedTensorType type);
  /// Returns null if there is no such input.
  Value findInput(StringRef name);

  /// Makes an initializer a parameter or, if it is small and not a parameter of
  /// the source model, a constant.
  void addInitializer(const InitializerRecord &tensor, bool isLearned,
                      bool isFrozen, bool hasNoDecay);

  /// Counts a use ahead of the conversion, which builds only what is used.
  void addUse(StringRef name) { ++entries[name].uses; }
  bool isUsed(StringRef name) const;

  /// These throw if the name is taken.
  void define(StringRef name, Value tensor);
  void defineSequence(StringRef name, SmallVector<Value> tensors);

  /// These throw unless the name is defined as such. The first use of an
  /// initializer reads it, at `loc`.
  Value getTensor(StringRef name, Location loc);
  ArrayRef<Value> getSequence(StringRef name) const;

  /// The frozen parameter that holds a running statistic for its only user.
  /// Without one, returns null and notes the name as stale.
  ParameterOp findStatisticBuffer(StringRef name);
  ArrayRef<StringRef> getStaleStatistics() const { return staleStatistics; }

  /// The values of a small initializer that does not train, or null.
  DenseElementsAttr readSetting(StringRef name);

  DenseElementsAttr readConstant(const TensorRecord &tensor);
  /// Returns one op for all equal constants.
  Value getConstant(DenseElementsAttr value, Location loc);

  int64_t takeRandomStream() { return streams++; }

  /// Notes that `mean` is the sum of losses divided by a count.
  void addMean(Value mean, Objective parts) { means[mean] = parts; }
  std::optional<Objective> findMean(Value mean) const;

private:
  struct Entry {
    int64_t uses = 0;
    bool isDefined = false;
    /// Whether a batch norm may update it.
    bool isStatistic = false;
    Value tensor;
    /// For an initializer, its type and one of the other two.
    RankedTensorType type;
    ParameterOp parameter;
    DenseElementsAttr constant;
    /// One that is no parameter of the source model.
    const TensorRecord *setting = nullptr;
  };

  Entry &declare(StringRef name);

  const Model &model;
  TensorReader &reader;
  OpBuilder builder;
  ProgramOp program;
  DenseMap<StringRef, Entry> entries;
  DenseMap<StringRef, SmallVector<Value>> sequences;
  DenseMap<Attribute, Value> constants;
  DenseMap<Value, Objective> means;
  SmallVector<StringRef> staleStatistics;
  int64_t streams = 0;
};

} // namespace tuner::importer

#endif // IMPORT_GRAPH_H

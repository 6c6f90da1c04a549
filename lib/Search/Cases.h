// Reads a job and its layout from the named cells of a row.

#ifndef TUNER_LIB_SEARCH_CASES_H
#define TUNER_LIB_SEARCH_CASES_H

#include "tuner/Search/Estimator.h"
#include "tuner/Storage/Table.h"

#include <map>

namespace tuner::search {

struct Case {
  Job job;
  Layout layout;
  /// What a run showed, and its `status` said.
  std::optional<double> stepSeconds, peakBytes;
  std::optional<bool> fits;
  LocationAttr loc;
};

/// Gives the cell of a column, which is empty if there is none.
using Cells = function_ref<StringRef(StringRef)>;

/// What the column `target` of the first row says, if anything.
std::optional<Software> readSoftware(const storage::Table &table);

/// Owns the models of the cases that it has read.
class CaseReader {
public:
  explicit CaseReader(MLIRContext &context) : context(context) {}

  /// Takes the place of the shapes in the cells.
  void setModel(Model *given) { model = given; }
  /// Takes the place of `gpu`.
  void setDevice(Device given) { device = std::move(given); }
  void setSoftware(Software given) { software = given; }
  Software getSoftware() const { return software; }
  MLIRContext &getContext() const { return context; }

  /// Reports a fault at `loc`. Only a run that `isMeasured` has an outcome, and
  /// keeps a built-in `gpu` of its own whatever the device.
  FailureOr<Case> read(Cells cells, Location loc, bool isMeasured = false);
  FailureOr<std::vector<Case>> read(const storage::Table &table,
                                    bool isMeasured = false);

private:
  FailureOr<Device> findDevice(StringRef name, Location loc, bool isMeasured);
  FailureOr<Model *> findModel(const ModelShape &shape);

  MLIRContext &context;
  Model *model = nullptr;
  std::optional<Device> device;
  Software software = Software::Framework;
  std::map<ModelShape, std::unique_ptr<Model>> models;
  llvm::StringMap<Device> devices;
};

} // namespace tuner::search

#endif // TUNER_LIB_SEARCH_CASES_H

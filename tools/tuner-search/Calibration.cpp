#include "tuner-search/Calibration.h"

#include "Search/PartCosts.h"
#include "Support/Quantities.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace tuner;
using namespace tuner::search;

FailureOr<Device> tuner::findDevice(StringRef name, MLIRContext &context) {
  if (!llvm::is_contained(Device::getBuiltinNames(), name.lower()) &&
      llvm::sys::fs::exists(name))
    return Device::readFile(name, &context);
  return Device::getBuiltin(name, UnknownLoc::get(&context));
}

storage::Table tuner::readRuns(StringRef path) {
  constexpr auto kLandmarks = std::to_array<std::string_view>(
      {"layers", "global_batch", "micro_batch"});
  auto file = llvm::MemoryBuffer::getFileOrSTDIN(path);
  if (!file)
    throw storage::Error(
        ("cannot read " + path + ": " + file.getError().message()).str());
  return storage::parseTable((*file)->getBuffer(),
                             (*file)->getBufferIdentifier().str(), kLandmarks);
}

/// Drops the rows that did not run to a result, whose cells may be anything.
static void keepMeasured(storage::Table &table) {
  llvm::erase_if(table.rows, [&](const storage::Table::Row &row) {
    StringRef status = table.getCell(row, "status");
    if (status.empty())
      return table.getCell(row, "step_time_s").empty() &&
             table.getCell(row, "peak_memory_gib").empty();
    return !status.equals_insensitive("ok") &&
           !status.equals_insensitive("oom");
  });
  if (table.rows.empty())
    throw storage::Error(table.name +
                         " has no row with a step_time_s, a peak_memory_gib, "
                         "or a status of ok or oom");
}

FailureOr<std::vector<Case>> tuner::readMeasured(StringRef path,
                                                 CaseReader &reader) {
  storage::Table table = readRuns(path);
  keepMeasured(table);
  return reader.read(table, /*isMeasured=*/true);
}

FailureOr<Constants> tuner::calibrate(const std::vector<Case> &runs,
                                      const Constants &prior) {
  FailureOr<Constants> fitted =
      runs.empty() ? prior : fitConstants(runs, prior, {});
  for (Case run : runs) {
    if (failed(fitted) || run.fits != false)
      continue;
    run.job.constants = &*fitted;
    if (FailureOr<Estimate> result = estimate(run.job, run.layout);
        succeeded(result) && result->fits)
      emitWarning(run.loc)
          << "this run was out of memory, but is still predicted to need only "
          << formatBytes(result->getPeakBytes())
          << "; give plan a --memory-limit below that";
  }
  return fitted;
}

FailureOr<Constants> CalibrationFlags::readPrior(CaseReader &reader) const {
  Constants usual = getUsualConstants(reader.getSoftware());
  return constants.empty()
             ? usual
             : readConstants(constants, usual, reader.getContext());
}

FailureOr<Constants> CalibrationFlags::apply(CaseReader &reader) const {
  FailureOr<Constants> prior = readPrior(reader);
  if (failed(prior) || measured.empty())
    return prior;
  FailureOr<std::vector<Case>> runs = readMeasured(measured, reader);
  if (failed(runs))
    return failure();
  return calibrate(*runs, *prior);
}

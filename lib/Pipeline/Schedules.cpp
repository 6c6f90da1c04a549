#include "Pipeline/Schedules.h"

#include "Support/FlatFile.h"
#include "Support/Names.h"
#include "mlir/IR/Diagnostics.h"
#include "tuner/Storage/Tensors.h"
#include "llvm/ADT/StringExtras.h"

using namespace tuner;
using llvm::Expected;

FailureOr<planning::NamedSchedule> tuner::lookUpSchedule(StringRef name,
                                                         Location loc) {
  if (std::optional<planning::NamedSchedule> named =
          planning::findSchedule(name))
    return *named;
  std::vector<std::string> names;
  for (const planning::NamedSchedule &each : planning::listSchedules())
    names.push_back(each.name);
  names.emplace_back("auto");
  return emitError(loc) << "unknown schedule '" << name
                        << "'; the schedules are " << llvm::join(names, ", ")
                        << suggest(name, names);
}

int64_t tuner::countMicroBatches(const planning::Schedule &schedule) {
  int64_t count = 0;
  for (ArrayRef<planning::Task> tasks : schedule)
    for (planning::Task task : tasks)
      count = std::max(count, int64_t{task.microBatch} + 1);
  return count;
}

Expected<planning::Schedule>
tuner::generateSchedule(const planning::NamedSchedule &named,
                        const planning::PipelineShape &shape) {
  std::string context;
  try {
    planning::Schedule schedule = named.generate(shape);
    context = "schedule '" + named.name + "' is wrong: ";
    planning::checkSchedule(schedule, shape.microBatches);
    if (std::ssize(schedule) != shape.stages ||
        std::ssize(planning::getPlacement(schedule)) !=
            int64_t{shape.stages} * shape.chunks)
      throw storage::Error("it has other stages or chunks than were asked for");
    return schedule;
  } catch (const storage::Error &error) {
    return llvm::createStringError(context + error.what());
  }
}

FailureOr<planning::Schedule> tuner::readScheduleFile(StringRef path,
                                                      MLIRContext *context) {
  FailureOr<std::string> text = readText(path, /*maxMiB=*/32, context);
  if (failed(text))
    return failure();
  std::string place;
  try {
    planning::Schedule schedule = planning::parseScheduleCsv(*text, path);
    place = (path + ": ").str();
    planning::checkSchedule(schedule,
                            static_cast<int32_t>(countMicroBatches(schedule)));
    return schedule;
  } catch (const storage::Error &error) {
    return emitError(UnknownLoc::get(context)) << place << error.what();
  }
}

#include "tuner-run/Team.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace tuner;

static std::string describe(const std::exception &error) {
  return dynamic_cast<const std::bad_alloc *>(&error) ? "out of memory"
                                                      : error.what();
}

static std::string withRank(size_t rank, StringRef message) {
  return llvm::formatv("rank {0}: {1}", rank, message);
}

/// Makes one write, so that the lines of several processes do not mix.
static void printError(const std::string &message) {
  llvm::errs() << "tuner-run: error: " + message + '\n';
}

LogicalResult Team::run(function_ref<LogicalResult()> work) {
  if (!processes)
    return work();
  LogicalResult result = failure();
  try {
    abortOnError([&] { result = work(); });
  } catch (const SharedError &error) {
    if (isLeader())
      printError(error.what());
  }
  processes->leave();
  return result;
}

void Team::together(function_ref<void()> work) {
  if (!processes)
    return work();
  std::string message;
  try {
    work();
  } catch (const std::exception &error) {
    message = describe(error);
  }
  std::vector<std::string> messages = processes->exchange(message);
  for (auto [rank, each] : llvm::enumerate(messages))
    if (!each.empty())
      throw SharedError(llvm::all_equal(messages) ? each
                                                  : withRank(rank, each));
}

void Team::abortOnError(function_ref<void()> work) {
  if (!processes)
    return work();
  try {
    work();
  } catch (const SharedError &) {
    throw;
  } catch (const std::exception &error) {
    printError(withRank(processes->getRank(), describe(error)));
    processes->abort();
  }
}

void Team::requireSame(StringRef what, StringRef value) {
  if (!processes)
    return;
  std::vector<std::string> values = processes->exchange(value);
  for (auto [rank, each] : llvm::enumerate(values))
    if (each != values.front())
      throw SharedError(llvm::formatv("all ranks need the same {0}, but rank 0 "
                                      "has {1} and rank {2} has {3}",
                                      what, values.front(), rank, each));
}

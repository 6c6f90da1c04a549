#include "Driver/Team.h"

#include "Driver/Text.h"

#include <algorithm>

using namespace tuner;

std::string tuner::describe(const std::exception &error) {
  return dynamic_cast<const std::bad_alloc *>(&error) ? "out of memory"
                                                      : error.what();
}

static std::string withRank(size_t rank, const std::string &message) {
  return concat("rank ", rank, ": ", message);
}

int Team::run(const std::function<int()> &work) {
  if (!processes)
    return work();
  int status = EXIT_FAILURE;
  try {
    abortOnError([&] { status = work(); });
  } catch (const SharedError &error) {
    if (isLeader())
      printMessage("error", error.what());
  }
  processes->leave();
  return status;
}

void Team::together(const std::function<void()> &work) {
  if (!processes)
    return work();
  std::string message;
  try {
    work();
  } catch (const std::exception &error) {
    message = describe(error);
  }
  const std::vector<std::string> messages = processes->exchange(message);
  for (size_t rank = 0; rank < messages.size(); ++rank)
    if (const std::string &each = messages[rank]; !each.empty())
      throw SharedError(std::ranges::count(messages, each) ==
                                std::ssize(messages)
                            ? each
                            : withRank(rank, each));
}

void Team::abortOnError(const std::function<void()> &work) {
  if (!processes)
    return work();
  try {
    work();
  } catch (const SharedError &) {
    throw;
  } catch (const std::exception &error) {
    printMessage("error", withRank(processes->getRank(), describe(error)));
    processes->abort();
  }
}

void Team::requireSame(const std::string &what, const std::string &value) {
  if (!processes)
    return;
  const std::vector<std::string> values = processes->exchange(value);
  for (size_t rank = 0; rank < values.size(); ++rank)
    if (values[rank] != values.front())
      throw SharedError(concat("all ranks need the same ", what,
                               ", but rank 0 has ", values.front(),
                               " and rank ", rank, " has ", values[rank]));
}

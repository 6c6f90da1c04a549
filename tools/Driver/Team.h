// The processes of a run, and how they fail together.

#ifndef TUNER_TOOLS_DRIVER_TEAM_H
#define TUNER_TOOLS_DRIVER_TEAM_H

#include "tuner/Runtime/Processes.h"

#include <functional>

namespace tuner {

/// An error that all processes throw at the same point, and one reports.
class SharedError : public storage::Error {
public:
  using Error::Error;
};

/// What a message says of an exception.
std::string describe(const std::exception &error);

/// All processes make the same calls. Without a launcher, the team is this
/// process alone, and errors pass through as they are.
class Team {
public:
  Team() : processes(runtime::Processes::join()) {}

  /// Null without a launcher.
  runtime::Processes *getProcesses() const { return processes.get(); }
  int64_t getSize() const {
    return processes ? static_cast<int64_t>(processes->getCount()) : 1;
  }
  bool hasSeveral() const { return getSize() > 1; }
  /// Whether this is the process that shows progress and writes files.
  bool isLeader() const { return !processes || processes->getRank() == 0; }

  /// Runs all of the team's work, reports its errors, and ends the team.
  /// Returns the exit status, which is that of `work` if it ends.
  int run(const std::function<int()> &work);

  /// For work in which no process waits for another that may have failed.
  /// Throws a `SharedError` if it throws in any process.
  void together(const std::function<void()> &work);

  /// For work in which one may. Reports an error that is not shared, and ends
  /// all processes, while the memory that their messages are in still exists.
  void abortOnError(const std::function<void()> &work);

  /// Throws a `SharedError` unless all processes give the same `value`.
  void requireSame(const std::string &what, const std::string &value);

private:
  std::unique_ptr<runtime::Processes> processes;
};

} // namespace tuner

#endif // TUNER_TOOLS_DRIVER_TEAM_H

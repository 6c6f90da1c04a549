// Runs commands so that none outlives its time limit or this process.

#ifndef TUNER_TRIALS_PROCESS_H
#define TUNER_TRIALS_PROCESS_H

#include "tuner/Trials/Job.h"

#include <csignal>
#include <unistd.h>

namespace tuner::trials {

/// Owns a file descriptor.
class Descriptor {
public:
  /// Throws with `errno` if the number is negative: "cannot `action`".
  Descriptor(int number, const std::string &action);
  Descriptor(const Descriptor &) = delete;
  Descriptor &operator=(const Descriptor &) = delete;
  ~Descriptor() { close(); }

  int get() const { return number; }
  void close();

private:
  int number;
};

/// While one exists, SIGINT and SIGTERM end the running command, and not this
/// process.
class SignalCatcher {
public:
  SignalCatcher();
  SignalCatcher(const SignalCatcher &) = delete;
  SignalCatcher &operator=(const SignalCatcher &) = delete;
  ~SignalCatcher();

  /// The signal that has come, or 0.
  static int getSignal();

private:
  struct sigaction onInterrupt{}, onTerminate{};
};

/// How the last command that ran came to its end.
struct Ending {
  enum class Kind : uint8_t { Exited, Signaled, TimedOut, Interrupted };

  bool isSuccess() const { return kind == Kind::Exited && code == 0; }
  /// Such as "exit status 3".
  std::string describe() const;

  Kind kind = Kind::Exited;
  /// The exit status or the signal.
  int code = 0;
  /// Of all the commands.
  double seconds = 0;
};

/// Runs each command in a process group of its own, with no input and with all
/// output in `log`. The group is ended when the command exits, at the time
/// limit, at a caught signal, and if this process dies. Throws if a command
/// cannot be started.
Ending runCommands(const Launch &launch, const std::filesystem::path &log,
                   std::optional<double> limitSeconds, double graceSeconds);

} // namespace tuner::trials

#endif // TUNER_TRIALS_PROCESS_H

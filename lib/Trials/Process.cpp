// A process that is killed cannot clean up. So each command is the child of a
// keeper: a fork that ends the command's group as soon as its socket to this
// process closes, for whatever reason.

#include "Trials/Process.h"

#include "Trials/Text.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <utility>

namespace tuner::trials {

Descriptor::Descriptor(int number, const std::string &action) : number(number) {
  if (number < 0)
    fail("cannot {}: {}", action, std::strerror(errno));
}

void Descriptor::close() {
  if (number >= 0)
    ::close(std::exchange(number, -1));
}

static volatile std::sig_atomic_t caughtSignal = 0;

SignalCatcher::SignalCatcher() {
  struct sigaction action{};
  action.sa_handler = [](int signal) { caughtSignal = signal; };
  // A second signal ends this process, and leaves the rest to the keeper.
  action.sa_flags = static_cast<int>(SA_RESETHAND) | SA_RESTART;
  ::sigaction(SIGINT, &action, &onInterrupt);
  ::sigaction(SIGTERM, &action, &onTerminate);
}

SignalCatcher::~SignalCatcher() {
  ::sigaction(SIGINT, &onInterrupt, nullptr);
  ::sigaction(SIGTERM, &onTerminate, nullptr);
  caughtSignal = 0;
}

int SignalCatcher::getSignal() { return caughtSignal; }

std::string Ending::describe() const {
  if (kind == Kind::Exited)
    return fillIn("exit status {}", code);
  if (kind == Kind::Signaled)
    return fillIn("signal {} ({})", code, ::strsignal(code));
  return kind == Kind::TimedOut ? "stopped at the time limit" : "interrupted";
}

static double getSeconds() {
  using std::chrono::steady_clock;
  return std::chrono::duration<double>(steady_clock::now().time_since_epoch())
      .count();
}

namespace {

/// Comes back over the socket twice: before the command starts, and at its end.
struct Report {
  pid_t group = 0;
  int startError = 0, waitStatus = 0;
  /// A signal that the keeper got, which stands for one to this process.
  int signal = 0;
  /// Whether the command was still running when its group was ended.
  bool wasStopped = false;
};

/// Runs after a fork, so it allocates nothing.
struct Keeper {
  [[noreturn]] void run() {
    ::setpgid(0, 0);
    ::prctl(PR_SET_NAME, "tuner-keeper");
    // Orphans come here to be reaped, so that an ended group is seen as empty.
    ::prctl(PR_SET_CHILD_SUBREAPER, 1);
    std::signal(SIGCHLD, [](int) {});
    for (int signal : {SIGINT, SIGTERM})
      std::signal(signal, [](int caught) { caughtSignal = caught; });
    leader = ::fork();
    if (leader == 0)
      execute();
    if (leader < 0)
      exitWith({.startError = errno});
    ::setpgid(leader, leader);

    pollfd lifeline{socket, POLLIN};
    while (!hasLeaderEnded && lifeline.revents == 0 && !caughtSignal)
      waitAndReap(&lifeline, nullptr);
    bool wasStopped = !hasLeaderEnded;
    endGroup();
    exitWith({.waitStatus = status,
              .signal = caughtSignal,
              .wasStopped = wasStopped});
  }

  char *const *arguments, *const *environment;
  int socket, log;
  double graceSeconds;
  pid_t leader = 0;
  int status = 0;
  bool hasLeaderEnded = false;

private:
  void send(Report report) const {
    ::send(socket, &report, sizeof report, MSG_NOSIGNAL);
  }

  [[noreturn]] void exitWith(Report report) const {
    send(report);
    ::_exit(0);
  }

  [[noreturn]] void execute() const {
    ::setpgid(0, 0);
    send({.group = ::getpid()});
    // For when the keeper is killed too.
    ::prctl(PR_SET_PDEATHSIG, SIGTERM);
    for (int signal = 1; signal < NSIG; ++signal)
      std::signal(signal, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    ::sigprocmask(SIG_SETMASK, &none, nullptr);
    ::dup2(log, STDOUT_FILENO);
    ::dup2(log, STDERR_FILENO);
    ::close(STDIN_FILENO);
    ::open("/dev/null", O_RDONLY);
    ::execvpe(arguments[0], arguments, environment);
    exitWith({.startError = errno});
  }

  void waitAndReap(pollfd *event, const timespec *timeout) {
    sigset_t blocked;
    sigfillset(&blocked);
    for (int signal : {SIGCHLD, SIGINT, SIGTERM})
      sigdelset(&blocked, signal);
    ::ppoll(event, event ? 1 : 0, timeout, &blocked);
    int childStatus = 0;
    for (pid_t child; (child = ::waitpid(-1, &childStatus, WNOHANG)) > 0;) {
      if (child == leader) {
        status = childStatus;
        hasLeaderEnded = true;
      }
    }
  }

  /// Returns whether the group was empty, or has become so within the time.
  bool signalAndWait(int signal, double seconds) {
    constexpr timespec kPause{.tv_nsec = 20'000'000};
    if (::kill(-leader, signal) != 0)
      return true;
    ::kill(-leader, SIGCONT);
    for (double end = getSeconds() + seconds; getSeconds() < end;) {
      waitAndReap(nullptr, &kPause);
      if (::kill(-leader, 0) != 0)
        return true;
    }
    return false;
  }

  /// Launchers pass SIGTERM on to workers in other groups, or on other hosts.
  void endGroup() {
    constexpr double kSecondsToDie = 60;
    if (!signalAndWait(SIGTERM, graceSeconds))
      signalAndWait(SIGKILL, kSecondsToDie);
  }
};

} // namespace

static std::vector<char *> listPointers(std::vector<std::string> &words) {
  std::vector<char *> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(),
                         [](std::string &word) { return word.data(); });
  return pointers;
}

static std::vector<std::string> mergeEnvironment(const Cells &added) {
  std::map<std::string_view, std::string> byName;
  for (char **entry = environ; *entry; ++entry)
    byName[split(*entry, '=').front()] = *entry;
  for (const auto &[name, value] : added)
    byName[name] = fillIn("{}={}", name, value);
  std::vector<std::string> entries;
  entries.reserve(byName.size());
  for (auto &[name, entry] : byName)
    entries.push_back(std::move(entry));
  return entries;
}

/// Returns why the keeper must stop the command, or nothing once it reports.
static std::optional<Ending::Kind> waitForReport(int socket, double deadline) {
  // A signal that comes just before `poll` is seen at the next round.
  constexpr double kRoundSeconds = 0.2;
  while (true) {
    double left = std::clamp(deadline - getSeconds(), 0.0, kRoundSeconds);
    pollfd event{socket, POLLIN};
    if (::poll(&event, 1, static_cast<int>(left * 1000) + 1) > 0)
      return std::nullopt;
    if (caughtSignal)
      return Ending::Kind::Interrupted;
    if (left == 0)
      return Ending::Kind::TimedOut;
  }
}

static std::optional<Report> receive(int socket) {
  Report report;
  ssize_t size =
      TEMP_FAILURE_RETRY(::recv(socket, &report, sizeof report, MSG_WAITALL));
  return size == sizeof report ? std::optional(report) : std::nullopt;
}

static Ending interpret(const Report &report,
                        std::optional<Ending::Kind> stop) {
  if (report.signal && !caughtSignal)
    std::raise(report.signal);
  // A scheduler signals all processes of a job, and the trial may end first.
  if (caughtSignal)
    return {Ending::Kind::Interrupted};
  if (stop && report.wasStopped)
    return {*stop};
  if (WIFSIGNALED(report.waitStatus))
    return {Ending::Kind::Signaled, WTERMSIG(report.waitStatus)};
  return {Ending::Kind::Exited, WEXITSTATUS(report.waitStatus)};
}

static Ending runCommand(Command command, std::vector<std::string> environment,
                         int log, double deadline, double graceSeconds) {
  if (command.empty())
    fail("a trial's command is empty");
  std::string action = fillIn("start '{}'", command.front());
  std::vector<char *> arguments = listPointers(command);
  std::vector<char *> variables = listPointers(environment);
  std::array ends = {-1, -1};
  ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
  Descriptor ours(ends[0], action);
  Descriptor theirs(ends[1], action);

  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  pid_t keeper = ::fork();
  if (keeper == 0) {
    ours.close();
    Keeper{arguments.data(), variables.data(), theirs.get(), log, graceSeconds}
        .run();
  }
  int forkError = errno;
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  theirs.close();
  if (keeper < 0)
    fail("cannot {}: {}", action, std::strerror(forkError));

  std::optional<Report> report = receive(ours.get());
  pid_t group = report ? report->group : 0;
  std::optional<Ending::Kind> stop;
  if (group) {
    stop = waitForReport(ours.get(), deadline);
    ::shutdown(ours.get(), SHUT_WR);
    report = receive(ours.get());
  }
  if (group && !report)
    ::kill(-group, SIGKILL);
  TEMP_FAILURE_RETRY(::waitpid(keeper, nullptr, 0));
  if (!report)
    fail("the keeper of '{}' was killed, so its result is unknown",
         command.front());
  if (report->startError)
    fail("cannot {}: {}", action, std::strerror(report->startError));
  return interpret(*report, stop);
}

Ending runCommands(const Launch &launch, const std::filesystem::path &log,
                   std::optional<double> limitSeconds, double graceSeconds) {
  Descriptor output(::open(log.c_str(),
                           O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC,
                           DEFFILEMODE),
                    fillIn("write '{}'", log.string()));
  std::vector<std::string> environment = mergeEnvironment(launch.environment);
  double start = getSeconds();
  double deadline =
      start + limitSeconds.value_or(std::numeric_limits<double>::infinity());
  Ending ending;
  for (const Command &command : launch.commands) {
    ending =
        runCommand(command, environment, output.get(), deadline, graceSeconds);
    if (!ending.isSuccess())
      break;
  }
  ending.seconds = getSeconds() - start;
  return ending;
}

} // namespace tuner::trials

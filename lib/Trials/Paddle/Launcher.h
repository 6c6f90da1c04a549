// Makes the command of a candidate from the entries of `run_cmd`.

#ifndef TUNER_TRIALS_PADDLE_LAUNCHER_H
#define TUNER_TRIALS_PADDLE_LAUNCHER_H

#include "Trials/Paddle/Config.h"

namespace tuner::trials::paddle {

class Launcher {
public:
  /// Reads the files that are to be edited, and throws if one cannot be. Adds a
  /// warning for each that the command does not name.
  Launcher(Config &config, Command command);

  /// Writes the edited copies into `folder`.
  Launch prepare(const Candidate &candidate, const Changes &stage,
                 const std::filesystem::path &folder) const;

  /// What a trial's result depends on, besides its candidate.
  std::string identify() const;

private:
  struct Original {
    std::filesystem::path path;
    std::string text;
  };

  Changes listChanges(const Candidate &candidate, const Changes &stage) const;

  const Config &config;
  Command command;
  std::vector<Original> originals;
};

} // namespace tuner::trials::paddle

#endif // TUNER_TRIALS_PADDLE_LAUNCHER_H

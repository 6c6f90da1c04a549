// A training run from the command line, with or without a compiler at hand.

#ifndef TUNER_TOOLS_DRIVER_DRIVER_H
#define TUNER_TOOLS_DRIVER_DRIVER_H

#include "Driver/Frontend.h"

namespace tuner {

struct Introduction {
  /// What `--help` prints before the flags, and what `--version` prints.
  std::string overview, version;
};

/// `arguments` leave out the program's name. Returns the exit status.
int drive(std::span<char *const> arguments, const Introduction &introduction,
          Frontend &frontend);

} // namespace tuner

#endif // TUNER_TOOLS_DRIVER_DRIVER_H

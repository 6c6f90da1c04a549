// The commands of tuner-search. Each parses its own command line, on which its
// name has taken the program's place.

#ifndef TUNER_TOOLS_TUNER_SEARCH_COMMANDS_H
#define TUNER_TOOLS_TUNER_SEARCH_COMMANDS_H

#include "Common/Tool.h"

namespace tuner {

LogicalResult planCommand(ArrayRef<const char *> arguments);
LogicalResult predictCommand(ArrayRef<const char *> arguments);
LogicalResult fitCommand(ArrayRef<const char *> arguments);
LogicalResult runCommand(ArrayRef<const char *> arguments);

} // namespace tuner

#endif // TUNER_TOOLS_TUNER_SEARCH_COMMANDS_H

// What every back end says of a value of the data that is out of range.

#ifndef TUNER_LIB_RUNTIME_FAULTS_H
#define TUNER_LIB_RUNTIME_FAULTS_H

#include "tuner/Runtime/Launch.h"

namespace tuner::runtime {

inline std::string describeFault(const Lookup &lookup, int64_t index) {
  return "index " + std::to_string(index) + " is outside the range [" +
         std::to_string(-lookup.size) + ", " + std::to_string(lookup.size) +
         ')';
}

inline std::string describeFault(const CheckLabels &check, int64_t label) {
  return "label " + std::to_string(label) + " is outside the range [0, " +
         std::to_string(check.classes) + ") and is not the ignored label " +
         std::to_string(check.ignoreIndex);
}

/// Puts the launch's place in the user's model before a message.
inline std::string withOrigin(const Launch &launch,
                              const std::string &message) {
  return launch.origin.empty() ? message : launch.origin + ": " + message;
}

} // namespace tuner::runtime

#endif // TUNER_LIB_RUNTIME_FAULTS_H

// Changes values in the text of a JSON or YAML file.

#ifndef TUNER_TRIALS_PADDLE_EDITS_H
#define TUNER_TRIALS_PADDLE_EDITS_H

#include "Trials/Paddle/Config.h"

namespace tuner::trials::paddle {

constexpr size_t kMaxEditedBytes = 4 << 20;

/// Returns the text with those of the edits made that are to `file`, whose
/// extension gives the format. Missing keys are added; comments are lost.
std::string applyEdits(const std::string &text,
                       const std::filesystem::path &file,
                       const std::vector<Edit> &edits);

} // namespace tuner::trials::paddle

#endif // TUNER_TRIALS_PADDLE_EDITS_H

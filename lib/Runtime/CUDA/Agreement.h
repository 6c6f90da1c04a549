// Lets processes fail together, where one alone would leave the others waiting.

#ifndef TUNER_LIB_RUNTIME_CUDA_AGREEMENT_H
#define TUNER_LIB_RUNTIME_CUDA_AGREEMENT_H

#include "tuner/Runtime/Processes.h"

#include <algorithm>

namespace tuner::runtime::cuda {

/// Returns the text that `work` returned in each process. If it threw in any,
/// this throws the first such error in all.
template <typename Work>
std::vector<std::string> agree(Processes &processes, const Work &work) {
  constexpr char kDone = '+';
  std::string own;
  try {
    own = kDone + std::string(work());
  } catch (const storage::Error &error) {
    own = std::string("-") + error.what();
  }
  std::vector<std::string> texts = processes.exchange(own);
  for (size_t rank = 0; rank < texts.size(); ++rank) {
    const std::string &text = texts[rank];
    if (text.front() == kDone)
      continue;
    const bool isShared = std::ranges::count(texts, text) == std::ssize(texts);
    throw storage::Error(
        (isShared ? "" : "rank " + std::to_string(rank) + ": ") +
        text.substr(1));
  }
  for (std::string &text : texts)
    text.erase(0, 1);
  return texts;
}

} // namespace tuner::runtime::cuda

#endif // TUNER_LIB_RUNTIME_CUDA_AGREEMENT_H

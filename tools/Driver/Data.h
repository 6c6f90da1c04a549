// The files of a data set.

#ifndef TUNER_TOOLS_DRIVER_DATA_H
#define TUNER_TOOLS_DRIVER_DATA_H

#include "tuner/Runtime/Trainer.h"

namespace tuner {

class Data {
public:
  /// Takes files and folders. Throws if one is among `outputs`, or unreadable.
  void open(const std::vector<std::string> &paths,
            const std::vector<std::string> &outputs);

  const runtime::Shards &getShards() const { return shards; }

  /// The types of the inputs' rows, which all processes must agree on.
  std::string describe(const runtime::Executable &executable) const;

  /// Warns if `labels` only repeat another input, which a model can copy.
  void warnOfCopiedLabels(const std::string &labels,
                          const runtime::Executable &executable) const;

private:
  std::vector<std::unique_ptr<storage::TensorSource>> files;
  runtime::Shards shards;
};

} // namespace tuner

#endif // TUNER_TOOLS_DRIVER_DATA_H

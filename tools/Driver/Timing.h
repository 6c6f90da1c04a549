// What the times of a step's launches show.

#ifndef TUNER_TOOLS_DRIVER_TIMING_H
#define TUNER_TOOLS_DRIVER_TIMING_H

#include "tuner/Runtime/Trainer.h"

namespace tuner {

class Timing {
public:
  Timing() = default;
  /// Of the trainer's last step. All processes take part, and the leader gets
  /// the times. The executable must outlive this.
  Timing(runtime::Trainer &trainer, const runtime::Executable &executable);

  /// Where the time went, by kind of work, and then the `costliest` launches.
  /// Times are means over the `processes`.
  std::string describe(double stepSeconds, int64_t processes,
                       int64_t costliest) const;
  /// The file that `--attach-profile` reads, with the median of equal launches.
  std::string encodeProfile() const;
  /// The jobs of each rank, for Perfetto.
  std::string encodeTrace() const;

private:
  struct Event {
    const runtime::Job *job = nullptr;
    const runtime::Launch *launch = nullptr;
    double start = 0, end = 0;
  };

  /// For each rank.
  std::vector<std::vector<Event>> events;
};

} // namespace tuner

#endif // TUNER_TOOLS_DRIVER_TIMING_H

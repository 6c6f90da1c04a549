// Trains with a bundle. It links neither LLVM nor MLIR.

#include "Driver/Driver.h"

constexpr const char *kOverview =
    R"(OVERVIEW: tuner-runner: trains with a bundle, as tuner-run does with a plan, and
needs no compiler. tuner-translate --export-bundle makes the bundle.

Example:
  tuner-runner step.bundle --data=batch.safetensors --steps=10 --report=run.json
  mpirun -n 4 tuner-runner step.bundle --data=shards --checkpoint=run --resume

USAGE: tuner-runner [options] <bundle>
)";

int main(int argc, char **argv) {
  tuner::Frontend frontend;
  return tuner::drive({argv + 1, argv + argc},
                      {kOverview, "tuner-runner " TUNER_VERSION}, frontend);
}

// The fixture of tests that run in one process and, under mpirun, in twelve.
// Both ways must give the bits that the test computes by itself.

#ifndef TUNER_TEST_RUNTIME_RANKSFIXTURE_H
#define TUNER_TEST_RUNTIME_RANKSFIXTURE_H

#include "MemorySource.h"
#include "Runtime/Memory.h"
#include "tuner/Runtime/Trainer.h"

namespace tuner::runtime {

class Ranks : public LaunchTest {
protected:
  static constexpr int64_t kRanks = 12;

  struct Rank {
    template <typename T>
    T *at(Offset offset) const {
      return reinterpret_cast<T *>(arena + offset);
    }

    int64_t number = 0, stage = 0, data = 0, sharding = 0, tensor = 0;
    std::byte *arena = nullptr;
  };

  void SetUp() override;

  /// Starts a new executable, with as many stages as make twelve ranks.
  void arrange(Mesh mesh);
  Rank getRank(int64_t number) const;
  /// The numbers of the ranks in a rank's group, in order.
  Shape listGroup(const Rank &rank, MeshAxes axes) const;

  /// These act on all stages, or on one.
  Offset allocate(int64_t bytes);
  void add(const Instruction &instruction);
  void add(size_t stage, const Instruction &instruction);
  void addCall(const std::function<void(const Rank &)> &function);

  Trainer createTrainer();
  /// Whether this process gets the values of tensors.
  static bool hasFirstRank();
  static bool isOneProcess();

  Executable executable;
  MemorySource weights{"weights.file"}, data{"data.file"};

private:
  ScratchLayout arena;
};

} // namespace tuner::runtime

#endif // TUNER_TEST_RUNTIME_RANKSFIXTURE_H

#include "RanksFixture.h"

#include "tuner/Runtime/Processes.h"

namespace tuner::runtime {

static std::unique_ptr<Processes> processes;
/// A launch of `call` picks one by its number of items.
static std::vector<std::function<void(std::byte *)>> functions;

static void call(void *const *operands, int64_t /*begin*/, int64_t end) {
  functions[end - 1](static_cast<std::byte *>(operands[0]));
}

namespace {

class Membership final : public testing::Environment {
public:
  void SetUp() override { processes = Processes::join(); }
  void TearDown() override {
    if (processes)
      processes->leave();
  }
};

} // namespace

// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
[[maybe_unused]] static const testing::Environment *const membership =
    testing::AddGlobalTestEnvironment(new Membership);

void Ranks::SetUp() { setThreadCount(processes ? 1 : 3); }

void Ranks::arrange(Mesh mesh) {
  functions.clear();
  arena = {};
  executable = {.mesh = mesh, .kernels = {call}};
  // Each arena starts with the rank's number in its stage.
  executable.stages.assign(kRanks / (mesh.data * mesh.sharding * mesh.tensor),
                           {.meshIndices = {{0, {true, true, true}}}});
  allocate(sizeof(int64_t));
}

Ranks::Rank Ranks::getRank(int64_t number) const {
  const Mesh &mesh = executable.mesh;
  Rank rank{.number = number};
  rank.tensor = number % mesh.tensor;
  number /= mesh.tensor;
  rank.sharding = number % mesh.sharding;
  number /= mesh.sharding;
  rank.data = number % mesh.data;
  rank.stage = number / mesh.data;
  return rank;
}

Shape Ranks::listGroup(const Rank &rank, MeshAxes axes) const {
  Shape members;
  for (int64_t number = 0; number < kRanks; ++number)
    if (const Rank other = getRank(number);
        other.stage == rank.stage && (axes.data || other.data == rank.data) &&
        (axes.sharding || other.sharding == rank.sharding) &&
        (axes.tensor || other.tensor == rank.tensor))
      members.push_back(number);
  return members;
}

Offset Ranks::allocate(int64_t bytes) {
  const Offset offset = arena.add(bytes);
  for (Stage &stage : executable.stages)
    stage.arenaBytes = arena.getBytes();
  return offset;
}

void Ranks::add(const Instruction &instruction) {
  for (Stage &stage : executable.stages)
    stage.instructions.push_back(instruction);
}

void Ranks::add(size_t stage, const Instruction &instruction) {
  executable.stages[stage].instructions.push_back(instruction);
}

void Ranks::addCall(const std::function<void(const Rank &)> &function) {
  int64_t first = 0;
  for (Stage &stage : executable.stages) {
    functions.emplace_back([this, first, function](std::byte *memory) {
      Rank rank = getRank(first + *reinterpret_cast<int64_t *>(memory));
      rank.arena = memory;
      function(rank);
    });
    stage.instructions.emplace_back(RunLaunches{stage.jobs.size(), 0, 1});
    stage.jobs.push_back({executable.routines.size(), {0}});
    executable.routines.push_back(
        {{Launch{KernelCall{.items = std::ssize(functions)}, {0}}}});
    first += kRanks / std::ssize(executable.stages);
  }
}

Trainer Ranks::createTrainer() {
  return {executable,
          weights,
          data,
          {.shuffle = false, .processes = processes.get()}};
}

bool Ranks::hasFirstRank() { return !processes || processes->getRank() == 0; }
bool Ranks::isOneProcess() { return !processes; }

} // namespace tuner::runtime

// Runs the blocks of a launch, and their threads, one after another.

#include "CUDA/Emulator/PTX/Thread.h"

namespace tuner::emulator::ptx {

void Thread::fail(const Instruction *at, const std::string &problem) const {
  const auto print = [&](Slot first) {
    return "(" + std::to_string(registers[first]) + ", " +
           std::to_string(registers[first + 1]) + ", " +
           std::to_string(registers[first + 2]) + ")";
  };
  emulator::fail("kernel " + block->kernel.name + ", line " +
                 std::to_string(at->line) + ", block " + print(kBlockIndex) +
                 ", thread " + print(kThreadIndex) + ": " + problem);
}

namespace {
/// A thread that ends leaves its frame, which is its registers and its local
/// memory, to the next. So a kernel that never waits needs only one.
class Runner {
public:
  Runner(const Kernel &kernel, const Launch &launch);

  void runBlock(const Dim3 &index);

private:
  void start(Thread &thread);
  void runWarp(std::span<Thread> warp);

  Block block;
  std::vector<Thread> threads;
  std::vector<Dim3> threadIndices;
  std::vector<uint64_t> freshFrame;
  /// Is kept between launches.
  std::vector<uint64_t> &frames = getSingleton<std::vector<uint64_t>>();
  size_t usedFrames = 0;
  std::vector<uint64_t *> freeFrames;
};
} // namespace

Runner::Runner(const Kernel &kernel, const Launch &launch)
    : block{kernel, getMemory(), kernel.variables, launch.parameters},
      threads(getVolume(launch.block)), freshFrame(kernel.registers) {
  for (Variable &variable : block.variables)
    if (variable.space == Space::Shared && variable.bytes == 0) {
      variable.offset = kernel.sharedBytes;
      variable.bytes = launch.sharedBytes;
    }
  block.shared.resize(kernel.sharedBytes + launch.sharedBytes);
  block.history.resize(block.shared.size());

  threadIndices.reserve(threads.size());
  for (uint32_t z = 0; z < launch.block[2]; ++z)
    for (uint32_t y = 0; y < launch.block[1]; ++y)
      for (uint32_t x = 0; x < launch.block[0]; ++x)
        threadIndices.push_back({x, y, z});
  std::ranges::copy(launch.block, &freshFrame[kBlockSize]);
  std::ranges::copy(launch.grid, &freshFrame[kGridSize]);
  freshFrame.resize(freshFrame.size() + (kernel.localBytes / 8) + 1);
  frames.resize(std::max(frames.size(), threads.size() * freshFrame.size()));
}

void Runner::start(Thread &thread) {
  if (freeFrames.empty()) {
    thread.registers = &frames[usedFrames++ * freshFrame.size()];
    std::ranges::copy(freshFrame, thread.registers);
  } else {
    thread.registers = freeFrames.back();
    freeFrames.pop_back();
  }
  thread.local = reinterpret_cast<std::byte *>(thread.registers +
                                               block.kernel.registers.size());
  std::fill_n(thread.local, block.kernel.localBytes, kGarbage);
  thread.registers[kLane] = thread.index % kWarpSize;
  std::ranges::copy(threadIndices[thread.index],
                    &thread.registers[kThreadIndex]);
  thread.next = block.kernel.code.data();
  thread.state = Thread::State::Ready;
}

void Runner::runWarp(std::span<Thread> warp) {
  for (bool isWaiting = true; isWaiting;) {
    isWaiting = false;
    for (size_t lane = warp.size(); lane-- > 0;) {
      Thread &thread = warp[lane];
      if (thread.state == Thread::State::New)
        start(thread);
      if (thread.state == Thread::State::Ready) {
        for (const Instruction *next = thread.next; next;)
          next = next->run(thread, next);
        if (thread.state == Thread::State::Ended)
          freeFrames.push_back(thread.registers);
      }
      isWaiting |= thread.state == Thread::State::InWarp;
    }
    if (isWaiting)
      releaseLanes(warp);
  }
}

void Runner::runBlock(const Dim3 &index) {
  std::ranges::copy(index, &freshFrame[kBlockIndex]);
  std::ranges::fill(block.shared, kGarbage);
  block.lastBarrier = ++block.time;
  usedFrames = 0;
  freeFrames.clear();
  for (uint32_t i = 0; i < threads.size(); ++i)
    threads[i] = {.block = &block, .index = i};
  do {
    for (size_t end = threads.size(); end > 0;) {
      const size_t first = (end - 1) / kWarpSize * kWarpSize;
      runWarp({&threads[first], end - first});
      end = first;
    }
  } while (releaseBarrier(threads));
}

void run(const Kernel &kernel, const Launch &launch) {
  Runner runner(kernel, launch);
  // All runs backwards, so that a kernel that relies on an order goes wrong.
  for (uint32_t z = launch.grid[2]; z-- > 0;)
    for (uint32_t y = launch.grid[1]; y-- > 0;)
      for (uint32_t x = launch.grid[0]; x-- > 0;)
        runner.runBlock({x, y, z});
}

} // namespace tuner::emulator::ptx

// A GPU that is emulated on the CPU, behind the names of NVIDIA's libraries.
// This is what the stand-ins for the other libraries need of the driver's.

#ifndef TUNER_TEST_CUDA_EMULATOR_EMULATOR_H
#define TUNER_TEST_CUDA_EMULATOR_EMULATOR_H

#include <cstddef>
#include <cuda.h>
#include <functional>
#include <string>

namespace tuner::emulator {

/// Reports a misuse that would be undefined on a GPU, and ends the process.
[[noreturn]] void fail(const std::string &message);

/// Adds one to a counter in the line that TUNER_EMULATOR_LOG receives.
void count(const char *name);

/// Where `bytes` at an address of the GPU really are. Fails unless they lie in
/// one allocation, and the address is a multiple of `alignment`.
std::byte *resolve(const void *address, size_t bytes, size_t alignment);

/// Adds work to a stream, or to the graph that it is capturing. It runs as late
/// as CUDA allows, and in a graph many times, so it must own what it needs.
void enqueue(CUstream stream, std::function<void()> work);

/// The same for work that waits for another process: `advance` is called, in
/// turn with the work of other streams, until it returns true.
void enqueuePolled(CUstream stream, std::function<bool()> advance);

} // namespace tuner::emulator

#endif // TUNER_TEST_CUDA_EMULATOR_EMULATOR_H

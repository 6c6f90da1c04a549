// What the functions of the driver API share.

#ifndef TUNER_TEST_CUDA_EMULATOR_API_H
#define TUNER_TEST_CUDA_EMULATOR_API_H

#include "CUDA/Emulator/Queue.h"

namespace tuner::emulator {

/// Ends the API call in progress with a status.
struct Refusal {
  CUresult status;
};

template <typename Condition>
void require(const Condition &condition, CUresult otherwise) {
  if (!condition)
    throw Refusal{otherwise};
}

/// The GPU of this thread's context. Refuses if there is none.
int getCurrentDevice();

/// Runs the body of an API function.
template <typename Body>
CUresult serve(Body body) {
  const auto lock = lockEmulator();
  try {
    body();
    return CUDA_SUCCESS;
  } catch (const Refusal &refusal) {
    return refusal.status;
  }
}

template <typename Body>
CUresult serveInContext(Body body) {
  return serve([&] {
    getCurrentDevice();
    body();
  });
}

/// Adds work to a stream or to its capture.
void submit(CUstream stream, Work work);

/// Refuses, and spoils the capture, if the stream is being captured.
void synchronize(CUstream stream);
void forbidInCapture(CUstream stream);

/// For calls that no capture in progress allows, unless its mode is relaxed.
void forbidInAnyCapture();

/// Tells one capture from another, and is null outside of any.
std::shared_ptr<const void> identifyCapture(CUstream stream);

} // namespace tuner::emulator

#endif // TUNER_TEST_CUDA_EMULATOR_API_H

// The work of a launch, once everything that its shapes decide is done.

#ifndef TUNER_LIB_RUNTIME_TASK_H
#define TUNER_LIB_RUNTIME_TASK_H

#include "tuner/Runtime/Launch.h"

#include <memory>
#include <utility>

namespace tuner::runtime {

class Task {
public:
  virtual ~Task() = default;

  virtual int64_t getScratchBytes() const { return 0; }

  /// Takes the operands that the launch lists, and aligned scratch whose
  /// content is arbitrary. Does not allocate.
  virtual void run(void *const *operands, std::byte *scratch) = 0;
};

/// Returns a task without scratch that calls `body(operands)`.
template <typename Body>
std::unique_ptr<Task> makeTask(Body body) {
  class BodyTask final : public Task {
  public:
    explicit BodyTask(Body body) : body(std::move(body)) {}
    void run(void *const *operands, std::byte * /*scratch*/) override {
      body(operands);
    }

  private:
    Body body;
  };
  return std::make_unique<BodyTask>(std::move(body));
}

} // namespace tuner::runtime

#endif // TUNER_LIB_RUNTIME_TASK_H

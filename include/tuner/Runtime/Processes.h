// The copies of this program that `mpirun` or `srun` has started, each of which
// runs one rank. Everything here reports failure by throwing `storage::Error`.

#ifndef TUNER_RUNTIME_PROCESSES_H
#define TUNER_RUNTIME_PROCESSES_H

#include "tuner/Runtime/Executable.h"

#include <string_view>

namespace tuner::runtime {

class Transport;

class Processes {
public:
  /// Returns null, without starting MPI, unless a launcher started this
  /// process. Shrinks the thread pool to the process's share of its cores,
  /// unless `OMP_NUM_THREADS` is set. Call it once, on the thread that trains.
  static std::unique_ptr<Processes> join();

  virtual ~Processes() = default;

  size_t getRank() const { return rank; }
  size_t getCount() const { return count; }

  /// Throws the same error in all processes unless they can run the executable.
  virtual void checkFit(const Executable &executable) const;

  /// Waits for all processes to call this, and returns their texts in order.
  virtual std::vector<std::string> exchange(std::string_view text) = 0;

  /// The last call of all processes, when no `Trainer` is left.
  virtual void leave() = 0;

  /// Ends all processes with a failure, whatever they are doing.
  [[noreturn]] virtual void abort() = 0;

protected:
  Processes(size_t rank, size_t count) : rank(rank), count(count) {}

private:
  friend class Trainer;
  virtual std::unique_ptr<Transport>
  createTransport(const Executable &executable) = 0;

  size_t rank, count;
};

} // namespace tuner::runtime

#endif // TUNER_RUNTIME_PROCESSES_H

// MPI's handles and statuses, as owners and exceptions.

#ifndef TUNER_LIB_RUNTIME_MPI_COMMUNICATOR_H
#define TUNER_LIB_RUNTIME_MPI_COMMUNICATOR_H

#include <cstddef>
#include <cstdint>
#include <mpi.h>
#include <span>
#include <vector>

namespace tuner::runtime {

/// Throws `storage::Error`, naming the call, unless it succeeded.
void checkMPI(int status, const char *call);

/// Calls an MPI function and checks its status.
#define TUNER_MPI(function, ...) checkMPI(function(__VA_ARGS__), #function)

/// Returns whether the request is complete or null.
bool isComplete(MPI_Request &request);

/// How a process passes the time while it polls.
struct Patience {
  /// Whether there are more processes than cores, so that one that spins keeps
  /// another from its work.
  bool isOversubscribed = false;

  void pause() const;
  void await(MPI_Request &request) const;
};

class Communicator {
public:
  /// All processes call this. Those of one colour end up together, in order.
  static Communicator splitWorld(int colour);
  /// The same for those that share a machine.
  static Communicator splitWorldByNode();

  Communicator(Communicator &&other) noexcept;
  ~Communicator();

  MPI_Comm get() const { return handle; }
  int getRank() const;
  int getSize() const;

  /// Completes a table of equal rows, of which each member has filled its own.
  void share(std::span<std::byte> table, Patience patience) const;

  /// Returns each member's value.
  template <typename T>
  std::vector<T> gather(const T &value, Patience patience) const {
    std::vector<T> values(getSize(), value);
    share(std::as_writable_bytes(std::span(values)), patience);
    return values;
  }

private:
  Communicator() = default;

  MPI_Comm handle = MPI_COMM_NULL;
};

/// One message of any size. It travels in pieces whose sizes an `int` holds,
/// which MPI keeps in order.
class Message {
public:
  void send(std::span<const std::byte> bytes, size_t peer, int64_t tag,
            const Communicator &communicator);
  void receive(std::span<std::byte> bytes, size_t peer, int64_t tag,
               const Communicator &communicator);

  /// Returns whether nothing is under way.
  bool poll();

private:
  struct Piece {
    MPI_Request request = MPI_REQUEST_NULL;
    int bytes = 0;
  };

  void cut(size_t bytes);

  std::vector<Piece> pieces;
  size_t completePieces = 0;
  bool isIncoming = false;
};

} // namespace tuner::runtime

#endif // TUNER_LIB_RUNTIME_MPI_COMMUNICATOR_H

#include "Runtime/MPI/Communicator.h"

#include "tuner/Storage/Tensors.h"

#include <array>
#include <exception>
#include <thread>
#include <utility>

namespace tuner::runtime {

constexpr size_t kPieceBytes = size_t{16} << 20;

void checkMPI(int status, const char *call) {
  if (status == MPI_SUCCESS)
    return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  const bool hasText =
      MPI_Error_string(status, text.data(), &length) == MPI_SUCCESS;
  throw storage::Error(std::string(call) + " failed: " +
                       (hasText ? text.data() : std::to_string(status)));
}

bool isComplete(MPI_Request &request) {
  int isDone = 0;
  TUNER_MPI(MPI_Test, &request, &isDone, MPI_STATUS_IGNORE);
  return isDone;
}

void Patience::pause() const {
  // A process that only yields still takes its share of a busy core.
  if (isOversubscribed)
    std::this_thread::sleep_for(std::chrono::microseconds(20));
  else
    std::this_thread::yield();
}

void Patience::await(MPI_Request &request) const {
  while (!isComplete(request))
    pause();
}

Communicator Communicator::splitWorld(int colour) {
  Communicator result;
  TUNER_MPI(MPI_Comm_split, MPI_COMM_WORLD, colour, /*key=*/0, &result.handle);
  return result;
}

Communicator Communicator::splitWorldByNode() {
  Communicator result;
  TUNER_MPI(MPI_Comm_split_type, MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED,
            /*key=*/0, MPI_INFO_NULL, &result.handle);
  return result;
}

Communicator::Communicator(Communicator &&other) noexcept
    : handle(std::exchange(other.handle, MPI_COMM_NULL)) {}

Communicator::~Communicator() {
  // Freeing is collective, and the others do not know of an exception. If it
  // fails, the handle just lasts until MPI ends.
  if (handle != MPI_COMM_NULL && std::uncaught_exceptions() == 0)
    MPI_Comm_free(&handle);
}

int Communicator::getRank() const {
  int rank = 0;
  TUNER_MPI(MPI_Comm_rank, handle, &rank);
  return rank;
}

int Communicator::getSize() const {
  int size = 0;
  TUNER_MPI(MPI_Comm_size, handle, &size);
  return size;
}

void Communicator::share(std::span<std::byte> table, Patience patience) const {
  if (!std::in_range<int>(table.size()))
    throw storage::Error("cannot share " + std::to_string(table.size()) +
                         " bytes among the processes at once");
  MPI_Request request = MPI_REQUEST_NULL;
  TUNER_MPI(MPI_Iallgather, MPI_IN_PLACE, 0, MPI_BYTE, table.data(),
            static_cast<int>(table.size()) / getSize(), MPI_BYTE, handle,
            &request);
  patience.await(request);
}

/// The last piece is never full, so two sizes differ in a piece that both have.
void Message::cut(size_t bytes) {
  pieces.assign((bytes / kPieceBytes) + 1, {.bytes = kPieceBytes});
  pieces.back().bytes = static_cast<int>(bytes % kPieceBytes);
  completePieces = 0;
}

void Message::send(std::span<const std::byte> bytes, size_t peer, int64_t tag,
                   const Communicator &communicator) {
  cut(bytes.size());
  isIncoming = false;
  for (Piece &piece : pieces) {
    TUNER_MPI(MPI_Isend, bytes.data(), piece.bytes, MPI_BYTE,
              static_cast<int>(peer), static_cast<int>(tag), communicator.get(),
              &piece.request);
    bytes = bytes.subspan(piece.bytes);
  }
}

void Message::receive(std::span<std::byte> bytes, size_t peer, int64_t tag,
                      const Communicator &communicator) {
  cut(bytes.size());
  isIncoming = true;
  for (Piece &piece : pieces) {
    TUNER_MPI(MPI_Irecv, bytes.data(), piece.bytes, MPI_BYTE,
              static_cast<int>(peer), static_cast<int>(tag), communicator.get(),
              &piece.request);
    bytes = bytes.subspan(piece.bytes);
  }
}

bool Message::poll() {
  for (; completePieces < pieces.size(); ++completePieces) {
    Piece &piece = pieces[completePieces];
    int isDone = 0;
    MPI_Status status;
    TUNER_MPI(MPI_Test, &piece.request, &isDone, &status);
    if (!isDone)
      return false;
    int bytes = piece.bytes;
    if (isIncoming)
      TUNER_MPI(MPI_Get_count, &status, MPI_BYTE, &bytes);
    if (bytes != piece.bytes)
      throw storage::Error("rank " + std::to_string(status.MPI_SOURCE) +
                           " sent fewer bytes than expected");
  }
  return true;
}

} // namespace tuner::runtime

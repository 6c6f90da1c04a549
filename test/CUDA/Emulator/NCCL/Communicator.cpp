#include "CUDA/Emulator/NCCL/Communicator.h"

#include "CUDA/Emulator/Api.h"

#include <algorithm>
#include <cstring>
#include <fcntl.h>
#include <filesystem>
#include <random>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace tuner::emulator::nccl {

constexpr int kMaxRanks = 64;
constexpr std::string_view kPrefix = "tuner-nccl-";

/// Is at the start of the file, and the mailboxes follow.
struct alignas(Mailbox) Communicator::Roster {
  std::atomic<int> size, joined;
  /// One more than each rank's device.
  std::array<std::atomic<int>, kMaxRanks> devices;
};

void checkCuda(CUresult status) {
  const char *name = nullptr;
  if (status != CUDA_SUCCESS && cuGetErrorName(status, &name) == CUDA_SUCCESS)
    throw Error{ncclUnhandledCudaError, name};
}

std::shared_ptr<CUevent_st> createEvent() {
  CUevent event = nullptr;
  checkCuda(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
  return {event, cuEventDestroy};
}

/// The name of a folder, and then bytes that are no text.
ncclUniqueId createIdentity() {
  std::random_device random;
  std::string name(kPrefix);
  for (int i = 0; i < 3; ++i)
    name += std::to_string(random());
  ncclUniqueId identity{};
  std::ranges::copy(name, identity.internal);
  identity.internal[NCCL_UNIQUE_ID_BYTES - 1] = '\xff';
  return identity;
}

static std::filesystem::path getFolder(const ncclUniqueId &identity) {
  const std::string name(identity.internal,
                         ::strnlen(identity.internal, NCCL_UNIQUE_ID_BYTES));
  if (!name.starts_with(kPrefix) ||
      name.find_first_not_of("0123456789", kPrefix.size()) !=
          std::string::npos ||
      identity.internal[NCCL_UNIQUE_ID_BYTES - 1] != '\xff')
    throw Error{ncclInvalidArgument, "the id is not from ncclGetUniqueId"};
  return std::filesystem::temp_directory_path() / name;
}

/// Whichever rank comes first creates the file.
static std::shared_ptr<void> mapFile(const std::filesystem::path &folder,
                                     size_t bytes) {
  ::mkdir(folder.c_str(), 0700);
  const int file =
      ::open((folder / "shared").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  void *data = MAP_FAILED;
  // Unlike truncation, this never shortens the file under another rank.
  if (file >= 0 && ::pwrite(file, "", 1, static_cast<off_t>(bytes)) == 1)
    data = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  const int error = errno;
  if (file >= 0)
    ::close(file);
  if (data == MAP_FAILED)
    throw Error{ncclSystemError, folder.string() + ": " + std::strerror(error)};
  return {data, [bytes](void *mapped) { ::munmap(mapped, bytes); }};
}

void Communicator::join(Roster &roster) const {
  if (const int other = roster.size.exchange(size); other && other != size)
    fail("the ranks of a communicator disagree on its size");
  if (roster.devices[rank].exchange(getCurrentDevice() + 1))
    fail("rank " + std::to_string(rank) + " joins a communicator twice");
  ++roster.joined;
  waitOnHost([&] { return roster.joined == size; },
             "the other ranks to join a communicator");
}

Communicator::Communicator(const ncclUniqueId &identity, int size, int rank)
    : size(size), rank(rank), lastDirect(createEvent()),
      lastCaptured(createEvent()) {
  if (size > kMaxRanks || rank < 0 || rank >= size)
    throw Error{ncclInvalidArgument, "the rank or their number is invalid"};
  const std::filesystem::path folder = getFolder(identity);
  mapping =
      mapFile(folder, sizeof(Roster) + (sizeof(Mailbox) * 2 * size * size));
  auto &roster = *static_cast<Roster *>(mapping.get());
  join(roster);
  std::error_code ignored;
  std::filesystem::remove_all(folder, ignored);

  for (int a = 0; a < size; ++a)
    for (int b = a + 1; b < size; ++b)
      if (roster.devices[a] == roster.devices[b])
        throw Error{ncclInvalidUsage, "ranks " + std::to_string(a) + " and " +
                                          std::to_string(b) +
                                          " are on the same GPU"};
}

Mailbox &Communicator::getMailbox(int from, int to, bool isMessage) const {
  auto *mailboxes =
      reinterpret_cast<Mailbox *>(static_cast<Roster *>(mapping.get()) + 1);
  return mailboxes[(2 * ((from * size) + to)) + isMessage];
}

} // namespace tuner::emulator::nccl

#include "Runtime/CUDA/NCCL/Channel.h"

#include "Runtime/CUDA/Agreement.h"

#include <cstdlib>
#include <cstring>
#include <iostream>

namespace tuner::runtime::cuda {

const Nccl &getNccl() {
  static const Nccl nccl;
  return nccl;
}

void check(ncclResult_t status, const char *function) {
  if (status == ncclSuccess)
    return;
  const std::string detail = getNccl().ncclGetLastError(nullptr);
  throw storage::Error(std::string(function) +
                       " failed: " + getNccl().ncclGetErrorString(status) +
                       (detail.empty() ? "" : "; " + detail));
}

/// Unlike `ncclCommDestroy`, this does not wait for a member that has failed.
void Channel::Close::operator()(ncclComm_t communicator) const {
  getNccl().ncclCommAbort(communicator);
}

void Channel::poll() const {
  ncclResult_t status = ncclSuccess;
  TUNER_NCCL(ncclCommGetAsyncError, getCommunicator(), &status);
  check(status, "an exchange between GPUs");
}

/// NCCL connects on first use, which makes the host wait for the other members.
/// So each channel carries one number before any step.
void Channel::join(const Key &key, size_t rank, ncclUniqueId identity,
                   std::byte *spare) {
  const auto index = std::ranges::find(key.members, rank) - key.members.begin();
  ncclComm_t joined = nullptr;
  TUNER_NCCL(ncclCommInitRank, &joined, key.members.size(), identity, index);
  communicator.reset(joined);
  if (!key.isLink)
    TUNER_NCCL(ncclAllReduce, spare, spare, 1, ncclFloat32, ncclSum, joined,
               getStream());
  else if (index == 0)
    TUNER_NCCL(ncclSend, spare, 1, ncclUint8, 1, joined, getStream());
  else
    TUNER_NCCL(ncclRecv, spare, 1, ncclUint8, 0, joined, getStream());
  TUNER_CUDA(cuStreamSynchronize, getStream());
}

static std::string encode(const Channel::Key &key) {
  std::string text = key.isLink ? "[link" : "[group";
  for (const size_t member : key.members)
    text += ' ' + std::to_string(member);
  return text + ']';
}

std::map<Channel::Key, Channel> Channel::open(Processes &processes,
                                              const std::vector<Key> &keys,
                                              const Gpu &gpu) {
  // Each of NCCL's algorithms would otherwise connect when it is first chosen.
  ::setenv("NCCL_RUNTIME_CONNECT", "0", /*replace=*/0);
  const size_t rank = processes.getRank();
  std::map<Key, Channel> channels;
  std::shared_ptr<std::byte> spare;
  // The first member of each channel publishes its key, and then its identity.
  const std::vector<std::string> directories = agree(processes, [&] {
    getNccl();
    spare = gpu.allocate(sizeof(float), "a first message");
    gpu.finish();
    std::string directory;
    for (const Key &key : keys) {
      if (!channels.try_emplace(key).second || key.members.front() != rank)
        continue;
      ncclUniqueId identity;
      TUNER_NCCL(ncclGetUniqueId, &identity);
      directory += encode(key);
      directory.append(identity.internal, sizeof(identity.internal));
    }
    return directory;
  });

  // Joining waits for all members. One order of keys rules out a cycle.
  try {
    for (auto &[key, channel] : channels) {
      const std::string &directory = directories[key.members.front()];
      const std::string name = encode(key);
      ncclUniqueId identity;
      directory.copy(identity.internal, sizeof(identity.internal),
                     directory.find(name) + name.size());
      channel.join(key, rank, identity, spare.get());
    }
  } catch (const storage::Error &error) {
    // The others are inside NCCL, where no error of ours can reach them.
    std::cerr << "error: rank " << rank << ": " << error.what() << '\n';
    processes.abort();
  }
  return channels;
}

} // namespace tuner::runtime::cuda

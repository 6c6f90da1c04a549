#include "Runtime/CUDA/NCCL/Channel.h"

#include "Runtime/CUDA/Agreement.h"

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

void Channel::join(const Key &key, size_t rank, ncclUniqueId identity) {
  ncclComm_t joined = nullptr;
  TUNER_NCCL(ncclCommInitRank, &joined, key.size(), identity,
             std::ranges::find(key, rank) - key.begin());
  communicator.reset(joined);
}

static std::string encode(const Channel::Key &key) {
  std::string text = "[ranks";
  for (const size_t member : key)
    text += ' ' + std::to_string(member);
  return text + ']';
}

std::map<Channel::Key, Channel> Channel::open(Processes &processes,
                                              const std::vector<Key> &keys) {
  const size_t rank = processes.getRank();
  std::map<Key, Channel> channels;
  // The first member of each channel publishes its key, and then its identity.
  const std::vector<std::string> directories = agree(processes, [&] {
    getNccl();
    std::string directory;
    for (const Key &key : keys) {
      if (!channels.try_emplace(key).second || key.front() != rank)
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
      const std::string &directory = directories[key.front()];
      const std::string name = encode(key);
      ncclUniqueId identity;
      directory.copy(identity.internal, sizeof(identity.internal),
                     directory.find(name) + name.size());
      channel.join(key, rank, identity);
    }
  } catch (const storage::Error &error) {
    // The others are inside NCCL, where no error of ours can reach them.
    std::cerr << "error: rank " << rank << ": " << error.what() << '\n';
    processes.abort();
  }
  return channels;
}

} // namespace tuner::runtime::cuda

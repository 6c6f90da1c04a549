// In a collective, every rank sends to every other what that one needs.

#include "CUDA/Emulator/NCCL/Group.h"

#include "CUDA/Emulator/Formats.h"
#include "CUDA/Emulator/Memory.h"
#include "CUDA/Emulator/Queue.h"

#include <cstring>
#include <set>

namespace tuner::emulator::nccl {

using Kind = Signature::Kind;
using Bytes = std::vector<std::byte>;

static size_t sizeOf(ncclDataType_t type) {
  switch (type) {
  case ncclUint8:
    return 1;
  case ncclFloat16:
  case ncclBfloat16:
    return 2;
  case ncclFloat32:
    return 4;
  case ncclFloat64:
    return 8;
  default:
    throw Error{ncclInvalidArgument, "the type is not emulated"};
  }
}

static uint64_t reduce(const Signature &signature, uint64_t a, uint64_t b) {
  const bool isSum = signature.reduction == ncclSum;
  if (signature.type == ncclUint8)
    return isSum ? a + b : std::max(a, b);
  Format format = signature.type == ncclFloat64 ? Format::F64 : Format::F32;
  if (sizeOf(signature.type) == 2)
    format = signature.type == ncclFloat16 ? Format::F16 : Format::BF16;
  // As in NCCL, each partial sum is rounded, and a maximum drops NaNs.
  const double x = widen(a, format);
  const double y = widen(b, format);
  return narrow(isSum ? x + y : std::fmax(x, y), format);
}

static std::string describe(const Signature &signature) {
  constexpr std::array kNames = {"a message", "an all-reduce", "an all-gather",
                                 "a reduce-scatter"};
  return kNames[static_cast<int>(signature.kind)] +
         (" of " + std::to_string(signature.count)) + " elements (type " +
         std::to_string(signature.type) + ", reduction " +
         std::to_string(signature.reduction) + ")";
}

/// What goes from one rank to another.
static size_t getPartBytes(const Operation &operation) {
  return operation.signature.count * sizeOf(operation.signature.type);
}

static size_t getSourceBytes(const Operation &operation) {
  if (operation.signature.kind == Kind::ReduceScatter)
    return getPartBytes(operation) * operation.communicator->size;
  const bool reads = operation.signature.kind != Kind::Message;
  return reads || operation.isSend ? getPartBytes(operation) : 0;
}

static size_t getDestinationBytes(const Operation &operation) {
  if (operation.signature.kind == Kind::AllGather)
    return getPartBytes(operation) * operation.communicator->size;
  return operation.isSend ? 0 : getPartBytes(operation);
}

static std::span<std::byte> getSource(const Operation &operation) {
  const size_t bytes = getSourceBytes(operation);
  return {resolve(operation.source, bytes, sizeOf(operation.signature.type)),
          bytes};
}

static std::span<std::byte> getDestination(const Operation &operation) {
  const size_t bytes = getDestinationBytes(operation);
  return {
      resolve(operation.destination, bytes, sizeOf(operation.signature.type)),
      bytes};
}

static bool isInPlace(const Operation &operation) {
  const auto source = reinterpret_cast<uintptr_t>(operation.source);
  const auto destination = reinterpret_cast<uintptr_t>(operation.destination);
  if (source >= destination + getDestinationBytes(operation) ||
      destination >= source + getSourceBytes(operation))
    return false;
  const Kind kind = operation.signature.kind;
  const size_t own = getPartBytes(operation) * operation.communicator->rank;
  if (source + (kind == Kind::ReduceScatter ? own : 0) !=
      destination + (kind == Kind::AllGather ? own : 0))
    fail("the buffers of " + describe(operation.signature) +
         " overlap, and not in the way that means in place");
  return true;
}

void validate(const Operation &operation) {
  const ncclRedOp_t reduction = operation.signature.reduction;
  if (reduction != ncclSum && reduction != ncclMax)
    throw Error{ncclInvalidArgument, "the reduction is not emulated"};
  if (operation.peer < 0 || operation.peer >= operation.communicator->size)
    throw Error{ncclInvalidArgument, "there is no such peer"};
  getSource(operation);
  getDestination(operation);
  isInPlace(operation);
}

namespace {
/// One end of a mailbox, for one operation.
struct Transfer {
  Mailbox *mailbox;
  int peer;
  bool isSend;
  Bytes data;
  size_t moved = 0;
  bool hasBegun = false, isDone = false;

  void advance(const Signature &signature);
};

struct Progress {
  Operation operation;
  /// The source, as it was at the start.
  Bytes source;
  /// In the order of the peers. A rank also sends to itself.
  std::vector<Transfer> transfers;

  void begin();
  void finish() const;
};
} // namespace

static std::vector<Transfer> listTransfers(const Operation &operation) {
  const Communicator &communicator = *operation.communicator;
  const bool isMessage = operation.signature.kind == Kind::Message;
  std::vector<Transfer> transfers;
  for (int peer = 0; peer < communicator.size; ++peer)
    for (const bool isSend : {true, false})
      if (!isMessage || (peer == operation.peer && isSend == operation.isSend))
        transfers.push_back({&communicator.getMailbox(
                                 isSend ? communicator.rank : peer,
                                 isSend ? peer : communicator.rank, isMessage),
                             peer, isSend});
  return transfers;
}

void connect(const std::vector<Operation> &operations) {
  std::vector<Transfer> all;
  for (const Operation &operation : operations)
    for (const Transfer &transfer : listTransfers(operation)) {
      Mailbox &mailbox = *transfer.mailbox;
      (transfer.isSend ? mailbox.hasSender : mailbox.hasReceiver) = true;
      all.push_back(transfer);
    }
  for (const Transfer &transfer : all) {
    const Mailbox &mailbox = *transfer.mailbox;
    waitOnHost([&] { return mailbox.hasSender && mailbox.hasReceiver; },
               "rank " + std::to_string(transfer.peer) +
                   " to connect, by making its own first call");
  }
}

/// A send is done only when the receiver has taken its last piece.
void Transfer::advance(const Signature &signature) {
  if (mailbox->isFull == isSend)
    return;
  noteProgress();
  if (isSend && hasBegun && moved == data.size()) {
    isDone = true;
    return;
  }
  const size_t bytes = std::min(data.size() - moved, mailbox->piece.size());
  if (isSend) {
    mailbox->signature = signature;
    std::copy_n(data.data() + moved, bytes, mailbox->piece.data());
  } else {
    if (mailbox->signature != signature)
      fail(describe(signature) + " does not match rank " +
           std::to_string(peer) + ", which has " +
           describe(mailbox->signature));
    std::copy_n(mailbox->piece.data(), bytes, data.data() + moved);
  }
  mailbox->isFull = isSend;
  moved += bytes;
  hasBegun = true;
  isDone = !isSend && moved == data.size();
}

void Progress::begin() {
  const std::span<std::byte> current = getSource(operation);
  source.assign(current.begin(), current.end());
  std::ranges::fill(getDestination(operation), kGarbage);
  const size_t bytes = getPartBytes(operation);
  const bool scatters = operation.signature.kind == Kind::ReduceScatter;
  transfers = listTransfers(operation);
  for (Transfer &transfer : transfers) {
    transfer.data.resize(bytes);
    if (transfer.isSend)
      std::copy_n(source.data() + (scatters ? bytes * transfer.peer : 0), bytes,
                  transfer.data.data());
  }
}

void Progress::finish() const {
  const Signature &signature = operation.signature;
  if (!isInPlace(operation) &&
      !std::ranges::equal(source, getSource(operation)))
    fail("the source of " + describe(signature) + " changed while it ran");
  std::byte *destination = getDestination(operation).data();
  const size_t size = sizeOf(signature.type);
  for (const Transfer &transfer : transfers) {
    if (transfer.isSend)
      continue;
    if (signature.kind == Kind::AllGather)
      destination = std::ranges::copy(transfer.data, destination).out;
    else if (signature.kind == Kind::Message || transfer.peer == 0)
      std::ranges::copy(transfer.data, destination);
    else
      for (size_t offset = 0; offset < transfer.data.size(); offset += size) {
        uint64_t a = 0;
        uint64_t b = 0;
        std::memcpy(&a, destination + offset, size);
        std::memcpy(&b, &transfer.data[offset], size);
        a = reduce(signature, a, b);
        std::memcpy(destination + offset, &a, size);
      }
  }
}

/// Transfers go on side by side, except at the same end of one mailbox.
static bool advanceAll(std::vector<Progress> &group) {
  std::set<std::pair<const Mailbox *, bool>> occupied;
  for (Progress &progress : group)
    for (Transfer &transfer : progress.transfers) {
      const std::pair end(transfer.mailbox, transfer.isSend);
      if (transfer.isDone || occupied.contains(end))
        continue;
      transfer.advance(progress.operation.signature);
      if (transfer.isDone)
        continue;
      occupied.insert(end);
      noteWaiting("rank " +
                  std::to_string(progress.operation.communicator->rank) +
                  (transfer.isSend ? " sends " : " receives ") +
                  describe(progress.operation.signature) +
                  (transfer.isSend ? " to rank " : " from rank ") +
                  std::to_string(transfer.peer));
    }
  return occupied.empty();
}

std::function<bool()> createWork(std::vector<Operation> operations) {
  return [operations = std::move(operations),
          group = std::vector<Progress>()]() mutable {
    // Events order a communicator's work, but not between two graphs.
    for (const Operation &operation : operations) {
      const Communicator &communicator = *operation.communicator;
      if (communicator.isAborted)
        return true;
      if (communicator.running && communicator.running != &group)
        return false;
    }
    if (group.empty())
      for (const Operation &operation : operations) {
        operation.communicator->running = &group;
        group.emplace_back(Progress{operation}).begin();
      }
    if (!advanceAll(group))
      return false;
    for (const Progress &progress : group) {
      progress.finish();
      progress.operation.communicator->running = nullptr;
    }
    return true;
  };
}

} // namespace tuner::emulator::nccl

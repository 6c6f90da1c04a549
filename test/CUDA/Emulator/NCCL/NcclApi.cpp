// The functions of NCCL, for one process on each GPU.

#include "CUDA/Emulator/Api.h"
#include "CUDA/Emulator/NCCL/Group.h"

#include <utility>

using namespace tuner::emulator;
using namespace tuner::emulator::nccl;

using Kind = Signature::Kind;
using Communicators = Handles<Communicator, ncclComm_t>;

namespace {
struct Calls {
  int groupDepth = 0;
  std::vector<Operation> pending;
  std::string lastError;
};
} // namespace

template <typename Body>
static ncclResult_t serveNccl(Body body) {
  const auto lock = lockEmulator();
  try {
    checkCuda(serve(body));
    return ncclSuccess;
  } catch (const Error &error) {
    getSingleton<Calls>().lastError = error.detail;
    return error.status;
  }
}

static std::shared_ptr<Communicator> getCommunicator(ncclComm_t handle) {
  if (auto communicator = Communicators::find(handle))
    return communicator;
  throw Error{ncclInvalidArgument, "there is no such communicator"};
}

static void order(CUstream earlier, CUstream later) {
  if (earlier == later)
    return;
  const auto event = createEvent();
  checkCuda(cuEventRecord(event.get(), earlier));
  checkCuda(cuStreamWaitEvent(later, event.get(), 0));
}

/// The event that keeps a communicator's operations in the order of issue.
static CUevent getLastEvent(Communicator &communicator, CUstream stream) {
  const std::shared_ptr<const void> capture = identifyCapture(stream);
  if (!capture)
    return communicator.lastDirect.get();
  if (capture != communicator.capture.lock()) {
    communicator.capture = capture;
    communicator.lastCaptured = createEvent();
  }
  return communicator.lastCaptured.get();
}

/// A group waits for all its streams, and they all wait for it.
static void launchPending() {
  auto &calls = getSingleton<Calls>();
  if (calls.groupDepth > 0 || calls.pending.empty())
    return;
  const std::vector<Operation> operations = std::exchange(calls.pending, {});
  connect(operations);
  CUstream stream = operations.front().stream;
  for (const Operation &operation : operations) {
    if (identifyCapture(operation.stream) != identifyCapture(stream))
      throw Error{ncclInvalidUsage, "a group is only in part in a capture"};
    order(operation.stream, stream);
    checkCuda(cuStreamWaitEvent(
        stream, getLastEvent(*operation.communicator, stream), 0));
  }
  enqueuePolled(stream, createWork(operations));
  for (const Operation &operation : operations) {
    checkCuda(
        cuEventRecord(getLastEvent(*operation.communicator, stream), stream));
    order(stream, operation.stream);
  }
}

static ncclResult_t issue(ncclComm_t handle, Operation operation) {
  return serveNccl([&] {
    operation.communicator = getCommunicator(handle);
    validate(operation);
    const bool isMessage = operation.signature.kind == Kind::Message;
    if (!isMessage && operation.signature.count == 0)
      return;
    count(isMessage ? "nccl_messages" : "nccl_collectives");
    getSingleton<Calls>().pending.push_back(std::move(operation));
    launchPending();
  });
}

const char *ncclGetErrorString(ncclResult_t status) {
  constexpr std::array kMeanings = {
      "no error",       "unhandled cuda error", "unhandled system error",
      "internal error", "invalid argument",     "invalid usage",
      "remote error",   "in progress"};
  return status < kMeanings.size() ? kMeanings[status] : "unknown result code";
}

const char *ncclGetLastError(ncclComm_t) {
  return getSingleton<Calls>().lastError.c_str();
}

ncclResult_t ncclGetUniqueId(ncclUniqueId *identity) {
  return serveNccl([&] { *identity = createIdentity(); });
}

ncclResult_t ncclCommInitRank(ncclComm_t *handle, int size,
                              ncclUniqueId identity, int rank) {
  return serveNccl([&] {
    *handle = nullptr;
    if (getSingleton<Calls>().groupDepth > 0)
      fail("ncclCommInitRank in a group is not emulated");
    *handle = Communicators::add(
        std::make_shared<Communicator>(identity, size, rank));
    count("nccl_communicators");
  });
}

ncclResult_t ncclCommAbort(ncclComm_t handle) {
  return serveNccl([&] {
    if (handle)
      getCommunicator(handle)->isAborted = true;
    Communicators::remove(handle);
  });
}

ncclResult_t ncclCommDestroy(ncclComm_t handle) {
  const ncclResult_t status = serveNccl([&] {
    if (handle)
      checkCuda(cuEventSynchronize(getCommunicator(handle)->lastDirect.get()));
  });
  return status == ncclSuccess ? ncclCommAbort(handle) : status;
}

/// Within one machine, NCCL does not notice that a rank has died either.
ncclResult_t ncclCommGetAsyncError(ncclComm_t handle, ncclResult_t *status) {
  return serveNccl([&] {
    getCommunicator(handle);
    *status = ncclSuccess;
  });
}

ncclResult_t ncclGroupStart() {
  return serveNccl([] { ++getSingleton<Calls>().groupDepth; });
}

ncclResult_t ncclGroupEnd() {
  return serveNccl([] {
    int &depth = getSingleton<Calls>().groupDepth;
    if (depth == 0)
      throw Error{ncclInvalidUsage, "no group has been started"};
    --depth;
    launchPending();
  });
}

ncclResult_t ncclAllReduce(const void *source, void *destination, size_t count,
                           ncclDataType_t type, ncclRedOp_t reduction,
                           ncclComm_t handle, cudaStream_t stream) {
  const Signature signature = {Kind::AllReduce, count, type, reduction};
  return issue(handle, {nullptr, stream, signature, source, destination});
}

ncclResult_t ncclReduceScatter(const void *source, void *destination,
                               size_t count, ncclDataType_t type,
                               ncclRedOp_t reduction, ncclComm_t handle,
                               cudaStream_t stream) {
  const Signature signature = {Kind::ReduceScatter, count, type, reduction};
  return issue(handle, {nullptr, stream, signature, source, destination});
}

ncclResult_t ncclAllGather(const void *source, void *destination, size_t count,
                           ncclDataType_t type, ncclComm_t handle,
                           cudaStream_t stream) {
  const Signature signature = {Kind::AllGather, count, type};
  return issue(handle, {nullptr, stream, signature, source, destination});
}

ncclResult_t ncclSend(const void *source, size_t count, ncclDataType_t type,
                      int peer, ncclComm_t handle, cudaStream_t stream) {
  const Signature signature = {Kind::Message, count, type};
  return issue(handle, {nullptr, stream, signature, source, nullptr, peer,
                        /*isSend=*/true});
}

ncclResult_t ncclRecv(void *destination, size_t count, ncclDataType_t type,
                      int peer, ncclComm_t handle, cudaStream_t stream) {
  const Signature signature = {Kind::Message, count, type};
  return issue(handle,
               {nullptr, stream, signature, nullptr, destination, peer});
}

// The driver's functions for streams, events, captures and graphs.

#include "CUDA/Emulator/Api.h"
#include "CUDA/Emulator/Graph.h"

#include <chrono>
#include <thread>

using namespace tuner::emulator;
using Clock = std::chrono::steady_clock;

namespace {
struct Capture {
  CUstreamCaptureMode mode;
  std::thread::id thread = std::this_thread::get_id();
  Graph graph;
  bool isSpoiled = false, hasEnded = false;

  [[noreturn]] void spoil(CUresult status) {
    isSpoiled = true;
    throw Refusal{status};
  }
};

struct Stream {
  std::shared_ptr<Queue> queue = createQueue();
  std::shared_ptr<Capture> capture;
  size_t lane = 0;
};

/// Holds a marker or a point in a capture, according to its last record.
struct Event {
  bool isTimed = false;
  Marker marker;
  std::shared_ptr<Clock::time_point> time;
  std::shared_ptr<Capture> capture;
  Graph::Frontier frontier;
};

struct Executable {
  Graph graph;
  Marker lastLaunch;
};

using Streams = Handles<Stream, CUstream>;
using Events = Handles<Event, CUevent>;
using Graphs = Handles<Graph, CUgraph>;
using Executables = Handles<Executable, CUgraphExec>;
using OpenCaptures = std::vector<std::shared_ptr<Capture>>;
} // namespace

/// No stream waits for the default one.
static Stream &getStream(CUstream handle) {
  if (!handle)
    return getSingleton<Stream>();
  const auto stream = Streams::find(handle);
  require(stream, CUDA_ERROR_INVALID_HANDLE);
  if (stream->capture && stream->capture->hasEnded)
    stream->capture.reset();
  return *stream;
}

static Stream &getUnspoiledStream(CUstream handle) {
  Stream &stream = getStream(handle);
  require(!stream.capture || !stream.capture->isSpoiled,
          CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  return stream;
}

static Event &getEvent(CUevent handle) {
  const auto event = Events::find(handle);
  require(event, CUDA_ERROR_INVALID_HANDLE);
  return *event;
}

static void endCapture(const std::shared_ptr<Capture> &capture) {
  capture->hasEnded = true;
  std::erase(getSingleton<OpenCaptures>(), capture);
}

void tuner::emulator::submit(CUstream handle, Work work) {
  const Stream &stream = getUnspoiledStream(handle);
  if (stream.capture)
    stream.capture->graph.addWork(stream.lane, std::move(work));
  else
    stream.queue->push(std::move(work));
}

/// Other libraries' work is dropped from a spoiled capture, which then fails.
static void submitOrFail(CUstream stream, Work work) {
  const CUresult status =
      serveInContext([&] { submit(stream, std::move(work)); });
  const char *name = nullptr;
  cuGetErrorName(status, &name);
  if (status != CUDA_SUCCESS && status != CUDA_ERROR_STREAM_CAPTURE_INVALIDATED)
    fail(std::string("a library cannot use its stream: ") + name);
}

void tuner::emulator::enqueue(CUstream stream, std::function<void()> work) {
  submitOrFail(stream, {[work = std::move(work)] {
                 work();
                 return true;
               }});
}

void tuner::emulator::enqueuePolled(CUstream stream,
                                    std::function<bool()> advance) {
  submitOrFail(stream, {std::move(advance), /*isPolled=*/true});
}

void tuner::emulator::forbidInCapture(CUstream stream) {
  if (const auto &capture = getStream(stream).capture)
    capture->spoil(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
}

void tuner::emulator::forbidInAnyCapture() {
  for (const auto &capture : getSingleton<OpenCaptures>())
    if (capture->mode == CU_STREAM_CAPTURE_MODE_GLOBAL ||
        (capture->mode == CU_STREAM_CAPTURE_MODE_THREAD_LOCAL &&
         capture->thread == std::this_thread::get_id()))
      capture->spoil(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
}

std::shared_ptr<const void> tuner::emulator::identifyCapture(CUstream stream) {
  return getStream(stream).capture;
}

/// What the host waits for when it waits for a stream.
static Marker getEnd(CUstream stream) {
  forbidInCapture(stream);
  forbidInAnyCapture();
  return getStream(stream).queue->getEnd();
}

void tuner::emulator::synchronize(CUstream stream) { waitFor(getEnd(stream)); }

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
  return serveInContext([&] {
    require(flags <= CU_STREAM_NON_BLOCKING, CUDA_ERROR_INVALID_VALUE);
    *stream = Streams::add(std::make_shared<Stream>());
  });
}

CUresult cuStreamDestroy(CUstream handle) {
  return serveInContext([&] {
    if (const Stream &stream = getStream(handle); stream.capture) {
      stream.capture->isSpoiled = true;
      if (stream.lane == 0)
        endCapture(stream.capture);
    }
    require(Streams::remove(handle), CUDA_ERROR_INVALID_HANDLE);
  });
}

CUresult cuStreamSynchronize(CUstream stream) {
  return serveInContext([&] { synchronize(stream); });
}

CUresult cuStreamQuery(CUstream stream) {
  return serveInContext(
      [&] { require(tryToReach(getEnd(stream)), CUDA_ERROR_NOT_READY); });
}

CUresult cuStreamWaitEvent(CUstream handle, CUevent awaited, unsigned flags) {
  return serveInContext([&] {
    require(flags == 0, CUDA_ERROR_NOT_SUPPORTED);
    Stream &stream = getUnspoiledStream(handle);
    const Event &event = getEvent(awaited);
    if (!event.capture) {
      if (stream.capture && event.marker.queue)
        stream.capture->spoil(CUDA_ERROR_STREAM_CAPTURE_ISOLATION);
      if (!event.marker.isReached())
        stream.queue->push({}, event.marker);
      return;
    }
    require(!event.capture->hasEnded, CUDA_ERROR_INVALID_VALUE);
    require(handle, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    if (!stream.capture) {
      stream.capture = event.capture;
      stream.lane = stream.capture->graph.addLane();
    }
    if (stream.capture != event.capture)
      stream.capture->spoil(CUDA_ERROR_STREAM_CAPTURE_MERGE);
    stream.capture->graph.addWait(stream.lane, event.frontier);
  });
}

CUresult cuEventCreate(CUevent *event, unsigned flags) {
  return serveInContext([&] {
    require(flags < CU_EVENT_INTERPROCESS, CUDA_ERROR_INVALID_VALUE);
    *event = Events::add(
        std::make_shared<Event>(Event{!(flags & CU_EVENT_DISABLE_TIMING)}));
  });
}

CUresult cuEventDestroy(CUevent event) {
  return serveInContext(
      [&] { require(Events::remove(event), CUDA_ERROR_INVALID_HANDLE); });
}

CUresult cuEventRecord(CUevent recorded, CUstream handle) {
  return serveInContext([&] {
    const Stream &stream = getUnspoiledStream(handle);
    Event &event = getEvent(recorded);
    event = {event.isTimed};
    if (stream.capture) {
      event.capture = stream.capture;
      event.frontier = stream.capture->graph.getFrontier(stream.lane);
      return;
    }
    event.time = std::make_shared<Clock::time_point>();
    stream.queue->push({[time = event.time] {
      *time = Clock::now();
      return true;
    }});
    event.marker = stream.queue->getEnd();
  });
}

static Marker getMarker(CUevent handle) {
  const Event &event = getEvent(handle);
  if (event.capture)
    event.capture->spoil(CUDA_ERROR_CAPTURED_EVENT);
  forbidInAnyCapture();
  return event.marker;
}

CUresult cuEventSynchronize(CUevent event) {
  return serveInContext([&] { waitFor(getMarker(event)); });
}

CUresult cuEventQuery(CUevent event) {
  return serveInContext(
      [&] { require(tryToReach(getMarker(event)), CUDA_ERROR_NOT_READY); });
}

CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
  return serveInContext([&] {
    for (CUevent event : {start, end}) {
      const Marker marker = getMarker(event);
      require(marker.queue && getEvent(event).isTimed,
              CUDA_ERROR_INVALID_HANDLE);
      require(marker.isReached(), CUDA_ERROR_NOT_READY);
    }
    *milliseconds = std::chrono::duration<float, std::milli>(
                        *getEvent(end).time - *getEvent(start).time)
                        .count();
  });
}

CUresult cuStreamBeginCapture(CUstream handle, CUstreamCaptureMode mode) {
  return serveInContext([&] {
    require(handle, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    Stream &stream = getStream(handle);
    require(!stream.capture, CUDA_ERROR_ILLEGAL_STATE);
    stream.capture = std::make_shared<Capture>(Capture{mode});
    stream.lane = stream.capture->graph.addLane();
    getSingleton<OpenCaptures>().push_back(stream.capture);
  });
}

CUresult cuStreamEndCapture(CUstream handle, CUgraph *graph) {
  return serveInContext([&] {
    *graph = nullptr;
    const Stream &stream = getStream(handle);
    require(stream.capture, CUDA_ERROR_ILLEGAL_STATE);
    Capture &capture = *stream.capture;
    if (stream.lane != 0)
      capture.spoil(CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
    require(capture.mode == CU_STREAM_CAPTURE_MODE_RELAXED ||
                capture.thread == std::this_thread::get_id(),
            CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD);
    endCapture(stream.capture);
    require(!capture.isSpoiled, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    require(capture.graph.isJoined(), CUDA_ERROR_STREAM_CAPTURE_UNJOINED);
    *graph = Graphs::add(std::make_shared<Graph>(std::move(capture.graph)));
  });
}

CUresult cuGraphDestroy(CUgraph graph) {
  return serve(
      [&] { require(Graphs::remove(graph), CUDA_ERROR_INVALID_VALUE); });
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *executable, CUgraph handle,
                                     unsigned long long flags) {
  return serveInContext([&] {
    const auto graph = Graphs::find(handle);
    require(graph, CUDA_ERROR_INVALID_VALUE);
    *executable =
        Executables::add(std::make_shared<Executable>(Executable{*graph}));
    count("graph_instantiations");
  });
}

CUresult cuGraphExecDestroy(CUgraphExec executable) {
  return serve([&] {
    require(Executables::remove(executable), CUDA_ERROR_INVALID_VALUE);
  });
}

CUresult cuGraphLaunch(CUgraphExec handle, CUstream stream) {
  return serveInContext([&] {
    const auto executable = Executables::find(handle);
    require(executable, CUDA_ERROR_INVALID_VALUE);
    forbidInCapture(stream);
    Queue &queue = *getStream(stream).queue;
    if (executable->lastLaunch.queue.get() != &queue)
      queue.push({}, executable->lastLaunch);
    executable->graph.launch(queue);
    executable->lastLaunch = queue.getEnd();
    count("graph_launches");
  });
}

#include "Runtime/RankRunner.h"

#include "Runtime/Dataset.h"
#include "Runtime/Launcher.h"
#include "Runtime/Loading.h"
#include "Runtime/Transport.h"

#include <algorithm>

namespace tuner::runtime {

RankRunner::RankRunner(const Rank &rank, size_t index,
                       storage::TensorSource &weights)
    : rank(rank), index(index),
      arena(rank.arenaBytes, "the tensors of rank " + std::to_string(index)) {
  for (const PlacedTensor &parameter : rank.parameters)
    loadParameter(weights, parameter, arena.data());
  for (const Constant &constant : rank.constants)
    std::ranges::copy(constant.bytes, arena.data() + constant.offset);
}

bool RankRunner::advance(StepContext &context) {
  const size_t start = next;
  const auto executeAny = [&](const auto &instruction) {
    return execute(instruction, context);
  };
  while (!isDone() && std::visit(executeAny, rank.instructions[next]))
    ++next;
  return next != start;
}

std::string RankRunner::describeWait() const {
  const auto &receive = std::get<Receive>(rank.instructions[next]);
  return "rank " + std::to_string(index) + " waits for message " +
         std::to_string(receive.tag) + " from rank " +
         std::to_string(receive.peer);
}

bool RankRunner::execute(const RunJob &job, StepContext &context) const {
  context.launcher.run(job, arena.data(), context.scratch);
  return true;
}

bool RankRunner::execute(const LoadInput &load, StepContext &context) const {
  context.dataset.load(load, arena.data());
  return true;
}

bool RankRunner::execute(const LoadRandomKey &load,
                         StepContext &context) const {
  context.dataset.load(load, arena.data());
  return true;
}

bool RankRunner::execute(const Send &send, StepContext &context) const {
  context.transport.send(index, send, arena.data());
  return true;
}

bool RankRunner::execute(const Receive &receive, StepContext &context) const {
  return context.transport.tryReceive(index, receive, arena.data());
}

bool RankRunner::execute(const ReportLoss &report, StepContext &context) const {
  context.lossSum += *getFloats(arena.data(), report.sum);
  context.lossCount += *getFloats(arena.data(), report.count);
  return true;
}

bool RankRunner::execute(const ReportOverflow &report,
                         StepContext &context) const {
  context.hasOverflowed |= *getFloats(arena.data(), report.offset) != 0;
  return true;
}

bool RankRunner::execute(const ReportGradients &report,
                         StepContext &context) const {
  if (!context.gradients)
    return true;
  for (const PlacedTensor &gradient : report.gradients) {
    std::vector<float> &values = context.gradients->at(gradient.name).values;
    std::copy_n(getFloats(arena.data(), gradient.offset), values.size(),
                values.begin());
  }
  return true;
}

} // namespace tuner::runtime

#include "Runtime/RankRunner.h"

#include "Runtime/Dataset.h"
#include "Runtime/Launcher.h"
#include "Runtime/Loading.h"
#include "Runtime/Parts.h"
#include "Runtime/Transport.h"

#include <algorithm>
#include <cstring>

namespace tuner::runtime {

RankRunner::RankRunner(const Executable &executable, size_t rank,
                       storage::TensorSource *weights)
    : mesh(executable.mesh), rank(rank), place(locate(mesh, rank)),
      stage(executable.stages[place.stage]),
      arena(stage.arenaBytes, "the tensors of rank " + std::to_string(rank)) {
  for (const PlacedTensor &parameter : stage.parameters)
    if (weights)
      load(parameter, *weights, parameter.name);
  for (const Constant &constant : stage.constants)
    std::ranges::copy(constant.bytes, arena.data() + constant.offset);
  for (const auto &[offset, axes] : stage.meshIndices) {
    const int64_t index = Group(mesh, axes, rank).getIndex();
    std::memcpy(arena.data() + offset, &index, sizeof(index));
  }
}

void RankRunner::load(const PlacedTensor &tensor, storage::TensorSource &source,
                      const std::string &name) {
  loadTensor(source, name, tensor, mesh, place, arena.data());
}

void RankRunner::follow(const RankRunner &other) {
  std::map<std::string_view, Offset> offsets;
  for (const PlacedTensor &parameter : other.stage.parameters)
    offsets[parameter.name] = parameter.offset;
  for (const PlacedTensor &parameter : stage.parameters)
    std::copy_n(other.getArena() + offsets.at(parameter.name),
                countPartBytes(parameter, mesh),
                arena.data() + parameter.offset);
  for (const PlacedTensor &state : stage.state)
    std::fill_n(arena.data() + state.offset, countPartBytes(state, mesh),
                std::byte{0});
}

void RankRunner::startStep() {
  next = 0;
  travels.clear();
  launchTimes.clear();
  report = {};
}

bool RankRunner::advance(StepContext &context) {
  const size_t start = next;
  const auto executeAny = [&](const auto &instruction) {
    return execute(instruction, context);
  };
  while (!isDone() && std::visit(executeAny, stage.instructions[next]))
    ++next;
  return next != start;
}

std::string RankRunner::describeWait() const {
  std::string text = "rank " + std::to_string(rank) + " waits for ";
  if (const auto *receive = std::get_if<Receive>(&stage.instructions[next]))
    return text + "message " + std::to_string(receive->tag) + " from rank " +
           std::to_string(findPeer(mesh, rank, receive->peer));

  const auto [number] = std::get<FinishCollective>(stage.instructions[next]);
  text += "collective " + std::to_string(number);
  if (number >= travels.size())
    return text + ", which it has not started";
  const Group group(
      mesh, listInstructions<StartCollective>(stage)[number]->axes, rank);
  for (int64_t member = 0; member < group.getSize(); ++member)
    text += (member == 0 ? " among ranks " : ", ") +
            std::to_string(group.getRank(member));
  return text;
}

bool RankRunner::execute(const RunLaunches &run, StepContext &context) {
  const auto readClock = [&] {
    return context.start
               ? std::chrono::duration<double>(
                     std::chrono::steady_clock::now() - *context.start)
                     .count()
               : 0;
  };
  for (size_t launch = run.begin; launch < run.end; ++launch) {
    const double start = readClock();
    context.launcher.run(stage.jobs[run.job], launch, arena.data(),
                         context.scratch);
    if (context.start)
      launchTimes.push_back({start, readClock()});
    context.transport.poll();
  }
  return true;
}

bool RankRunner::execute(const LoadInput &load, StepContext &context) const {
  context.dataset.load(load, getReplica(), arena.data());
  return true;
}

bool RankRunner::execute(const LoadRandomKey &load,
                         StepContext &context) const {
  context.dataset.load(load, getReplica(), arena.data());
  return true;
}

bool RankRunner::execute(const Send &send, StepContext &context) const {
  context.transport.send(rank, send, arena.data());
  return true;
}

bool RankRunner::execute(const Receive &receive, StepContext &context) const {
  return context.transport.tryReceive(rank, receive, arena.data());
}

bool RankRunner::execute(const StartCollective &collective,
                         StepContext &context) {
  travels.push_back(!collective.condition ||
                    arena.data()[*collective.condition] != std::byte{0});
  if (travels.back()) {
    context.transport.start(rank, travels.size() - 1, collective, arena.data());
    return true;
  }
  const int64_t shares = collective.kind == StartCollective::Kind::ScatterSum
                             ? Group(mesh, collective.axes, rank).getSize()
                             : 1;
  for (const StartCollective::Part &part : collective.parts)
    std::memset(arena.data() + part.destination, 0,
                divideUp(part.elements, shares) * sizeOf(part.element));
  return true;
}

bool RankRunner::execute(const FinishCollective &finish,
                         StepContext &context) const {
  return finish.number < travels.size() &&
         (!travels[finish.number] ||
          context.transport.tryFinish(rank, finish.number));
}

bool RankRunner::execute(const ReportLoss &loss, StepContext & /*context*/) {
  // The other ranks of the tensor axis have the same rows.
  if (place.tensor == 0) {
    report.lossSum += *getFloats(arena.data(), loss.sum);
    report.lossCount += *getFloats(arena.data(), loss.count);
  }
  return true;
}

bool RankRunner::execute(const ReportOverflow &overflow,
                         StepContext & /*context*/) {
  report.hasOverflowed |= *getFloats(arena.data(), overflow.offset) != 0;
  return true;
}

bool RankRunner::execute(const ReportGradients &reported,
                         StepContext &context) {
  for (const PlacedTensor &gradient : reported.gradients)
    if (context.keepsGradients && isFirstHolder(gradient.layout, place)) {
      const std::byte *part = arena.data() + gradient.offset;
      gradients[&gradient].assign(part, part + countPartBytes(gradient, mesh));
    }
  return true;
}

} // namespace tuner::runtime

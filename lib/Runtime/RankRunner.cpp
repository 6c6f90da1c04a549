#include "Runtime/RankRunner.h"

#include "Runtime/Dataset.h"
#include "Runtime/Launcher.h"
#include "Runtime/Loading.h"
#include "Runtime/Parts.h"

#include <algorithm>

namespace tuner::runtime {

static float readFloat(const std::byte *bytes) {
  return *reinterpret_cast<const float *>(bytes);
}

size_t countLaunches(const Stage &stage) {
  size_t count = 0;
  for (const RunLaunches *run : listInstructions<RunLaunches>(stage))
    count += run->end - run->begin;
  return count;
}

RankRunner::RankRunner(const Executable &executable, size_t rank,
                       storage::TensorSource *weights, Memory &memory,
                       Dataset &dataset)
    : mesh(executable.mesh), rank(rank), place(locate(mesh, rank)),
      stage(executable.stages[place.stage]), memory(memory), dataset(dataset),
      arena(memory.allocate(stage.arenaBytes,
                            "the tensors of rank " + std::to_string(rank))) {
  // The stepper holds on to the places of the times.
  launchTimes.reserve(countLaunches(stage));

  const auto write = [&](Offset offset, std::span<const std::byte> bytes) {
    memory.modify(arena.get() + offset, std::ssize(bytes),
                  [&](std::byte *old) { std::ranges::copy(bytes, old); });
  };
  for (const PlacedTensor &parameter : stage.parameters)
    if (weights)
      load(parameter, *weights, parameter.name);
  for (const Constant &constant : stage.constants)
    write(constant.offset, constant.bytes);
  for (const auto &[offset, axes] : stage.meshIndices) {
    const int64_t index = Group(mesh, axes, rank).getIndex();
    write(offset, std::as_bytes(std::span(&index, 1)));
  }
}

void RankRunner::load(const PlacedTensor &tensor, storage::TensorSource &source,
                      const std::string &name) {
  memory.modify(arena.get() + tensor.offset, countPartBytes(tensor, mesh),
                [&](std::byte *part) {
                  loadTensor(source, name, tensor, mesh, place, part);
                });
}

const std::byte *RankRunner::read(const PlacedTensor &tensor) const {
  return memory.read(arena.get() + tensor.offset, countPartBytes(tensor, mesh));
}

void RankRunner::follow(const RankRunner &other) {
  std::map<std::string_view, Offset> offsets;
  for (const PlacedTensor &parameter : other.stage.parameters)
    offsets[parameter.name] = parameter.offset;
  for (const PlacedTensor &parameter : stage.parameters)
    memory.copy(other.arena.get() + offsets.at(parameter.name),
                arena.get() + parameter.offset,
                countPartBytes(parameter, mesh));
  for (const PlacedTensor &state : stage.state)
    memory.zero(arena.get() + state.offset, countPartBytes(state, mesh));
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
  for (size_t launch = run.begin; launch < run.end; ++launch) {
    if (context.timesLaunches)
      context.stepper.stamp(launchTimes.emplace_back().front());
    context.launcher.run(stage.jobs[run.job], launch, arena.get(),
                         context.scratch);
    if (context.timesLaunches)
      context.stepper.stamp(launchTimes.back().back());
    context.transport.poll();
  }
  return true;
}

bool RankRunner::execute(const LoadInput &load, StepContext &context) const {
  context.stepper.feed(arena.get() + load.offset, dataset.countBytes(load),
                       [this, &load](std::byte *bytes) {
                         dataset.load(load, getReplica(), bytes);
                       });
  return true;
}

bool RankRunner::execute(const LoadRandomKey &load,
                         StepContext &context) const {
  context.stepper.feed(arena.get() + load.offset, kRandomKeyBytes,
                       [this, &load](std::byte *bytes) {
                         dataset.load(load, getReplica(), bytes);
                       });
  return true;
}

bool RankRunner::execute(const Send &send, StepContext &context) const {
  context.transport.send(rank, send, arena.get());
  return true;
}

bool RankRunner::execute(const Receive &receive, StepContext &context) const {
  return context.transport.tryReceive(rank, receive, arena.get());
}

bool RankRunner::execute(const StartCollective &collective,
                         StepContext &context) {
  travels.push_back(!collective.condition ||
                    *memory.read(arena.get() + *collective.condition, 1) !=
                        std::byte{0});
  if (travels.back()) {
    context.transport.start(rank, travels.size() - 1, collective, arena.get());
    return true;
  }
  const int64_t shares = collective.kind == StartCollective::Kind::ScatterSum
                             ? Group(mesh, collective.axes, rank).getSize()
                             : 1;
  for (const StartCollective::Part &part : collective.parts)
    memory.zero(arena.get() + part.destination,
                divideUp(part.elements, shares) * sizeOf(part.element));
  return true;
}

bool RankRunner::execute(const FinishCollective &finish,
                         StepContext &context) const {
  return finish.number < travels.size() &&
         (!travels[finish.number] ||
          context.transport.tryFinish(rank, finish.number));
}

bool RankRunner::execute(const ReportLoss &loss, StepContext &context) {
  // The other ranks of the tensor axis have the same rows.
  if (place.tensor != 0)
    return true;
  context.stepper.observe(
      arena.get() + loss.sum, sizeof(float),
      [this](const std::byte *sum) { report.lossSum += readFloat(sum); });
  context.stepper.observe(
      arena.get() + loss.count, sizeof(float),
      [this](const std::byte *count) { report.lossCount += readFloat(count); });
  return true;
}

bool RankRunner::execute(const ReportOverflow &overflow, StepContext &context) {
  context.stepper.observe(arena.get() + overflow.offset, sizeof(float),
                          [this](const std::byte *flag) {
                            report.hasOverflowed |= readFloat(flag) != 0;
                          });
  return true;
}

bool RankRunner::execute(const ReportGradients &reported,
                         StepContext &context) {
  for (const PlacedTensor &gradient : reported.gradients)
    if (context.keepsGradients && isFirstHolder(gradient.layout, place)) {
      const std::byte *part = read(gradient);
      gradients[&gradient].assign(part, part + countPartBytes(gradient, mesh));
    }
  return true;
}

} // namespace tuner::runtime

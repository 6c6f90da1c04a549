// Uses all of the C API, from C.

#include "mlir-c/Pass.h"
#include "mlir-c/RegisterEverything.h"
#include "tuner-c/Registration.h"
#include "tuner-c/Runtime.h"
#include "tuner-c/Schedule.h"
#include "tuner-c/Strategy.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check(bool holds, const char *what, int line) {
  if (holds)
    return;
  printf("line %d: %s\n", line, what);
  exit(EXIT_FAILURE);
}
#define CHECK(condition) check(condition, #condition, __LINE__)

static void expectError(TunerError *error, const char *part, int line) {
  const char *message = error ? tunerErrorGetMessage(error) : "no error";
  check(part ? strstr(message, part) != NULL : !error, message, line);
  tunerErrorDestroy(error);
}
#define SUCCEEDS(call) expectError(call, NULL, __LINE__)
#define FAILS(call, part) expectError(call, part, __LINE__)

static MlirStringRef text(const char *string) {
  return mlirStringRefCreateFromCString(string);
}

static MlirContext createContext(void) {
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  mlirRegisterAllDialects(registry);
  tunerRegisterDialect(registry);
  MlirContext context = mlirContextCreateWithRegistry(registry, false);
  mlirDialectRegistryDestroy(registry);
  return context;
}

/// The mean of (x a b - 1)^2.
static MlirModule parseModel(MlirContext context) {
  MlirModule module = mlirModuleCreateParse(
      context, text("!T = tensor<1x1xf32>\n"
                    "func.func @f(%a: !T {tuner.parameter = \"a\"},\n"
                    "    %b: !T {tuner.parameter = \"b\"}, %x: !T {tuner.input "
                    "= \"x\"})\n"
                    "    -> (!T {tuner.loss})\n"
                    "    attributes {tuner.optimizer = #tuner.optimizer<sgd, "
                    "lr = 0.01>} {\n"
                    "  %one = tuner.constant dense<1.0> : !T\n"
                    "  %0 = tuner.matmul %x, %a : (!T, !T) -> !T\n"
                    "  %1 = tuner.matmul %0, %b : (!T, !T) -> !T\n"
                    "  %2 = tuner.sub %1, %one : !T\n"
                    "  %3 = tuner.mul %2, %2 : !T\n"
                    "  return %3 : !T\n"
                    "}"));
  CHECK(!mlirModuleIsNull(module));
  return module;
}

static void ignore(MlirStringRef pipeline, void *unused) {}

static void runPipeline(MlirStringRef pipeline, void *module) {
  MlirOperation op = mlirModuleGetOperation(*(MlirModule *)module);
  MlirPassManager passes = mlirPassManagerCreate(mlirOperationGetContext(op));
  CHECK(mlirLogicalResultIsSuccess(mlirParsePassPipeline(
      mlirPassManagerGetAsOpPassManager(passes), pipeline, ignore, NULL)));
  CHECK(mlirLogicalResultIsSuccess(mlirPassManagerRunOnOp(passes, op)));
  mlirPassManagerDestroy(passes);
}

static void applyStrategy(MlirModule module) {
  MlirStringRef twoStages = text("{hybrid_configs: {pp_degree: 2}, "
                                 "pipeline_configs: {accumulate_steps: 2}}");
  MlirStringRef needsMomentum = text("lars: true");
  FAILS(tunerStrategyBuildPipeline(module, text("\namq: true"), 0, false,
                                   ignore, NULL),
        "line 2");
  FAILS(tunerStrategyBuildPipeline(module, twoStages, 3, false, ignore, NULL),
        "3");
  FAILS(
      tunerStrategyBuildPipeline(module, needsMomentum, 0, false, ignore, NULL),
      "momentum");
  SUCCEEDS(
      tunerStrategyBuildPipeline(module, needsMomentum, 0, true, ignore, NULL));
  SUCCEEDS(tunerStrategyBuildPipeline(module, twoStages, 2, false, runPipeline,
                                      &module));
}

static TunerTrainer *createTrainer(void) {
  MlirContext context = createContext();
  MlirModule module = parseModel(context);
  applyStrategy(module);

  const int64_t one[] = {1, 1};
  const int64_t rows[] = {2, 1};
  const float values[] = {1, 2, 3};
  TunerTensors *weights = tunerTensorsCreate();
  TunerTensors *data = tunerTensorsCreate();
  TunerTrainer *trainer = NULL;
  FAILS(tunerTensorsOpen("absent.safetensors", &data), "absent.safetensors");
  FAILS(tunerTensorsAdd(data, "x", "float", 2, rows, values), "'float'");
  SUCCEEDS(tunerTensorsAdd(data, "x", "f32", 2, rows, values));
  FAILS(tunerTensorsAdd(data, "x", "f32", 2, rows, values), "already");
  SUCCEEDS(tunerTensorsAdd(weights, "a", "f32", 2, one, values + 1));
  FAILS(tunerTrainerCreate(module, weights, data, 0, false, &trainer), "'b'");
  CHECK(!trainer);
  SUCCEEDS(tunerTensorsAdd(weights, "b", "f32", 2, one, values + 2));
  SUCCEEDS(tunerTrainerCreate(module, weights, data, 0, false, &trainer));

  tunerTensorsDestroy(weights);
  tunerTensorsDestroy(data);
  mlirModuleDestroy(module);
  mlirContextDestroy(context);
  return trainer;
}

static void testTraining(void) {
  TunerTrainer *trainer = createTrainer();
  double loss = 0;
  bool isSkipped = true;
  SUCCEEDS(tunerTrainerStep(trainer, &loss, &isSkipped));
  // The errors are 5 and 11, and the slope in a is their mean times 2 x b.
  CHECK(loss == 73 && !isSkipped);
  float a = 0;
  SUCCEEDS(tunerTrainerGetParameter(trainer, "a", &a, sizeof a));
  CHECK(fabs(a - (2 - (0.01 * 81))) < 1e-6);
  FAILS(tunerTrainerGetParameter(trainer, "a", &a, 1), "4 bytes");
  FAILS(tunerTrainerGetParameter(trainer, "c", &a, sizeof a), "'c'");
  tunerTrainerDestroy(trainer);
}

static void testSchedule(void) {
  TunerChunkCost chunks[] = {{1, 1, 1, 10, 10, 0}, {1, 1, 1, 10, 10, 0}};
  const int64_t tight[] = {10, 9};
  TunerSchedule *schedule = NULL;
  FAILS(tunerScheduleSolve(2, chunks, 2, tight, 4, 0.01, &schedule), "fits");
  FAILS(tunerScheduleSolve(2, chunks, 3, NULL, 4, 0.01, &schedule),
        "numChunks");
  FAILS(tunerScheduleSolve(2, chunks, 2, NULL, 4, NAN, &schedule), "effort");
  SUCCEEDS(tunerScheduleSolve(2, chunks, 2, NULL, 4, 0.01, &schedule));

  // The second stage has 12 units of work, and cannot start before 1.
  CHECK(tunerScheduleGetTime(schedule) == 13);
  CHECK(tunerScheduleGetLowerBound(schedule) == 13);
  intptr_t count = 0;
  const TunerTask *tasks = tunerScheduleGetTasks(schedule, 1, &count);
  CHECK(count == 12);
  CHECK(tasks[0].work == 'F' && tasks[0].microBatch == 0);
  CHECK(tasks[11].work == 'W' && tasks[11].end == tasks[11].start + 1);
  CHECK(!tunerScheduleGetTasks(schedule, 2, &count) && count == 0);
  tunerScheduleDestroy(schedule);

  chunks[1].stash = -1;
  FAILS(tunerScheduleSolve(2, chunks, 2, NULL, 4, 0, &schedule),
        "chunks[1].stash");
}

int main(void) {
  tunerRegisterPasses();
  testTraining();
  testSchedule();
  return EXIT_SUCCESS;
}

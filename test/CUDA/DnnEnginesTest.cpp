// Asks the real cuDNN, which can plan for a GPU that is not there, whether it
// has engines for our graphs. Those for attention need libnvrtc and a
// libcuda.so on the library path, for which the toolkit's stub will do.

#include "CUDA/DnnCases.h"
#include "Runtime/CUDA/DNN/AttentionGraph.h"
#include "Runtime/CUDA/DNN/Convolution.h"
#include "Runtime/Random.h"

#include <gmock/gmock.h>

namespace tuner::runtime::cuda::dnn {
namespace {

using enum ElementType;

struct Model {
  std::string name;
  int capability, multiprocessors, sharedBytes;
};

class DnnEnginesTest : public testing::TestWithParam<Model> {
protected:
  void SetUp() override {
    const Model &model = GetParam();
    std::ostringstream stream;
    stream << R"({"deviceName": ")" << model.name << R"(", "deviceVer": )"
           << 10 * model.capability << R"(, "multiProcessorCount": )"
           << model.multiprocessors << R"(, "maxSharedMemoryPerBlockOptin": )"
           << model.sharedBytes << R"(,
      "driverVer": 13000, "cudaDeviceId": 0, "pciDeviceId": 0, "isTccDriver": 0,
      "maxGridSize": [2147483647, 65535, 65535], "warpSize": 32,
      "maxBlockSize": [1024, 1024, 64], "maxThreadsPerBlock": 1024,
      "maxThreadsPerSM": 2048, "maxCtasPerSM": 32, "supportCoopLaunch": 1,
      "regsPerBlock": 65536, "maxRegistersPerSM": 65536,
      "maxSharedMemoryPerBlock": 49152, "reservedSharedMemoryPerBlock": 1024,
      "l2CacheSize": 52428800, "totalGlobalMem": 85029158912,
      "smClockRateKHz": 1980000, "memClockRateKHz": 2619000})";
    const std::string json = stream.str();
    target = Descriptor(CUDNN_BACKEND_DEVICEPROP_DESCRIPTOR)
                 .set(CUDNN_ATTR_DEVICEPROP_JSON_REPRESENTATION,
                      std::vector(json.begin(), json.end()))
                 .finalize();
  }

  void expectEngine(const Convolution &convolution) {
    SCOPED_TRACE(convolution.input.str() + " with " + convolution.filter.str() +
                 ", kind " +
                 std::to_string(static_cast<int>(convolution.kind)));
    const std::vector<Engine> engines = listEngines(
        buildGraph(convolution), target, chooseTensorCores(convolution));
    ASSERT_FALSE(engines.empty());
    EXPECT_TRUE(engines.front().isDeterministic);
  }

  bool hasEngine(const Graph &graph) {
    return !listEngines(graph, target, TensorCores::Allowed).empty();
  }

  Target target;
};

} // namespace

static Convolution makeLayer(int64_t channels, int64_t filters, int64_t size,
                             int64_t width, int64_t stride) {
  return inferOutput({.input = {.shape = {64, channels, size, size}},
                      .filter = {.shape = {filters, channels, width, width}},
                      .window = {.strides = {stride, stride},
                                 .dilations = {1, 1},
                                 .padsBefore = {width / 2, width / 2},
                                 .padsAfter = {width / 2, width / 2}}});
}

TEST_P(DnnEnginesTest, TakesResNet) {
  for (Convolution layer :
       {makeLayer(3, 64, 224, 7, 2), makeLayer(64, 64, 56, 3, 1),
        makeLayer(1024, 2048, 14, 1, 2)})
    for (const Convolution::Kind kind : kConvolutionKinds) {
      layer.kind = kind;
      expectEngine(layer);
      expectEngine(withElements(layer, BF16, BF16));
      expectEngine(withElements(layer, BF16, F32));
    }
}

TEST_P(DnnEnginesTest, TakesRandomConvolutions) {
  SplitMix64 random(0);
  const auto pick = [&](int64_t low, int64_t high) {
    return low + static_cast<int64_t>(random.next() % (high - low + 1));
  };
  for (int i = 0; i < 25; ++i) {
    const ElementType read = std::array{F32, BF16, F16}[pick(0, 2)];
    const ElementType written = pick(0, 1) == 0 ? read : F32;
    expectEngine(withElements(pickConvolution(pick), read, written));
  }
}

TEST_P(DnnEnginesTest, BuildsAPlan) {
  const Graph graph = buildGraph(makeLayer(64, 64, 56, 3, 1));
  EXPECT_NO_THROW(
      Plan(graph, listEngines(graph, target, TensorCores::Forbidden), target));
}

TEST_P(DnnEnginesTest, KeepsTensorCoresFromF32) {
  const Graph graph = buildGraph(makeLayer(64, 64, 56, 3, 1));
  EXPECT_LT(listEngines(graph, target, TensorCores::Forbidden).size(),
            listEngines(graph, target, TensorCores::Allowed).size());
}

TEST_P(DnnEnginesTest, RecognisesAttention) {
  const FusedAttention gpt2{BF16, 8, 1024, 1024, 12, 12, 64, 64, 0.125F, true};
  const FusedAttention llama{BF16, 1, 2048, 2048, 32, 8, 128, 128, 0.1F, true};
  const FusedAttention bert{
      F16, 8, 128, 128, 12, 12, 64, 64, 0.125F, false, Dims{8, 1, 128, 128}};
  const FusedAttention odd{
      BF16, 2, 17, 33, 6, 2, 8, 24, 1, true, Dims{1, 6, 17, 33}};
  for (const FusedAttention &attention : {gpt2, llama, bert, odd}) {
    SCOPED_TRACE(attention.queries);
    EXPECT_TRUE(hasEngine(buildForward(attention)));
    EXPECT_TRUE(hasEngine(buildBackward(attention, QuerySum::Ordered)));
    EXPECT_TRUE(hasEngine(buildBackward(attention, QuerySum::Atomic)));
  }
}

TEST_P(DnnEnginesTest, RefusesWithoutAFault) {
  const Graph graph = buildForward({F32, 2, 128, 128, 4, 4, 64, 64});
  EXPECT_THROW(
      Plan(graph, listEngines(graph, target, TensorCores::Forbidden), target),
      Unsupported);
}

TEST_P(DnnEnginesTest, ReportsAFaultWithItsCause) {
  Convolution layer = makeLayer(64, 64, 56, 3, 1);
  ++layer.output.shape[2];
  EXPECT_THAT(
      [&] { expectEngine(layer); },
      testing::ThrowsMessage<storage::Error>(testing::ContainsRegex(
          "cudnnBackendFinalize failed with CUDNN_STATUS_BAD_PARAM.*: .")));
}

INSTANTIATE_TEST_SUITE_P(Gpus, DnnEnginesTest,
                         testing::Values(Model{"A100", 80, 108, 166912},
                                         Model{"RTX4090", 89, 128, 101376},
                                         Model{"H100", 90, 132, 232448},
                                         Model{"B200", 100, 148, 232448},
                                         Model{"RTX5090", 120, 170, 101376}),
                         [](const auto &info) { return info.param.name; });

} // namespace tuner::runtime::cuda::dnn

#include "Analysis/CostModel.h"

using namespace tuner;

// The generic device, which also fills the gaps in a description.
constexpr double kF32Rate = 20e12;
constexpr double kNarrowRate = 200e12;
constexpr double kBestShare = 0.8;
constexpr double kMemoryBandwidth = 1.5e12;
constexpr double kLinkBandwidth = 100e9;
constexpr double kNetworkBandwidth = 12.5e9;

Constants Constants::ofFramework() {
  return {
#define CONSTANT(member, key, tuner, framework, most, spread) framework,
#include "Analysis/Constants.def"
  };
}

/// Tensor ranks are neighbours, and then come the shards.
RankGroup RankGroup::get(MeshAttr mesh, MeshAxes axes) {
  RankGroup group{mesh.countRanks(axes)};
  for (MeshAxes inner : {MeshAxes::Tensor, MeshAxes::Sharding}) {
    if (bitEnumContainsAny(axes, inner) && mesh.countRanks(inner) > 1)
      break;
    group.stride *= mesh.countRanks(inner);
  }
  return group;
}

CostModel::CostModel(const Device &device, const Constants &constants)
    : constants(constants),
      peakRates{
          device.f32Rate.value_or(kF32Rate),
          device.bf16.rate.value_or(device.f32Rate.value_or(kNarrowRate)),
          device.fp16.rate.value_or(device.f32Rate.value_or(kNarrowRate))},
      bestShare(device.bestShare.value_or(kBestShare)),
      memoryRate(constants.memoryShare *
                 device.memoryBandwidth.value_or(kMemoryBandwidth)),
      linkRate(constants.linkShare *
               device.linkBandwidth.value_or(kLinkBandwidth)),
      networkRate(constants.networkShare *
                  device.networkBandwidth.value_or(kNetworkBandwidth)),
      attentionRate(device.attentionRate),
      convolutionShare(device.convolutionShare.value_or(1)),
      pointwiseRate(device.pointwiseRate.value_or(
          std::numeric_limits<double>::infinity())),
      nodeSize(device.nodeSize.value_or(std::numeric_limits<int64_t>::max())),
      libraries(device.fp16.rate ? Libraries::WithFP16 : Libraries::BF16Only),
      linkOverlap(device.linkOverlap.value_or(1)) {}

FailureOr<CostModel> CostModel::get(ModuleOp module) {
  FailureOr<Device> device = Device::getAttached(module);
  if (failed(device))
    return failure();
  CostModel model(*device, Constants());
  if (DictionaryAttr entries =
          TunerDialect::ProfileAttrHelper(module.getContext()).getAttr(module))
    model.adoptProfile(entries);
  return model;
}

/// Takes the overhead from the shortest launch, and the rates from the totals.
void CostModel::adoptProfile(DictionaryAttr entries) {
  profile = entries;
  double flops = 0;
  double flopSeconds = 0;
  double bytes = 0;
  double byteSeconds = 0;
  for (NamedAttribute entry : entries) {
    ArrayRef<double> figures = cast<DenseF64ArrayAttr>(entry.getValue());
    constants.kernelLatency = std::min(constants.kernelLatency, figures[0]);
    (figures[1] > 0 ? flopSeconds : byteSeconds) += figures[0];
    flops += figures[1];
    bytes += figures[1] > 0 ? 0 : figures[2];
  }
  if (flopSeconds > 0) {
    peakRates.fill(flops / flopSeconds);
    attentionRate.reset();
    bestShare = convolutionShare = 1;
    constants.matmulShare = constants.attentionShare = 1;
    constants.exposedTraffic = constants.idleOutputs = 0;
    constants.attentionCeiling = std::numeric_limits<double>::infinity();
  }
  if (byteSeconds > 0 && bytes > 0) {
    memoryRate = bytes / byteSeconds;
    pointwiseRate = std::numeric_limits<double>::infinity();
  }
}

double CostModel::getPeakRate(Work::Format format) const {
  return peakRates[llvm::to_underlying(format)];
}

double CostModel::getRate(const Work &contraction) const {
  double best = getPeakRate(contraction.format) * bestShare;
  if (!contraction.isAttention)
    return best * constants.matmulShare *
           (contraction.isConvolution ? convolutionShare : 1);
  if (attentionRate)
    return *attentionRate;
  return 1 / ((1 / (best * constants.attentionShare)) +
              (1e-12 / constants.attentionCeiling));
}

double CostModel::getFlopsPerByte(const Work &contraction) const {
  return getRate(contraction) / memoryRate;
}

double CostModel::timeLaunch(const LaunchWork &launch) const {
  if (profile)
    if (auto measured = profile.getAs<DenseF64ArrayAttr>(launch.getKey()))
      return measured[0];
  return timeWork(launch);
}

/// A roofline with a round corner.
double CostModel::timeWork(const Work &work) const {
  double traffic = timeTraffic(work.bytes);
  // A device with more bandwidth has more cores to fill.
  double idle = constants.idleOutputs * memoryRate * 1e-6;
  double arithmetic = work.flops == 0 ? work.operations / pointwiseRate
                                      : work.flops / getRate(work) *
                                            (1 + (idle / work.outputs));
  return constants.kernelLatency + std::max(arithmetic, traffic) +
         (constants.exposedTraffic * std::min(arithmetic, traffic));
}

double CostModel::timeMessage(double bytes, int64_t from, int64_t to) const {
  if (from / nodeSize == to / nodeSize)
    return constants.linkLatency + (bytes / linkRate);
  return constants.networkLatency + (bytes / networkRate);
}

/// On a ring, a rank passes on all but its own share of the whole: once to
/// gather or scatter, and twice to do both. The members that share a node pool
/// their ports to the others.
double CostModel::timeCollective(const Collective &collective,
                                 RankGroup group) const {
  if (group.size == 1)
    return 0;
  int64_t inNode = std::max<int64_t>(nodeSize / group.stride, 1);
  bool isLocal = group.size <= inNode;
  double rate =
      isLocal ? linkRate
              : std::min(linkRate, networkRate * static_cast<double>(inNode));
  auto hops = static_cast<double>(group.size - 1);
  auto nodes = static_cast<double>(llvm::divideCeilSigned(group.size, inNode));
  double pass =
      (hops * (constants.linkHop + (collective.bytes / (hops + 1) / rate))) +
      ((nodes - 1) * constants.networkHop);
  return (isLocal ? constants.linkLatency : constants.networkLatency) +
         (collective.isAllReduce ? 2 * pass : pass);
}

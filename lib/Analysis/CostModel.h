// How long a device takes over a launch, a collective or a message.

#ifndef TUNER_LIB_ANALYSIS_COSTMODEL_H
#define TUNER_LIB_ANALYSIS_COSTMODEL_H

#include "Analysis/Work.h"
#include "tuner/Device/Device.h"

namespace tuner {

/// By default, those of tuner's own plans.
struct Constants {
  /// Those of one that launches op by op from Python.
  static Constants ofFramework();

#define CONSTANT(member, key, tuner, framework, most, spread)                  \
  double member = tuner;
#include "Analysis/Constants.def"
};

/// `size` ranks, whose numbers are `stride` apart.
struct RankGroup {
  static RankGroup get(MeshAttr mesh, MeshAxes axes);

  int64_t size = 1, stride = 1;
};

/// All times are in seconds.
class CostModel {
public:
  CostModel(const Device &device, const Constants &constants);
  /// That of the module's device and profile.
  static FailureOr<CostModel> get(ModuleOp module);

  /// Takes the time from the profile, if it is there.
  double timeLaunch(const LaunchWork &launch) const;
  bool hasProfile() const { return static_cast<bool>(profile); }
  bool isProfiled(const LaunchWork &launch) const {
    return profile && profile.contains(launch.getKey());
  }
  double timeWork(const Work &work) const;
  double timeTraffic(double bytes) const { return bytes / memoryRate; }
  double timeCollective(const Collective &collective, RankGroup group) const;
  /// Between the ranks with these numbers.
  double timeMessage(double bytes, int64_t from, int64_t to) const;

  /// As in `Device`.
  double getLinkOverlap() const { return linkOverlap; }
  Libraries getLibraries() const { return libraries; }
  /// What the device's makers state, in FLOP/s.
  double getPeakRate(Work::Format format) const;
  double getFlopsPerByte(const Work &contraction) const;

private:
  double getRate(const Work &contraction) const;
  void adoptProfile(DictionaryAttr entries);

  Constants constants;
  std::array<double, 3> peakRates;
  /// What is reached in practice: a share of those, and bytes a second.
  double bestShare, memoryRate, linkRate, networkRate;
  std::optional<double> attentionRate;
  double convolutionShare, pointwiseRate;
  int64_t nodeSize;
  Libraries libraries;
  double linkOverlap;
  DictionaryAttr profile;
};

} // namespace tuner

#endif // TUNER_LIB_ANALYSIS_COSTMODEL_H

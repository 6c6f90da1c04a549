#include "Pipeline/Buckets.h"

using namespace tuner;

int64_t tuner::getBucketBytes(const PlanSource &source, MeshAxes axes) {
  if (bitEnumContainsAny(axes, MeshAxes::Sharding))
    return source.getDeclared<ShardingAttr>().getBucketBytes();
  auto replicas = source.getDeclared<DataParallelAttr>();
  return replicas ? replicas.getBucketBytes() : kDefaultBucketBytes;
}

ValueRange tuner::exchangeGradients(TensorBuilder &b, const PlanSource &source,
                                    ExchangeKind kind, ValueRange gradients,
                                    MeshAxes axes) {
  SmallVector<Type> types;
  for (Value gradient : gradients)
    types.push_back(kind == ExchangeKind::ScatterSum
                        ? source.mesh.getShardType(typeOf(gradient))
                        : gradient.getType());
  bool isNarrow = source.getDeclared<FP16AllReduceAttr>() &&
                  bitEnumContainsAny(axes, kReplicaAxes);
  return b
      .create<ExchangeOp>(types, kind, gradients, axes, isNarrow,
                          /*condition=*/nullptr)
      .getOutputs();
}

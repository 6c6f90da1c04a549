// The CPU's task for each kind of launch.

#ifndef TUNER_LIB_RUNTIME_CPU_TASKS_H
#define TUNER_LIB_RUNTIME_CPU_TASKS_H

#include "Runtime/Task.h"

namespace tuner::runtime {

std::unique_ptr<Task> prepare(const Copy &copy);
std::unique_ptr<Task> prepare(const Matmul &matmul);
std::unique_ptr<Task> prepare(const Convolution &convolution);
std::unique_ptr<Task> prepare(const MaxPool &pool);
std::unique_ptr<Task> prepare(const Attention &attention);
std::unique_ptr<Task> prepare(const AttentionGradient &gradient);
std::unique_ptr<Task> prepare(const Gather &gather);
std::unique_ptr<Task> prepare(const ScatterAdd &scatter);
std::unique_ptr<Task> prepare(const CheckLabels &check);
std::unique_ptr<Task> prepare(const CumSum &sum);
std::unique_ptr<Task> prepare(const TopK &top);

} // namespace tuner::runtime

#endif // TUNER_LIB_RUNTIME_CPU_TASKS_H

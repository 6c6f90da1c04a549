// The way into the MPI back end, for code that does not see mpi.h.

#ifndef TUNER_LIB_RUNTIME_MPI_JOIN_H
#define TUNER_LIB_RUNTIME_MPI_JOIN_H

#include "tuner/Runtime/Processes.h"

namespace tuner::runtime {

/// Starts MPI. Defined only in a build that has it.
std::unique_ptr<Processes> joinMPI();

} // namespace tuner::runtime

#endif // TUNER_LIB_RUNTIME_MPI_JOIN_H

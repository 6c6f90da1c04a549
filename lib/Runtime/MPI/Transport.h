// The transport between ranks that have a process each.

#ifndef TUNER_LIB_RUNTIME_MPI_TRANSPORT_H
#define TUNER_LIB_RUNTIME_MPI_TRANSPORT_H

#include "Runtime/MPI/Communicator.h"
#include "Runtime/Transport.h"

namespace tuner::runtime {

/// All processes call this together.
std::unique_ptr<Transport> createMPITransport(const Executable &executable,
                                              Patience patience);

} // namespace tuner::runtime

#endif // TUNER_LIB_RUNTIME_MPI_TRANSPORT_H

// Finds the tensors that a program needs in the user's files.

#ifndef TUNER_LIB_RUNTIME_LOADING_H
#define TUNER_LIB_RUNTIME_LOADING_H

#include "Runtime/Mesh.h"

namespace tuner::runtime {

/// Returns the data of an input, which may have any number of rows, and an
/// element type that widens to the input's.
storage::TensorView findRows(storage::TensorSource &data,
                             const NamedTensor &input);

/// Returns the values of a whole tensor, in a type that widens to its own.
storage::TensorView findWhole(storage::TensorSource &source,
                              const NamedTensor &tensor);

/// Reads only the part that the rank at `place` holds, and leaves its padding
/// as it is. One that is per replica may be stacked on a new first axis.
void loadTensor(storage::TensorSource &source, const std::string &name,
                const PlacedTensor &tensor, const Mesh &mesh,
                const Place &place, std::byte *part);

/// Names a tensor of a file in a message.
std::string describeTensor(const storage::TensorSource &source,
                           const std::string &name);

} // namespace tuner::runtime

#endif // TUNER_LIB_RUNTIME_LOADING_H

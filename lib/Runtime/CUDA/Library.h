// NVIDIA's libraries are opened when they are first needed, so that the tools
// start, and start quickly, on a machine without them.

#ifndef TUNER_LIB_RUNTIME_CUDA_LIBRARY_H
#define TUNER_LIB_RUNTIME_CUDA_LIBRARY_H

#include <string>

namespace tuner::runtime::cuda {

/// A shared library, which stays loaded until the process ends.
class Library {
public:
  /// Throws, with what it is needed for, if `file` cannot be loaded.
  Library(std::string file, const std::string &purpose);

  /// Throws if there is no such symbol.
  void *find(const char *symbol) const;

private:
  std::string file;
  void *handle;
};

} // namespace tuner::runtime::cuda

#define TUNER_SYMBOL_NAME(function) #function

/// Declares a member of a `Library` that points to one of its functions, with
/// the type and the versioned name that the library's header gives it.
#define TUNER_IMPORT(function)                                                 \
  decltype(::function) *const function =                                       \
      reinterpret_cast<decltype(::function) *>(                                \
          find(TUNER_SYMBOL_NAME(function)))

#endif // TUNER_LIB_RUNTIME_CUDA_LIBRARY_H

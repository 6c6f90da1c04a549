#include "Runtime/CUDA/Library.h"

#include "tuner/Storage/Tensors.h"

#include <dlfcn.h>
#include <utility>

namespace tuner::runtime::cuda {

Library::Library(std::string file, const std::string &purpose)
    : file(std::move(file)), handle(::dlopen(this->file.c_str(), RTLD_NOW)) {
  if (!handle)
    throw storage::Error("cannot load " + purpose + ": " + ::dlerror());
}

void *Library::find(const char *symbol) const {
  if (void *address = ::dlsym(handle, symbol))
    return address;
  throw storage::Error(
      file + " has no " + symbol +
      ", so it is older than the one that tuner was built for");
}

} // namespace tuner::runtime::cuda

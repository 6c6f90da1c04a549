// What all parts of the emulator share in a process.

#ifndef TUNER_TEST_CUDA_EMULATOR_PROCESS_H
#define TUNER_TEST_CUDA_EMULATOR_PROCESS_H

#include "CUDA/Emulator/Emulator.h"

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>

namespace tuner::emulator {

/// The only `T`. It is never destroyed, since a program's own static objects
/// may call the driver at any point of its exit.
template <typename T>
T &getSingleton() {
  static T *const object = new T;
  return *object;
}

/// Every entry into the emulator holds this.
[[nodiscard]] std::unique_lock<std::recursive_mutex> lockEmulator();

/// The number in an environment variable.
int64_t getSetting(const char *variable, int64_t fallback);

void addToCounter(const char *name, int64_t amount);

/// Owns the objects behind one type of handle, to tell those that are invalid.
template <typename Object, typename Handle>
class Handles {
public:
  static Handle add(std::shared_ptr<Object> object) {
    const auto handle = reinterpret_cast<Handle>(object.get());
    getSingleton<Map>()[handle] = std::move(object);
    return handle;
  }

  static std::shared_ptr<Object> find(Handle handle) {
    const Map &objects = getSingleton<Map>();
    const auto found = objects.find(handle);
    return found == objects.end() ? nullptr : found->second;
  }

  static bool remove(Handle handle) {
    return getSingleton<Map>().erase(handle);
  }

private:
  using Map = std::map<Handle, std::shared_ptr<Object>>;
};

} // namespace tuner::emulator

#endif // TUNER_TEST_CUDA_EMULATOR_PROCESS_H

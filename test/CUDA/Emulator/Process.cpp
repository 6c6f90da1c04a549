#include "CUDA/Emulator/Process.h"

#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>

namespace tuner::emulator {

namespace {
struct Counters {
  std::map<std::string, int64_t, std::less<>> values = {
      {"graph_instantiations", 0},
      {"graph_launches", 0},
      {"kernel_launches", 0},
      {"leaked_allocations", 0}};
};
} // namespace

std::unique_lock<std::recursive_mutex> lockEmulator() {
  return std::unique_lock(getSingleton<std::recursive_mutex>());
}

void fail(const std::string &message) {
  std::fprintf(stderr, "emulated GPU: %s\n", message.c_str());
  std::abort();
}

int64_t getSetting(const char *variable, int64_t fallback) {
  const char *text = std::getenv(variable);
  if (!text)
    return fallback;
  const char *end = text + std::strlen(text);
  int64_t value = 0;
  const auto [last, error] = std::from_chars(text, end, value);
  if (error != std::errc() || last != end || value < 0)
    fail(std::string(variable) + " must be a count, got '" + text + "'");
  return value;
}

void addToCounter(const char *name, int64_t amount) {
  const auto lock = lockEmulator();
  getSingleton<Counters>().values[name] += amount;
}

void count(const char *name) { addToCounter(name, 1); }

/// Runs after the program's static objects have freed what they own.
[[gnu::destructor]] static void writeLog() {
  const char *path = std::getenv("TUNER_EMULATOR_LOG");
  if (!path)
    return;
  const auto lock = lockEmulator();
  std::string line;
  for (const auto &[name, value] : getSingleton<Counters>().values)
    line +=
        (line.empty() ? "{\"" : ", \"") + name + "\": " + std::to_string(value);
  // One write keeps the lines of several processes apart.
  std::ofstream(path, std::ios::app) << line + "}\n";
}

} // namespace tuner::emulator

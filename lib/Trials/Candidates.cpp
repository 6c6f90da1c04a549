#include "Trials/Candidates.h"

#include "Trials/Attempt.h"
#include "Trials/Text.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace fs = std::filesystem;
using tuner::storage::Table;

namespace tuner::trials {

Table readCandidates(const fs::path &path) {
  std::string text = readText(path, storage::kMaxTableBytes);
  // A table of layouts has a sure sign of its header. Others may have any
  // columns.
  constexpr std::array<std::string_view, 4> kLandmarks = {
      "micro_batch", "micro_batch_size", "tp", "mp_degree"};
  try {
    return storage::parseTable(text, path, kLandmarks);
  } catch (const storage::Error &error) {
    if (!std::strstr(error.what(), ": has no header row"))
      throw;
  }
  return storage::parseTable(text, path, {});
}

void checkCandidates(const Table &candidates) {
  if (candidates.rows.empty())
    fail("{}: has no candidates", candidates.name);
  if (candidates.rows.size() > kMaxCandidates)
    fail("{}: has {} candidates; a search has at most {}", candidates.name,
         candidates.rows.size(), kMaxCandidates);
  std::map<std::string, std::string> byVariable;
  for (const std::string &column : candidates.columns)
    if (auto [entry, isNew] =
            byVariable.emplace(getVariableName(column), column);
        !isNew)
      fail("{}: the columns '{}' and '{}' would both be {}", candidates.name,
           entry->second, column, entry->first);
  // Cells from a command line may be in any encoding.
  storage::parseTable(
      storage::printTable(candidates), candidates.name,
      std::array<std::string_view, 1>{candidates.columns.at(0)});
}

PruneRule pruneRepeats(const Table &candidates) {
  std::map<std::vector<std::string>, size_t> firsts;
  std::map<size_t, size_t> repeats;
  for (size_t index = 0; index < candidates.rows.size(); ++index)
    if (auto [first, isNew] =
            firsts.emplace(candidates.rows[index].cells, index);
        !isNew)
      repeats[index] = first->second;
  return [repeats](const Search &, size_t candidate) -> std::optional<Pruning> {
    if (!repeats.contains(candidate))
      return std::nullopt;
    return Pruning{"duplicate", fillIn("the same as candidate {}",
                                       repeats.at(candidate) + 1)};
  };
}

std::string identifyCommand(const Command &command) {
  constexpr size_t kMaxScriptBytes = 16 << 20;
  std::string identity;
  for (const fs::path word : command) {
    (identity += word) += '\0';
    std::error_code error;
    // The size of what is no regular file is the largest number.
    if ((word.extension() == ".py" || word.extension() == ".sh") &&
        fs::file_size(word, error) <= kMaxScriptBytes)
      identity += digest(readText(word, kMaxScriptBytes));
  }
  return identity;
}

Job makeCommandJob(Table candidates, const Space &space, Command command) {
  if (candidates.columns.empty() && !space.getVariables().empty())
    candidates = {.name = "the dimensions", .rows = {{}}};
  addDimensions(candidates, space);
  Job job{std::move(candidates), space};
  job.identity = identifyCommand(command);
  job.prepare = [command = std::move(command)](const Search &, size_t,
                                               const fs::path &) {
    return Launch{{command}};
  };
  return job;
}

TunedColumns::TunedColumns(const Table &candidates, const Job &job)
    : candidates(candidates), declared(job.space) {
  for (size_t column = 0; column < candidates.columns.size(); ++column) {
    if (std::ranges::count(job.derivedColumns, candidates.columns[column]))
      continue;
    auto differs = [&](const Table::Row &row) {
      return row.cells[column] != candidates.rows.front().cells[column];
    };
    if (std::ranges::count(declared.getVariables(), candidates.columns[column],
                           &Variable::name) ||
        std::ranges::any_of(candidates.rows, differs))
      columns.push_back(column);
  }
}

Space TunedColumns::getSpace(size_t candidate) const {
  const std::vector<Variable> &variables = declared.getVariables();
  Space space;
  for (size_t column : columns) {
    const std::string &name = candidates.columns[column];
    const std::string &cell = candidates.rows[candidate].cells[column];
    auto variable = std::ranges::find(variables, name, &Variable::name);
    if (variable == variables.end()) {
      space.declare(Variable::fixed(name, cell));
      continue;
    }
    space.declare(*variable);
    std::vector<Value> values = variable->enumerate();
    auto value = std::ranges::find(values, cell, spell);
    space.set(name, value == values.end() ? cell : *value);
  }
  return space;
}

} // namespace tuner::trials

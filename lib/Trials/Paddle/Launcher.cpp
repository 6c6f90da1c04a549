#include "Trials/Paddle/Launcher.h"

#include "Trials/Attempt.h"
#include "Trials/Candidates.h"
#include "Trials/Paddle/Columns.h"
#include "Trials/Paddle/Edits.h"
#include "Trials/Text.h"
#include "tuner/Storage/Files.h"

#include <algorithm>

namespace fs = std::filesystem;

namespace tuner::trials::paddle {

static bool isSameFile(const fs::path &lhs, const fs::path &rhs) {
  std::error_code error;
  return fs::equivalent(lhs, rhs, error);
}

/// Where the word names the file: at its start, or after `=` or `@`.
static std::optional<size_t> findMention(const std::string &word,
                                         const fs::path &file) {
  for (size_t start : {static_cast<size_t>(0), word.find_first_of("=@") + 1})
    if (isSameFile(word.substr(start), file))
      return start;
  return std::nullopt;
}

static std::string getCopyVariable(const fs::path &file) {
  return getVariableName("edited_" + file.filename().string());
}

static void append(Changes &changes, const Changes &more) {
  std::ranges::copy(more.words, std::back_inserter(changes.words));
  std::ranges::copy(more.edits, std::back_inserter(changes.edits));
}

Launcher::Launcher(Config &config, Command command)
    : config(config), command(std::move(command)) {
  Changes all{this->command};
  for (const Binding &binding : config.bindings)
    if (!binding.file.empty())
      all.edits.push_back({binding.file, binding.key, "null"});
  append(all, config.searchStage);
  if (config.runsBest)
    append(all, config.bestStage);
  for (const auto &[key, changes] : config.overlaps)
    append(all, changes);

  for (const Edit &edit : all.edits) {
    auto original = std::ranges::find_if(originals, [&](const Original &known) {
      return isSameFile(known.path, edit.file);
    });
    if (original == originals.end()) {
      original = originals.insert(
          original, {edit.file, readText(edit.file, kMaxEditedBytes)});
      if (std::ranges::none_of(all.words, [&](const std::string &word) {
            return findMention(word, edit.file).has_value();
          }))
        config.warnings.push_back(fillIn(
            "no word of the command names {}, which is never edited in place; "
            "a trial must read the copy that ${} names",
            edit.file.string(), getCopyVariable(edit.file)));
    }
    // A key that cannot be set is better found now than hours from now.
    applyEdits(original->text, edit.file, {edit});
  }
}

static std::string getOverlapKey(const Layout &layout) {
  if (layout.sharding == 1 || layout.mp * layout.pp == 1)
    return "no_overlap";
  return fillIn("sharding{}{}", layout.mp > 1 ? "_mp" : "",
                layout.pp > 1 ? "_pp" : "");
}

Changes Launcher::listChanges(const Candidate &candidate,
                              const Changes &stage) const {
  Changes changes{command};
  for (const Binding &binding : config.bindings) {
    std::optional<Setting> value =
        findSetting(config, candidate, binding.dimension);
    if (!value)
      continue;
    std::string text = binding.prefix + value->text;
    if (binding.file.empty())
      changes.words.insert(changes.words.end(), {binding.flag, text});
    else
      changes.edits.push_back(
          {binding.file, binding.key,
           binding.prefix.empty() ? value->json : Setting::from(text).json});
  }
  append(changes, stage);
  auto overlap = config.overlaps.find(getOverlapKey(candidate.layout));
  if (overlap != config.overlaps.end() &&
      candidate.layout.overlaps.value_or(config.algorithm != "dp_estimation"))
    append(changes, overlap->second);
  return changes;
}

Launch Launcher::prepare(const Candidate &candidate, const Changes &stage,
                         const fs::path &folder) const {
  auto [words, edits] = listChanges(candidate, stage);
  Cells environment = {{"PADDLE_LOG_DIR", folder}};
  for (size_t index = 0; index < originals.size(); ++index) {
    const auto &[path, text] = originals[index];
    for (Edit &edit : edits)
      if (isSameFile(edit.file, path))
        edit.file = path;
    fs::path copy = folder / fillIn("edited-{}", index + 1) / path.filename();
    if (isSameFile(copy, path))
      fail("will not replace {} with its edited copy", path.string());
    createFolder(copy.parent_path());
    storage::writeFile(copy, applyEdits(text, path, edits));
    for (std::string &word : words)
      if (std::optional<size_t> start = findMention(word, path))
        word.replace(*start, std::string::npos, copy);
    environment.emplace_back(getCopyVariable(path), copy);
  }
  return {{words}, environment};
}

std::string Launcher::identify() const {
  Changes all = config.searchStage;
  for (const auto &[key, changes] : config.overlaps) {
    all.words.push_back(key);
    append(all, changes);
  }
  for (const Binding &binding : config.bindings) {
    all.words.insert(all.words.end(),
                     {binding.dimension, binding.flag, binding.prefix});
    all.edits.push_back({binding.file, binding.key});
  }
  for (const Edit &edit : all.edits) {
    all.words.insert(all.words.end(), {edit.key, edit.json});
    for (const Original &original : originals)
      if (isSameFile(original.path, edit.file))
        all.words.push_back(digest(original.text));
  }
  return identifyCommand(command) + join(all.words, "\n");
}

} // namespace tuner::trials::paddle

#include "sim/run/catalog.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "sim/scenario/input_error.h"
#include "sim/scenario/input_file.h"

namespace faultline::sim {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> ScenarioFilesUnder(const std::string& folder) {
  std::vector<std::string> files;
  try {
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
      if (FoldWord(entry.path().extension().string()) == ".toml" && !entry.is_directory()) {
        files.push_back(entry.path());
      }
    }
  } catch (const fs::filesystem_error& error) {
    throw InputError(error.path1().string(), error.code().message());
  }
  if (files.empty()) throw InputError(folder, "the folder holds no .toml file");
  std::ranges::sort(files);
  return files;
}

}  // namespace

const SystemSpec& Catalog::FindSystem(std::string_view name, std::string_view origin) const {
  std::vector<std::string> names;
  for (const SystemSpec& system : systems_) {
    if (system.name == FoldWord(name)) return system;
    names.push_back(system.name);
  }
  throw UnknownWord(origin, "system", name, names);
}

const SystemSpec& Catalog::SystemOf(const Scenario& scenario) const {
  return *std::ranges::find(systems_, scenario.system->name, &SystemSpec::name);
}

Scenario Catalog::Parse(std::string_view text, const std::string& source,
                        std::span<const std::string> overrides) const {
  Document document = ParseDocument(text, source);
  for (const std::string& assignment : overrides) ApplyOverride(document, assignment);
  std::vector<const Vocabulary*> vocabularies;
  vocabularies.reserve(systems_.size());
  for (const SystemSpec& system : systems_) vocabularies.push_back(&system);

  Scenario scenario = ParseScenario(document, vocabularies);
  scenario.name = fs::path(source).stem();
  scenario.source = source;
  scenario.overrides.assign(overrides.begin(), overrides.end());
  return scenario;
}

std::vector<Scenario> Catalog::Load(const std::string& argument,
                                    std::span<const std::string> overrides) const {
  std::error_code error;
  const fs::file_status status = fs::status(argument, error);
  if (status.type() == fs::file_type::not_found) return LoadBuiltIn(argument, overrides);

  std::vector<Scenario> scenarios;
  for (const std::string& file :
       fs::is_directory(status) ? ScenarioFilesUnder(argument) : std::vector{argument}) {
    scenarios.push_back(Parse(ReadInputFile(file, kMaxScenarioBytes), file, overrides));
  }
  return scenarios;
}

std::vector<Scenario> Catalog::LoadBuiltIn(const std::string& name,
                                           std::span<const std::string> overrides) const {
  std::vector<Scenario> scenarios;
  std::vector<std::string> names;
  for (const auto& [full_name, text] : built_ins_) {
    const fs::path path(full_name);
    const std::array<std::string, 3> own = {path.filename(), path, path.parent_path()};
    names.insert(names.end(), own.begin(), own.end());
    if (std::ranges::contains(own, name)) {
      scenarios.push_back(Parse(text, std::string(full_name), overrides));
    }
  }
  if (scenarios.empty() && std::ranges::contains(systems_, name, &SystemSpec::name)) {
    for (const BuiltInScenario& each : built_ins_) {
      const std::string source(each.name);
      if (!each.in_suite() || Parse(each.text, source).system->name != name) continue;
      scenarios.push_back(Parse(each.text, source, overrides));
    }
  }
  if (!scenarios.empty()) return scenarios;
  if (fs::path(name).has_extension() || names.empty()) throw InputError(name, "no such file");
  for (const SystemSpec& system : systems_) names.push_back(system.name);
  std::erase_if(names, [&](const std::string& each) { return each.empty() || each == name; });
  throw UnknownWord(name, "file or built-in scenario", name, names);
}

std::vector<Scenario> Catalog::LoadSuite(std::span<const std::string> overrides) const {
  std::vector<Scenario> scenarios;
  for (const BuiltInScenario& built_in : built_ins_) {
    if (!built_in.in_suite()) continue;
    scenarios.push_back(Parse(built_in.text, std::string(built_in.name), overrides));
  }
  if (scenarios.empty()) throw InputError("run", "this program has no built-in suite; name a file");
  return scenarios;
}

}  // namespace faultline::sim

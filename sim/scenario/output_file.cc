#include "sim/scenario/output_file.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <set>

#include <fmt/core.h>

namespace faultline::sim {

InputError CannotWrite(const std::string& path) {
  return {path, fmt::format("cannot write it: {}", std::strerror(errno))};
}

OutputFile::OutputFile(std::string path, std::span<const std::string> inputs)
    : path_(std::move(path)) {
  if (!wanted() || is_stdout()) return;
  std::error_code absent;
  if (std::filesystem::is_other(path_, absent)) return;
  for (const std::string& input : inputs) {
    if (!std::filesystem::equivalent(path_, input, absent)) continue;
    throw InputError(path_, "this file is being read; write to another");
  }
  const bool existed = std::filesystem::exists(std::filesystem::symlink_status(path_, absent));
  if (!std::ofstream(path_, std::ios::app)) throw CannotWrite(path_);
  if (!existed) std::filesystem::remove(path_);
}

void OutputFile::Write(std::string_view content) const {
  if (is_stdout()) return fmt::print("{}", content);
  std::ofstream file(path_, std::ios::binary);
  if (!(file << content << std::flush)) throw CannotWrite(path_);
}

std::FILE* ReportStream(std::initializer_list<const OutputFile*> files) {
  std::set<std::filesystem::path> paths;
  for (const OutputFile* file : files) {
    std::error_code absent;
    if (!file->wanted() || std::filesystem::is_other(file->path(), absent)) continue;
    if (paths.insert(std::filesystem::weakly_canonical(std::filesystem::absolute(file->path())))
            .second)
      continue;
    throw InputError(file->path(), "two outputs cannot go to one file");
  }
  return std::ranges::any_of(files, &OutputFile::is_stdout) ? stderr : stdout;
}

void MakeFolder(const std::string& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) throw InputError(path, fmt::format("cannot make this folder: {}", error.message()));
}

}  // namespace faultline::sim

#pragma once

#include <cstdio>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include "sim/scenario/input_error.h"

namespace faultline::sim {

// A file that a flag names: none if the path is empty, standard output if it is "-". It is tried
// at once, so that a long run does not end in a bad path, but keeps its content until Write.
class OutputFile {
 public:
  // Throws InputError if it cannot be written, or is one of the files being read.
  explicit OutputFile(std::string path, std::span<const std::string> inputs = {});

  const std::string& path() const { return path_; }
  bool wanted() const { return !path_.empty(); }
  bool is_stdout() const { return path_ == "-"; }
  void Write(std::string_view content) const;

 private:
  std::string path_;
};

// Where the report for people goes: standard output, unless one of these files has taken it.
// Throws InputError if two of them are the same.
std::FILE* ReportStream(std::initializer_list<const OutputFile*> files);

// With the cause that errno gives.
InputError CannotWrite(const std::string& path);

// Makes the folder and its parents. Throws InputError.
void MakeFolder(const std::string& path);

}  // namespace faultline::sim

#pragma once

#include <chrono>
#include <string>

#include <absl/functional/function_ref.h>

#include "core/env/time.h"

namespace faultline::sim {

// A line on standard error that rewrites itself. It shows only on a terminal.
class ProgressLine {
 public:
  ProgressLine();

  // Asks for the text only when it is time to redraw.
  void Update(absl::FunctionRef<std::string()> text);
  void Clear();

  Duration elapsed() const { return std::chrono::steady_clock::now() - started_; }

 private:
  bool on_terminal_;
  bool shown_ = false;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  Duration drawn_{};
};

}  // namespace faultline::sim

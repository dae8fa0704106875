#include "sim/cli/progress_line.h"

#include <unistd.h>

#include <utility>

#include <fmt/core.h>

namespace faultline::sim {
namespace {

constexpr std::chrono::milliseconds kRedrawInterval(100);
constexpr std::string_view kEraseLine = "\r\x1b[K";

}  // namespace

ProgressLine::ProgressLine() : on_terminal_(isatty(STDERR_FILENO) != 0) {}

void ProgressLine::Update(absl::FunctionRef<std::string()> text) {
  if (!on_terminal_ || elapsed() - drawn_ < kRedrawInterval) return;
  drawn_ = elapsed();
  fmt::print(stderr, "{}{}", kEraseLine, text());
  shown_ = true;
}

void ProgressLine::Clear() {
  if (std::exchange(shown_, false)) fmt::print(stderr, "{}", kEraseLine);
}

}  // namespace faultline::sim

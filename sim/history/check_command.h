#pragma once

#include <chrono>
#include <cstdint>
#include <iosfwd>
#include <span>
#include <string>
#include <string_view>

#include "core/env/time.h"

namespace faultline::sim {

struct CheckArguments {
  std::string path;   // Jepsen EDN, Jepsen log lines or JSON; "-" is standard input.
  std::string model;  // One of ModelNames().
  Duration timeout = std::chrono::minutes(5);  // Wall time, reading included. Zero is no limit.
  uint64_t memory_limit_bytes = uint64_t{4} << 30;  // Zero is no limit.
  unsigned jobs = 1;                                // Keys checked at once.
  std::string order_path;  // If not empty, a linearizable history's order is written there.
  std::string html;        // If not empty, the history is drawn there, unless it is undecided.
  // Every value is a pair of a key and a value. Otherwise the first operations show whether it is.
  bool independent_keys = false;
};

// Returns the exit status: 0 linearizable, 1 not, 2 bad input, 3 undecided. Except on bad input,
// the last line of `out` is "linearizable", "not-linearizable" or "undecided"; if an output file is
// "-", that report goes to `err`. While it runs, the memory limit applies to the whole process.
int RunCheck(const CheckArguments& arguments, std::ostream& out, std::ostream& err);

std::span<const std::string_view> ModelNames();

}  // namespace faultline::sim

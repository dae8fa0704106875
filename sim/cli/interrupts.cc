#include "sim/cli/interrupts.h"

#include <csignal>
#include <initializer_list>

namespace faultline::sim {
namespace {

volatile std::sig_atomic_t interrupt_seen = 0;

}  // namespace

void CatchInterrupts() {
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) { interrupt_seen = 1; });
}

bool Interrupted() { return interrupt_seen != 0; }

}  // namespace faultline::sim

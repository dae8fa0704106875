#pragma once

namespace faultline::sim {

// From now on Ctrl-C and SIGTERM only make Interrupted true.
void CatchInterrupts();
bool Interrupted();

}  // namespace faultline::sim

// What operators do to Paxos replicas, as kinds of fault.
#pragma once

#include "sim/run/system.h"

namespace faultline::paxos_binding {

sim::FaultKind WipeFault(sim::Key budgeted);
sim::FaultKind EvictEntityFault();
sim::FaultKind CopyEntityFault();

}  // namespace faultline::paxos_binding

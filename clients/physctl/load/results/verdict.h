#ifndef PHYSD_CLIENTS_PHYSCTL_LOAD_RESULTS_VERDICT_H_
#define PHYSD_CLIENTS_PHYSCTL_LOAD_RESULTS_VERDICT_H_

#include <string>
#include <vector>

#include "clients/physctl/load/plan/plan.h"
#include "clients/physctl/load/results/measures.h"

namespace physd::physctl::load {

// Each reason why the run fails, as a phrase.
std::vector<std::string> FailuresOf(const Result& result,
                                    const Thresholds& limits);

}  // namespace physd::physctl::load

#endif  // PHYSD_CLIENTS_PHYSCTL_LOAD_RESULTS_VERDICT_H_

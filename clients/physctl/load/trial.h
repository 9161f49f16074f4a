#ifndef PHYSD_CLIENTS_PHYSCTL_LOAD_TRIAL_H_
#define PHYSD_CLIENTS_PHYSCTL_LOAD_TRIAL_H_

#include "clients/physctl/load/plan/plan.h"
#include "clients/physctl/load/results/measures.h"
#include "physd/client.h"

namespace physd::physctl::load {

// Makes the worlds, measures them and deletes them. It is an error only if the
// measuring could not start. `options` must have a timeout.
absl::StatusOr<Result> RunTrial(const ClientOptions& options, const Plan& plan,
                                int worlds);

}  // namespace physd::physctl::load

#endif  // PHYSD_CLIENTS_PHYSCTL_LOAD_TRIAL_H_

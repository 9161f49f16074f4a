#ifndef PHYSD_CORE_DYNAMICS_JOINTS_LEAST_STRAIN_H_
#define PHYSD_CORE_DYNAMICS_JOINTS_LEAST_STRAIN_H_

#include "core/state/state.h"

namespace physd::internal {

// The strain from the loads that are known before any step: each body's weight
// and lasting torque, shared among its joints, and a spring that pulls against
// a limit. It is 1 for a joint that only the direct solver can be trusted with.
// See state/strain.h.
float LeastStrain(const State& state, const Joint& joint);

// Whether its origins are far from where its rigid parts want them.
bool IsMisplaced(const State& state, const Joint& joint);

}  // namespace physd::internal

#endif  // PHYSD_CORE_DYNAMICS_JOINTS_LEAST_STRAIN_H_

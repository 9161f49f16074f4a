// The forces that commands put on bodies for some steps.
#ifndef PHYSD_CORE_MECHANICS_FORCES_H_
#define PHYSD_CORE_MECHANICS_FORCES_H_

#include <vector>

#include "core/mechanics/loads.h"

namespace physd::internal {

// Adds a force to a body that lies at `placement`.
void AddForce(const Force& force, const Body& body, const Placement& placement,
              Load& load);

// Whether a step would count any of them down.
bool HasTimedForces(const State& state);

// Lists this step's forces on the awake dynamic bodies, and counts it off.
void ListForces(State& state, std::vector<LoadConstraint>& loads);

}  // namespace physd::internal

#endif  // PHYSD_CORE_MECHANICS_FORCES_H_

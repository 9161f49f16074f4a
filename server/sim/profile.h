// The parts of a world's Profile that come from the engine.
#ifndef PHYSD_SERVER_SIM_PROFILE_H_
#define PHYSD_SERVER_SIM_PROFILE_H_

#include "physd/v1/world.pb.h"
#include "server/sim/model.h"

namespace physd::server {

// Adds a step that took `seconds` to the times, and replaces the counts.
void AddStep(const StepProfile& step, double seconds, v1::Profile& sum);

// Sets `costliest_bodies`. It goes over all bodies, pairs and joints once.
void DescribeCostliestBodies(const Model& model, v1::Profile* profile);

}  // namespace physd::server

#endif  // PHYSD_SERVER_SIM_PROFILE_H_

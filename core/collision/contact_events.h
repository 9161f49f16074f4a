// Turns what the solver and the sweeps found into events.
#ifndef PHYSD_CORE_COLLISION_CONTACT_EVENTS_H_
#define PHYSD_CORE_COLLISION_CONTACT_EVENTS_H_

#include <cstdint>
#include <span>

#include "core/collision/sweeps/sweep.h"
#include "core/parallel/worker_group.h"
#include "core/state/state.h"
#include "physd/events.h"

namespace physd::internal {

// `normal` points from the first collider to the second.
Touch MakeTouch(const State& state, uint32_t first, uint32_t second,
                const DVec3& point, Vec3 normal);

// Where and how hard a solid pair touched in the last step in which it was
// awake.
Touch DescribeContact(const State& state, const Contact& contact);

// Reports the start or end of each contact's touch, or an impact within it. No
// contact may be listed twice.
void ReportTouches(State& state, std::span<const uint32_t> contacts,
                   WorkerGroup& workers);
void ReportSweepImpact(State& state, BroadPhase& broad_phase,
                       const SweepImpact& impact);

// Warns of the colliders added since the last step that lie deep in others.
void ReportDeepOverlaps(State& state);

}  // namespace physd::internal

#endif  // PHYSD_CORE_COLLISION_CONTACT_EVENTS_H_

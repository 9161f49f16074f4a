// The guard moves one body at a time, and would tear a limb from its ragdoll.
// So a body that it has held back drags those that are joined to it, each by as
// much as leaves their joint a small gap. The solver closes that gap in the
// next step.
#ifndef PHYSD_CORE_COLLISION_SWEEPS_JOINT_DRAG_H_
#define PHYSD_CORE_COLLISION_SWEEPS_JOINT_DRAG_H_

#include <cstdint>
#include <vector>

#include "core/collision/broad_phase.h"
#include "core/collision/sweeps/path.h"
#include "core/state/state.h"

namespace physd::internal {

// How far a body is from where the solver left it.
struct Setback {
  uint32_t body;
  Vec3 shift;
};

// Returns the bodies that it has moved, whose new paths need guarding.
std::vector<uint32_t> DragJoined(State& state, BroadPhase& broad_phase,
                                 Paths& paths, std::vector<Setback> held);

}  // namespace physd::internal

#endif  // PHYSD_CORE_COLLISION_SWEEPS_JOINT_DRAG_H_

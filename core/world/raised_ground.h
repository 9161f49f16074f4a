// An edit that raises the ground would leave what stands on it inside or
// beneath, where no contact finds the way out. So the next step lifts such a
// body by as much as the surface under it has risen, with whatever is stacked
// on it.
#ifndef PHYSD_CORE_WORLD_RAISED_GROUND_H_
#define PHYSD_CORE_WORLD_RAISED_GROUND_H_

#include <cstdint>
#include <optional>

#include "core/world/simulation.h"

namespace physd::internal {

// A collider as it was before an edit.
struct FormerGround {
  FormerGround(const State& state, uint32_t index);

  uint32_t collider;
  // Keeps the shape alive.
  Shared<ColliderDefinition> definition;
  ColliderForm form;
  Placement placement;
  Bounds bounds;
};

// Call it after the edit of a static or kinematic collider. If only a part has
// changed, `part` holds that, in the broad phase's coordinates.
void NoteRaisedGround(Simulation& simulation, const FormerGround& before,
                      const std::optional<Bounds>& part = {});

// Moves the bodies whose ground has been raised since the last step.
void LiftBodies(Simulation& simulation);

}  // namespace physd::internal

#endif  // PHYSD_CORE_WORLD_RAISED_GROUND_H_

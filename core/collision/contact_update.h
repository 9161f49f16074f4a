#ifndef PHYSD_CORE_COLLISION_CONTACT_UPDATE_H_
#define PHYSD_CORE_COLLISION_CONTACT_UPDATE_H_

#include <cstdint>

#include "core/collision/collide.h"
#include "core/state/state.h"

namespace physd::internal {

// What a pair's update changes in the contact graph.
struct ContactUpdate {
  // Colours that the pair no longer needs.
  uint64_t spare_colors = 0;
  // Whether a manifold has come or gone.
  bool changed = false;
  // Whether the contact was made in this step.
  bool is_new = false;
  // Whether a near pair will do for it now.
  bool parted = false;
};

void SetQuery(const State& state, const Contact& contact,
              CollisionQuery& query);
// Collides the pair, and replaces its manifolds. `scratch` saves allocations.
ContactUpdate UpdateContact(const State& state, const CollisionQuery& query,
                            uint32_t index, Contact& contact,
                            Collision& scratch);
// The same for a pair that has just been collided.
ContactUpdate TakeCollision(const State& state, const CollisionQuery& query,
                            Collision& collision, uint32_t index,
                            Contact& contact);

}  // namespace physd::internal

#endif  // PHYSD_CORE_COLLISION_CONTACT_UPDATE_H_

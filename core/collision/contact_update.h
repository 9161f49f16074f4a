#ifndef PHYSD_CORE_COLLISION_CONTACT_UPDATE_H_
#define PHYSD_CORE_COLLISION_CONTACT_UPDATE_H_

#include <cstdint>

#include "core/collision/collide.h"
#include "core/state/state.h"

namespace physd::internal {

// What a pair's update leaves for the stepping thread.
struct ContactUpdate {
  // Colours that the pair no longer needs.
  uint64_t spare_colors = 0;
  // Whether a manifold has come or gone.
  bool changed = false;
  // Whether a near pair will do for it now.
  bool parted = false;
};

// Collides the pair, and replaces its manifolds. `scratch` saves allocations.
ContactUpdate UpdateContact(const State& state, uint32_t index,
                            Contact& contact, Collision& scratch);

}  // namespace physd::internal

#endif  // PHYSD_CORE_COLLISION_CONTACT_UPDATE_H_

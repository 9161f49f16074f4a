// What becomes of a pair's patches before they are solved.
#ifndef PHYSD_CORE_COLLISION_CONTACT_RULES_H_
#define PHYSD_CORE_COLLISION_CONTACT_RULES_H_

#include <vector>

#include "core/collision/collide.h"
#include "core/state/state.h"

namespace physd::internal {

// For a hit that has no manifold.
Material MaterialAt(const State& state, uint32_t first, uint32_t second,
                    const DVec3& point);

// Asks the user's filter, if there is one, about a hit that has no manifold.
// `normal` points out of `other`.
bool FilterKeepsHit(const State& state, uint32_t own, uint32_t other,
                    const DVec3& point, Vec3 normal);

// Drops the patches that a one-way collider lets through, and those that a
// body's own sweep will resolve at the true time of impact.
void DropPatches(const State& state, const CollisionQuery& query,
                 Contact& contact, Collision& collision);

// Fills in materials, surface velocity and dominance, and asks the user's
// filter. Returns false if that drops the manifold.
bool ApplyRules(const State& state, const CollisionQuery& query,
                const Contact& contact, Manifold& manifold);

}  // namespace physd::internal

#endif  // PHYSD_CORE_COLLISION_CONTACT_RULES_H_

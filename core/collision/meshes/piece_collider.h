#ifndef PHYSD_CORE_COLLISION_MESHES_PIECE_COLLIDER_H_
#define PHYSD_CORE_COLLISION_MESHES_PIECE_COLLIDER_H_

#include "core/collision/collide.h"
#include "core/collision/reduction.h"
#include "core/geometry/piece_pairs.h"

namespace physd::internal {

// Collides one piece of b with all of a, where either is a mesh or a plane. It
// lowers the result's clearance, and may make it not reusable.
void CollidePiece(const CollisionQuery& query, const SweptPiece& b,
                  PatchReducer& reducer, Collision& result);

}  // namespace physd::internal

#endif  // PHYSD_CORE_COLLISION_MESHES_PIECE_COLLIDER_H_

// Turns what the bulk kernel finds into patches: see triangle_batch.h.
#ifndef PHYSD_CORE_COLLISION_MESHES_BULK_PATCHES_H_
#define PHYSD_CORE_COLLISION_MESHES_BULK_PATCHES_H_

#include <cstdint>

#include "core/collision/collide.h"
#include "core/collision/meshes/triangle_batch.h"
#include "core/collision/speculation.h"
#include "core/geometry/patch.h"
#include "core/geometry/piece_pairs.h"

namespace physd::internal {

// Whether a is a mesh of triangles, and b a core that the kernel takes.
bool SuitsBulk(const CollisionQuery& query);

class BulkPatches {
 public:
  BulkPatches(const CollisionQuery& query, const SweptPiece& b,
              const PatchFinder& finder);

  const BulkQuery& bulk() const { return bulk_; }

  // Whether the step takes b past the triangle, with room to spare.
  bool Misses(const BulkResult& found) const {
    return bulk_.casts && found.time > 1 && found.gap > bulk_.least_margin;
  }
  // If the point is on a ridge or a peak of the mesh, makes its patch along its
  // true normal, and returns true.
  bool MakeRidgePatch(uint32_t element, const BulkResult& found,
                      const PatchPoint& point, Patch& patch) const;
  // Makes the patch along the triangle's own normal.
  void MakeFacePatch(uint32_t element, const BulkResult& found,
                     Patch& patch) const;

 private:
  void MoveToHit(float time, Patch& patch) const;

  const CollisionQuery& query_;
  const SweptPiece& b_;
  const PatchFinder& finder_;
  BulkQuery bulk_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_COLLISION_MESHES_BULK_PATCHES_H_

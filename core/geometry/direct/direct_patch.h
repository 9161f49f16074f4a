// Patches of the simplest pairs of convex shapes, in closed form and in the
// shapes' own frames: a ball against anything with vertices, capsules that
// cross, and small polygons. Each gives up on what is deep or degenerate, and
// leaves that to GJK, EPA and clipping.
#ifndef PHYSD_CORE_GEOMETRY_DIRECT_DIRECT_PATCH_H_
#define PHYSD_CORE_GEOMETRY_DIRECT_DIRECT_PATCH_H_

#include <optional>

#include "core/geometry/optional_gap.h"
#include "core/geometry/patch.h"
#include "core/geometry/shape_data.h"

namespace physd::internal {

// These return a lower bound on the gap along the patch's normal. If that is
// within `margin` it is the true gap, and the patch has its points.

// One of the two is a ball.
OptionalGap FindBallPatch(const PlacedShape& a, const PlacedShape& b,
                          float margin, Patch& patch);
OptionalGap FindCapsulesPatch(const PlacedShape& a, const PlacedShape& b,
                              Patch& patch);
// Each is a polygon or a capsule in a planar world.
OptionalGap FindPolygonsPatch(const PlacedShape& a, const PlacedShape& b,
                              float margin, Patch& patch);

inline bool HasDirectPatch(const Convex& a, const Convex& b) {
  return a.planar || std::min(a.kind, b.kind) == ConvexKind::kPoint ||
         std::max(a.kind, b.kind) == ConvexKind::kSegment;
}

// For a pair of which that holds.
inline OptionalGap FindDirectPatch(const PlacedShape& a, const PlacedShape& b,
                                   float margin, Patch& patch) {
  if (std::min(a.shape->convex.kind, b.shape->convex.kind) ==
      ConvexKind::kPoint)
    return FindBallPatch(a, b, margin, patch);
  return a.shape->convex.planar ? FindPolygonsPatch(a, b, margin, patch)
                                : FindCapsulesPatch(a, b, patch);
}

}  // namespace physd::internal

#endif  // PHYSD_CORE_GEOMETRY_DIRECT_DIRECT_PATCH_H_

// Makes a patch by clipping one shape's facing feature to the other's.
#ifndef PHYSD_CORE_GEOMETRY_CLIPPING_H_
#define PHYSD_CORE_GEOMETRY_CLIPPING_H_

#include <cstdint>

#include "core/geometry/convex.h"
#include "core/geometry/patch.h"
#include "core/geometry/separation.h"
#include "core/math/linear.h"

namespace physd::internal {

// Replaces `patch` with the points within `margin` along `normal`. There are
// none if the facing features miss each other, or cannot be clipped.
void ClipAlong(const Convex& a, const Convex& b, Vec3 normal, float margin,
               Patch& patch);

// The same, but it always holds the nearest point.
void BuildPatch(const Convex& a, const Convex& b, const Separation& separation,
                float margin, Patch& patch);

}  // namespace physd::internal

#endif  // PHYSD_CORE_GEOMETRY_CLIPPING_H_

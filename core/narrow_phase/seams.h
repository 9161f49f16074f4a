// Where flush surfaces join, the edge of the next one would stop a body that
// has sunk a hair into the last. These find the face to use in its place.
#ifndef PHYSD_CORE_NARROW_PHASE_SEAMS_H_
#define PHYSD_CORE_NARROW_PHASE_SEAMS_H_

#include <optional>

#include "core/math/linear.h"
#include "core/shapes/convex.h"
#include "core/shapes/shape_data.h"

namespace physd::internal {

// Whether `outward` is a true normal of the mesh at `point` on `element`, which
// is `piece` where it now lies. One that is nearly the face's is made exact.
bool IsExposed(const Piece& piece, const Convex& element, const Vec3& point,
               Vec3& outward);

// The normal of a triangle or segment, on the side of `direction`.
Vec3 FaceNormal(const Convex& element, const Vec3& direction);

struct Ledge {
  // Whether b is that near to clearing another face, so that a change of
  // velocity alone could change the answer.
  bool near = false;
  std::optional<Vec3> face;
};

// Looks for a face of the polytope `a` that b, moving by `travel`, stays less
// than `height` beneath, and slides along more freely than along `normal`.
// `rise` is a slight motion against gravity that settles ties.
Ledge FindLedge(const Convex& a, const Convex& b, const Vec3& point_on_a,
                const Vec3& normal, const Vec3& travel, const Vec3& rise,
                float height);

}  // namespace physd::internal

#endif  // PHYSD_CORE_NARROW_PHASE_SEAMS_H_

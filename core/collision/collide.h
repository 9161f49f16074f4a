// Finds the patches of two shapes that touch or will within the step.
#ifndef PHYSD_CORE_COLLISION_COLLIDE_H_
#define PHYSD_CORE_COLLISION_COLLIDE_H_

#include <algorithm>
#include <vector>

#include "core/base/tolerances.h"
#include "core/geometry/clipping.h"
#include "core/geometry/shape_data.h"
#include "core/geometry/time_of_impact.h"
#include "core/math/linear.h"

namespace physd::internal {

// Space has the world's axes, and its origin at b's pivot.
struct CollisionQuery {
  // The smaller inner radius.
  float Size() const {
    return std::min(a.shape->convex.inner_radius, b.shape->convex.inner_radius);
  }

  PlacedShape a;
  PlacedShape b;
  // As predicted for the step.
  PairMotion motion;
  float length_unit = 1;
  // How far to look beyond what the motion calls for, and the farthest in all.
  float least_margin = kLeastMargin;
  float margin_limit = kHuge;
  // Whether a is static or kinematic.
  bool level = false;
};

// The last place is for the patch that is being made.
using Patches = BoundedVector<Patch, kMostPatches + 1>;

struct Collision {
  // Each has one to four points.
  Patches patches;
  // With no patches, a lower bound on the gap.
  float clearance = 0;
  // Read too. A mesh leaves it alone; otherwise `clearance` is along its
  // normal.
  SeparationHint hint;
  // False if other velocities would give other patches at the same poses.
  bool reusable = true;
};

void Collide(const CollisionQuery& query, Collision& result);

}  // namespace physd::internal

#endif  // PHYSD_CORE_COLLISION_COLLIDE_H_

// Finds the patches of two shapes that touch or will within the step.
#ifndef PHYSD_CORE_NARROW_PHASE_COLLIDE_H_
#define PHYSD_CORE_NARROW_PHASE_COLLIDE_H_

#include <vector>

#include "core/math/linear.h"
#include "core/narrow_phase/cast.h"
#include "core/narrow_phase/patch.h"
#include "core/shapes/shape_data.h"

namespace physd::internal {

// Space has the world's axes, and its origin at b's pivot.
struct CollisionQuery {
  PlacedShape a;
  PlacedShape b;
  // As predicted for the step.
  PairMotion motion;
  float length_unit = 1;
  // The farthest to look ahead.
  float margin_limit = kHuge;
  // b slides over an edge of a that is lower than this.
  float ledge_height = 0;
  // See FindLedge.
  Vec3 rise{0};
  // The last normal, or zero.
  Vec3 hint{0};
};

struct Collision {
  // Each has one to four points.
  std::vector<Patch> patches;
  // With no patches, a lower bound on the gap.
  float clearance = 0;
  Vec3 hint{0};
  // False if other velocities would give other patches at the same poses.
  bool reusable = true;
};

void Collide(const CollisionQuery& query, Collision& result);

}  // namespace physd::internal

#endif  // PHYSD_CORE_NARROW_PHASE_COLLIDE_H_

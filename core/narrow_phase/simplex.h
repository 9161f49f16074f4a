// Up to four points of the Minkowski difference b - a of two cores.
#ifndef PHYSD_CORE_NARROW_PHASE_SIMPLEX_H_
#define PHYSD_CORE_NARROW_PHASE_SIMPLEX_H_

#include <array>

#include "core/math/linear.h"
#include "core/shapes/convex.h"

namespace physd::internal {

struct DifferencePoint {
  Vec3 position;
  Vec3 on_b;
};

struct Difference {
  // The point that is farthest along `direction`.
  DifferencePoint Support(const Vec3& direction) const {
    const Vec3 on_b = b.Support(direction);
    return {on_b + shift - a.Support(-direction), on_b};
  }

  const Convex& a;
  const Convex& b;
  // Added to b, but not to the points reported on it.
  Vec3 shift{0};
};

// The weights that give the origin's projection onto the triangle's plane.
Vec3 OriginWeights(const Vec3& a, const Vec3& b, const Vec3& c);

struct Simplex {
  // Drops the points that the point nearest to the origin does not need, and
  // returns that point. Four remain only if they enclose the origin.
  DifferencePoint ReduceToNearest();

  int count = 0;
  std::array<DifferencePoint, 4> points;
};

// Finds the point nearest to the origin (Gilbert, Johnson and Keerthi, 1988),
// to within `tolerance`. It stops early once the distance must exceed `limit`,
// and then returns a point whose length is a lower bound.
DifferencePoint FindNearest(const Difference& difference, const Vec3& guess,
                            float tolerance, float limit, Simplex& simplex);

}  // namespace physd::internal

#endif  // PHYSD_CORE_NARROW_PHASE_SIMPLEX_H_

#ifndef PHYSD_CORE_GEOMETRY_FLATNESS_H_
#define PHYSD_CORE_GEOMETRY_FLATNESS_H_

#include "core/math/bounds.h"
#include "core/math/linear.h"

namespace physd::internal {

// The surface of a mesh round a vertex.
struct Flatness {
  // The greatest angle between its triangles' normals, in radians, if small.
  float slope = kHuge;
  // The distance from the vertex to the nearest triangle that it is not in.
  float radius = 0;
};

// Finds Flatness::slope from the triangles round a vertex.
class SlopeMeter {
 public:
  // Takes the two edges that leave the vertex. Returns twice the triangle's
  // area, or zero if it has no normal.
  float Add(Vec3 first, Vec3 second) {
    const Vec3 normal = cross(first, second);
    const float area = length(normal);
    if (!(area > 0 && area < kHuge)) return 0;
    normals_.Add(normal / area);
    return area;
  }
  float Read() const { return length(normals_.high - normals_.low); }

 private:
  Bounds normals_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_GEOMETRY_FLATNESS_H_

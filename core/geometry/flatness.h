#ifndef PHYSD_CORE_GEOMETRY_FLATNESS_H_
#define PHYSD_CORE_GEOMETRY_FLATNESS_H_

#include "core/math/linear.h"

namespace physd::internal {

// The surface of a mesh round a vertex.
struct Flatness {
  // The greatest angle between its triangles' normals, in radians, if small.
  float slope = kHuge;
  // The distance from the vertex to the nearest triangle that it is not in.
  float radius = 0;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_GEOMETRY_FLATNESS_H_

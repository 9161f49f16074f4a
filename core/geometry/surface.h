// A shape as fluids and blasts see it: closed triangles, wound
// counter-clockwise from outside. A planar shape is drawn out to a depth of 1,
// so that its volume is its area.
#ifndef PHYSD_CORE_GEOMETRY_SURFACE_H_
#define PHYSD_CORE_GEOMETRY_SURFACE_H_

#include <array>
#include <vector>

#include "core/geometry/shape_data.h"

namespace physd::internal {

using Triangle = std::array<Vec3, 3>;

// All in the shape's own frame. A round shape's triangles are those of a hull
// inside it, and an open mesh's those of a hull around it, as a boat needs no
// deck to float.
struct Surface {
  // Empty for a plane, and for a flat mesh.
  std::vector<Triangle> triangles;
  float volume = 0;
  Vec3 centroid{0};
  // The shape's true volume over that of the triangles.
  float volume_scale = 1;
  // FacingArea along each axis.
  Vec3 facing_areas{0};
};

// Thread-safe.
const Surface& SurfaceOf(const ShapeData& shape);

// The area of the shape's shadow along the unit `direction`, in its own frame.
float FacingArea(const ShapeData& shape, Vec3 direction);

}  // namespace physd::internal

#endif  // PHYSD_CORE_GEOMETRY_SURFACE_H_

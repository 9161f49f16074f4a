// What lies inside a mesh. All is in the mesh's own frame.
#ifndef PHYSD_CORE_GEOMETRY_MESH_VOLUME_H_
#define PHYSD_CORE_GEOMETRY_MESH_VOLUME_H_

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "core/geometry/mesh.h"

namespace physd::internal {

struct Crossing {
  double distance;
  // Whether the ray goes the way that the element faces.
  bool leaves;
  // The way that the element faces, of any length.
  DVec3 front;
};

// Where a ray meets one element, which counts as larger by the share
// `overhang`.
std::optional<Crossing> CrossElement(const Mesh& mesh, uint32_t element,
                                     const DVec3& origin,
                                     const DVec3& direction, double overhang);

// Where a ray meets the surface, in order. An edge or a vertex counts once.
std::vector<Crossing> FindCrossings(const Mesh& mesh, const DVec3& origin,
                                    const DVec3& direction);

// Whether the surface surrounds the point. It may be wound either way, and be
// made of closed parts that overlap.
bool Encloses(const Mesh& mesh, const DVec3& point);

// The nearest element, and its distance.
std::pair<uint32_t, float> FindNearestElement(const Mesh& mesh, Vec3 point);

// A point of a shape, and how far it is from the surface.
struct InnerPoint {
  Vec3 position{0};
  float depth = 0;
};

// A point well inside the mesh: `center` if that is. If the mesh encloses none,
// a point of its surface near to `center`, with a depth of zero.
InnerPoint FindInnerPoint(const Mesh& mesh, Vec3 center);

}  // namespace physd::internal

#endif  // PHYSD_CORE_GEOMETRY_MESH_VOLUME_H_

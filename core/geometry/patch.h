// A patch is where two shapes meet along one normal.
#ifndef PHYSD_CORE_GEOMETRY_PATCH_H_
#define PHYSD_CORE_GEOMETRY_PATCH_H_

#include <cstdint>

#include "core/base/bounded_vector.h"
#include "core/math/linear.h"

namespace physd::internal {

struct PatchPoint {
  // The id of a point that no clipping made.
  static constexpr uint32_t kNearestId = UINT32_MAX;

  // On b.
  Vec3 position;
  float separation;
  // Names the vertices and edges that made the point.
  uint32_t id;
};

// An id gains this times the number of its element of a mesh.
inline constexpr uint32_t kElementIdFactor = 0x9E3779B1;

struct Patch {
  // Bits of `faces`. The normal is that of a flat face of this side.
  static constexpr uint8_t kFaceOfA = 1;
  static constexpr uint8_t kFaceOfB = 2;
  // Also, the patch holds the other side's lowest point over that face's plane.
  static constexpr uint8_t kSupportsB = 4;
  static constexpr uint8_t kSupportsA = 8;
  // All of b is over the face of a, so no other collider can hide it.
  static constexpr uint8_t kFarFromEdges = 16;

  float LeastSeparation() const {
    float least = kHuge;
    for (const PatchPoint& point : points)
      least = std::min(least, point.separation);
    return least;
  }
  // Leaves no points.
  void Reset(Vec3 direction, float radius_a, float radius_b,
             uint8_t face_bits) {
    normal = direction;
    rolling_radius_a = radius_a;
    rolling_radius_b = radius_b;
    faces = face_bits;
    face_room = 0;
    shift_on_a = Vec3(0);
    points.clear();
  }

  // From a to b.
  Vec3 normal{0};
  float rolling_radius_a = 0;
  float rolling_radius_b = 0;
  uint8_t faces = 0;
  // How far the deepest point may slide and stay on that face, if that is
  // known.
  float face_room = 0;
  // Moves a's side of the patch, when that is not straight across from b's.
  Vec3 shift_on_a{0};
  // Two faces of the most corners cross in 64 points.
  BoundedVector<PatchPoint, 72> points;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_GEOMETRY_PATCH_H_

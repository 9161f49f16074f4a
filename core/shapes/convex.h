// Every convex shape is a core swollen by a radius: a sphere is a point, and a
// capsule a segment. Collision works on cores and subtracts the radii.
#ifndef PHYSD_CORE_SHAPES_CONVEX_H_
#define PHYSD_CORE_SHAPES_CONVEX_H_

#include <array>
#include <cstdint>

#include "core/math/bounds.h"
#include "core/math/linear.h"
#include "core/shapes/polytope.h"

namespace physd::internal {

enum class ConvexKind : uint8_t {
  // Given by `corners`.
  kPoint,
  kSegment,
  kTriangle,
  // Given by `size` or `polytope`, placed by `frame`.
  kBox,
  kPolytope,
  kCylinder,
  kTaperedCapsule,
};

// The vertex, edge or face of a core that faces some direction.
struct Feature {
  // A face with more corners is thinned out.
  static constexpr int kMostPoints = 32;

  int count = 0;
  // Of a face, whose points run counter-clockwise about it.
  Vec3 normal;
  uint32_t id = 0;
  // How far beneath the surface the axis lies that the shape rolls about here.
  float rolling_radius = 0;
  std::array<Vec3, kMostPoints> points;
};

struct Convex {
  // The point of the core that is farthest along `direction`.
  Vec3 Support(const Vec3& direction) const;
  // The farthest that the surface reaches along the unit `direction`.
  float Extent(const Vec3& direction) const {
    return dot(Support(direction), direction) + radius;
  }
  void FindFeature(const Vec3& direction, Feature& feature) const;
  Bounds GetBounds() const;
  Convex Transformed(const Transform& transform) const;

  ConvexKind kind = ConvexKind::kPoint;
  bool planar = false;
  float radius = 0;
  // The scale of the shape's thinnest part.
  float inner_radius = 0;
  // A box's half extents; otherwise top radius, half height, bottom radius.
  Vec3 size{0};
  // Also set for a box that is a whole shape.
  const Polytope* polytope = nullptr;
  Transform frame;
  // A point inside the shape.
  Vec3 center{0};
  std::array<Vec3, 3> corners = {};
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_SHAPES_CONVEX_H_

// Every convex shape is a core swollen by a radius: a sphere is a point, and a
// capsule a segment. Collision works on cores and subtracts the radii.
#ifndef PHYSD_CORE_GEOMETRY_CONVEX_H_
#define PHYSD_CORE_GEOMETRY_CONVEX_H_

#include <array>
#include <cstdint>

#include "core/geometry/polytope.h"
#include "core/math/bounds.h"
#include "core/math/linear.h"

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
  // Of a face, whose points run counter-clockwise about it. Otherwise zero.
  Vec3 normal;
  uint32_t id = 0;
  // How far beneath the surface the axis lies that the shape rolls about here.
  float rolling_radius = 0;
  std::array<Vec3, kMostPoints> points;
};

struct Convex {
  struct Vertex {
    Vec3 position;
    uint32_t index;
  };

  static Convex Point(Vec3 at, bool planar, float scale) {
    return {.planar = planar,
            .inner_radius = scale,
            .center = at,
            .corners = {at, at, at}};
  }

  bool HasVertices() const { return kind <= ConvexKind::kPolytope; }
  // Whether its vertices are few enough to be taken one by one. A polygon has
  // no list of edges, and does not count.
  bool HasFewVertices() const {
    return polytope != nullptr ? !polytope->edges().empty() : HasVertices();
  }
  bool IsRoundedPolytope() const { return polytope != nullptr && radius > 0; }

  // Any index gives some point of the core.
  Vec3 VertexAt(uint32_t index) const;
  // The point of the core that is farthest along `direction`.
  Vertex FarthestVertex(Vec3 direction) const;
  Vec3 Support(Vec3 direction) const {
    return FarthestVertex(direction).position;
  }
  // The same for a core with no vertices, given a direction in its frame.
  Vec3 SupportOfRound(Vec3 local) const;
  // The farthest that the surface reaches along the unit `direction`.
  float Extent(Vec3 direction) const {
    if (kind != ConvexKind::kBox && kind != ConvexKind::kPolytope)
      return dot(Support(direction), direction) + radius;
    // These need no vertex, only its height.
    const Vec3 local = direction * frame.rotation;
    return dot(frame.position, direction) + radius +
           (kind == ConvexKind::kBox ? dot(abs(local), size)
                                     : polytope->RangeAlong(local).second);
  }
  void FindFeature(Vec3 direction, Feature& feature) const;
  // Feature::rolling_radius alone.
  float RollingRadius(Vec3 direction) const {
    if (HasVertices()) return radius;
    Feature feature;
    FindFeature(direction, feature);
    return feature.rolling_radius;
  }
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
  // A point or a segment repeats its last.
  std::array<Vec3, 3> corners = {};
  // For a cylinder, how the step will turn it relative to what it meets.
  Vec3 turn{0};
};

inline Vec3 Convex::VertexAt(uint32_t index) const {
  if (kind <= ConvexKind::kTriangle) return corners[std::min(index, 2U)];
  if (kind == ConvexKind::kBox) {
    const Int4 negative = (Int4{1, 2, 4, 0} & static_cast<int>(index)) != 0;
    return frame.Apply(
        Vec3(FromBits(BitsOf(size.lanes) ^ (negative & INT32_MIN))));
  }
  return frame.Apply(
      polytope->vertices()[index < polytope->vertices().size() ? index : 0]);
}

inline Convex::Vertex Convex::FarthestVertex(Vec3 direction) const {
  if (kind <= ConvexKind::kTriangle) {
    const uint32_t index =
        LargestAxis(direction * Mat3(corners[0], corners[1], corners[2]));
    return {corners[index], index};
  }
  const Vec3 local = direction * frame.rotation;
  if (kind == ConvexKind::kBox) {
    const Int4 negative = local.lanes < 0;
    return {frame.Apply(
                Vec3(FromBits(BitsOf(size.lanes) ^ (negative & INT32_MIN)))),
            LanesOf(negative) & 7};
  }
  if (kind != ConvexKind::kPolytope) return {SupportOfRound(local), 0};
  const uint32_t index = polytope->SupportIndex(local);
  return {frame.Apply(polytope->vertices()[index]), index};
}

inline Convex Convex::Transformed(const Transform& transform) const {
  Convex moved = *this;
  moved.center = transform.Apply(center);
  if (kind <= ConvexKind::kTriangle) {
    for (int i = 0; i < 3; ++i) moved.corners[i] = transform.Apply(corners[i]);
  } else {
    moved.frame = {transform.rotation * frame.rotation,
                   transform.Apply(frame.position)};
  }
  return moved;
}

}  // namespace physd::internal

#endif  // PHYSD_CORE_GEOMETRY_CONVEX_H_

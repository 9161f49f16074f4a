// The helpers here work on cores; FindSeparation adds the radii.
#include "core/narrow_phase/separation.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/narrow_phase/penetration.h"
#include "core/narrow_phase/simplex.h"

namespace physd::internal {
namespace {

Separation Between(const Vec3& on_a, const Vec3& on_b, const Vec3& fallback) {
  const float distance = length(on_b - on_a);
  return {distance > 1e-12F ? (on_b - on_a) / distance : fallback, distance,
          on_b};
}

Separation Reversed(const Separation& separation) {
  return {-separation.normal, separation.distance, separation.PointOnA()};
}

Vec3 Span(const Convex& convex) {
  return convex.kind == ConvexKind::kPoint
             ? Vec3(0)
             : convex.corners[1] - convex.corners[0];
}

float Share(float numerator, float denominator) {
  return denominator > 0 ? std::clamp(numerator / denominator, 0.0F, 1.0F) : 0;
}

// For points and segments.
Separation OfSegments(const Convex& a, const Convex& b) {
  const Vec3 span_a = Span(a);
  const Vec3 span_b = Span(b);
  const Vec3 offset = b.corners[0] - a.corners[0];
  const Vec3 common = cross(span_a, span_b);
  float s = Share(dot(cross(offset, span_b), common), LengthSquared(common));
  const float t =
      Share(dot(span_a * s - offset, span_b), LengthSquared(span_b));
  s = Share(dot(offset + span_b * t, span_a), LengthSquared(span_a));
  const Vec3 on_a = a.corners[0] + span_a * s;
  const Vec3 on_b = b.corners[0] + span_b * t;
  if (LengthSquared(on_b - on_a) > Square(1e-4F * (a.radius + b.radius))) {
    return Between(on_a, on_b, {0, 1, 0});
  }
  if (span_a == Vec3(0) && span_b == Vec3(0)) return {{0, 1, 0}, 0, on_b};
  if (a.planar) return FindPlanarPenetration(a, b);
  const Vec3 along = NormalizeOr(span_a, NormalizeOr(span_b, {1, 0, 0}));
  return {NormalizeOr(common, Perpendicular(along)), 0, on_b};
}

Separation OfBoxAndPoint(const Convex& box, const Vec3& point) {
  const Vec3 local = box.frame.Undo(point);
  const Vec3 excess = abs(local) - box.size;
  const int axis = LargestAxis(excess);
  const Vec3 outside = local - clamp(local, -box.size, box.size);
  if (excess[axis] <= 0) {
    return {box.frame.rotation[axis] * SignOf(local[axis]), excess[axis],
            point};
  }
  const float distance = length(outside);
  return {box.frame.rotation * (outside / distance), distance, point};
}

Separation OfTriangleAndPoint(const Convex& triangle, const Vec3& point) {
  const auto& [a, b, c] = triangle.corners;
  Simplex simplex;
  simplex.count = 3;
  for (int i = 0; i < 3; ++i) {
    simplex.points[i] = {point - triangle.corners[i], point};
  }
  const Vec3 nearest = simplex.ReduceToNearest().position;
  if (LengthSquared(nearest) > 1e-24F) {
    return {normalize(nearest), length(nearest), point};
  }
  return {NormalizeOr(cross(b - a, c - a), {0, 1, 0}), 0, point};
}

// Most shapes on a large face are settled by their lowest point. It also keeps
// that face's normal exact, however far away its corners are.
std::optional<Separation> OverBoxFace(const Convex& box, const Convex& other,
                                      float limit) {
  const Vec3 center = box.frame.Undo(other.center);
  Vec3 excess = abs(center) - box.size;
  if (box.planar) excess.z = -kHuge;
  const int axis = LargestAxis(excess);
  const Vec3 normal = box.frame.rotation[axis] * SignOf(center[axis]);
  const Vec3 lowest = other.Support(-normal);
  const Vec3 local = box.frame.Undo(lowest);
  const float distance = local[axis] * SignOf(center[axis]) - box.size[axis];
  Vec3 room = box.size - abs(local);
  room[axis] = box.size[axis];
  if (box.planar) room.z = kHuge;
  if (distance <= limit && MinComponent(room) < std::max(0.0F, -distance)) {
    return std::nullopt;
  }
  return Separation{normal, distance, lowest};
}

std::optional<Separation> OverTriangle(const Convex& triangle,
                                       const Convex& other, float limit) {
  const auto& [a, b, c] = triangle.corners;
  Vec3 normal = NormalizeOr(cross(b - a, c - a), {0, 1, 0});
  normal *= SignOf(dot(other.center - a, normal));
  const Vec3 lowest = other.Support(-normal);
  const float distance = dot(lowest - a, normal);
  const bool settled =
      distance > limit ||
      (distance > -0.25F * other.inner_radius &&
       (distance >= 0 || other.kind != ConvexKind::kTriangle) &&
       MinComponent(OriginWeights(a - lowest, b - lowest, c - lowest)) > 0);
  if (!settled) return std::nullopt;
  return Separation{normal, distance, lowest};
}

// A shallow overlap with a known rough normal: lifts b clear along it, and
// takes the normal of the nearest facet. Far cheaper than expanding a polytope.
std::optional<Separation> RefineHint(const Convex& a, const Convex& b,
                                     Vec3 normal, float size, float limit) {
  const auto gap_along = [&](const Vec3& direction) {
    return dot(b.Support(-direction) - a.Support(direction), direction);
  };
  const float lift = 0.01F * size;
  float gap = gap_along(normal);
  if (gap > limit) return Separation{normal, gap, b.Support(-normal)};
  if (gap > lift || gap < -0.25F * size) return std::nullopt;
  for (int round = 0; round < 3; ++round) {
    Simplex simplex;
    const DifferencePoint nearest = FindNearest(
        {a, b, normal * (lift - gap)}, normal, 1e-5F * size, kHuge, simplex);
    normal = NormalizeOr(nearest.position, normal);
    const float previous = gap;
    gap = gap_along(normal);
    if (gap > lift || gap < previous - 1e-3F * size) break;
    if (simplex.count == 3 || gap - previous < 1e-5F * size) {
      return Separation{normal, gap, nearest.on_b};
    }
  }
  return std::nullopt;
}

Separation OfAnyCores(const Convex& a, const Convex& b, float limit,
                      const Vec3& hint) {
  const float size = std::min(a.inner_radius, b.inner_radius);
  const bool has_hint = hint != Vec3(0);
  if (has_hint && a.radius + b.radius == 0 && !a.planar) {
    if (const auto found = RefineHint(a, b, hint, size, limit)) return *found;
  }
  const float tolerance = std::max(1e-5F * size, 1e-12F);
  const Vec3 guess =
      has_hint ? hint : NormalizeOr(b.center - a.center, {0, 1, 0});
  Simplex simplex;
  const DifferencePoint nearest =
      FindNearest({a, b}, guess, tolerance, std::max(limit, size), simplex);
  const float distance = length(nearest.position);
  // Any nearer, and the direction to the nearest point is mostly rounding.
  if (distance > 100 * tolerance) {
    return {nearest.position / distance, distance, nearest.on_b};
  }
  return a.planar ? FindPlanarPenetration(a, b)
                  : FindPenetration({a, b}, simplex, tolerance);
}

bool HasFlatSides(const Convex& convex) {
  return convex.kind == ConvexKind::kBox ||
         convex.kind == ConvexKind::kTriangle;
}

Separation OfCores(const Convex& a, const Convex& b, float limit,
                   const Vec3& hint) {
  if (a.kind <= ConvexKind::kSegment && b.kind <= ConvexKind::kSegment) {
    return OfSegments(a, b);
  }
  if (!HasFlatSides(a)) {
    return HasFlatSides(b) ? Reversed(OfCores(b, a, limit, -hint))
                           : OfAnyCores(a, b, limit, hint);
  }
  const bool box = a.kind == ConvexKind::kBox;
  if (b.kind == ConvexKind::kPoint && !a.planar) {
    return box ? OfBoxAndPoint(a, b.corners[0])
               : OfTriangleAndPoint(a, b.corners[0]);
  }
  const auto found = box ? OverBoxFace(a, b, limit) : OverTriangle(a, b, limit);
  return found ? *found : OfAnyCores(a, b, limit, hint);
}

}  // namespace

Separation FindSeparation(const Convex& a, const Convex& b, float limit,
                          const Vec3& hint) {
  const float radii = a.radius + b.radius;
  Separation separation = OfCores(a, b, limit + radii, hint);
  separation.distance -= radii;
  separation.point -= separation.normal * b.radius;
  return separation;
}

}  // namespace physd::internal

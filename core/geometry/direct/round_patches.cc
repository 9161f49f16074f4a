#include <algorithm>

#include "core/base/tolerances.h"
#include "core/geometry/direct/direct_patch.h"

namespace physd::internal {

namespace {

// How a point lies to a core, in the core's frame.
struct PointGap {
  // Out of the core.
  Vec3 normal;
  float distance;
  bool on_face = false;
  // See Patch::face_room.
  float room = 0;
};

// Any nearer than `least`, and the direction would be mostly rounding.
std::optional<PointGap> GapOf(Vec3 offset, float least) {
  const float distance = length(offset);
  if (!(distance > least)) return std::nullopt;
  return PointGap{offset / distance, distance};
}

std::optional<PointGap> GapFromBox(Vec3 size, Vec3 point, float least) {
  std::optional<PointGap> gap = GapOf(point - clamp(point, -size, size), least);
  if (!gap) return gap;
  gap->on_face = MaxComponent(abs(gap->normal)) > kSameCosine;
  gap->room = MinComponent(
      (size - abs(point)).With(LargestAxis(abs(gap->normal)), kHuge));
  return gap;
}

// From the nearest point of a face's outline to `point`, or nothing if that
// lies over the face. A polygon's face is one edge.
std::optional<Vec3> OffsetFromOutline(const Polytope& polytope,
                                      const Polytope::Face& face, Vec3 point) {
  const auto corners = polytope.corners(face);
  std::optional<Vec3> nearest;
  Vec3 from = polytope.vertices()[corners.back()];
  for (const uint32_t corner : corners) {
    const Vec3 edge = polytope.vertices()[corner] - from;
    const Vec3 offset =
        point - std::exchange(from, polytope.vertices()[corner]);
    if (corners.size() > 2 && dot(cross(edge, offset), face.normal) >= 0)
      continue;
    const float share = dot(offset, edge) / LengthSquared(edge);
    if (corners.size() == 2 && share >= 0 && share <= 1) return std::nullopt;
    const Vec3 candidate = offset - edge * std::clamp(share, 0.0F, 1.0F);
    if (corners.size() == 2) return candidate;
    if (!nearest || LengthSquared(candidate) < LengthSquared(*nearest))
      nearest = candidate;
  }
  return nearest;
}

// Zero unless the face is a polygon's edge.
float RoomOnEdge(const Polytope& polytope, const Polytope::Face& face,
                 Vec3 point) {
  const auto corners = polytope.corners(face);
  if (corners.size() != 2) return 0;
  const Vec3 along = cross(face.normal, UnitAlong(2));
  return std::min(
      std::abs(dot(point - polytope.vertices()[corners[0]], along)),
      std::abs(dot(point - polytope.vertices()[corners[1]], along)));
}

// The nearest point mostly lies on the face whose plane is the farthest. It is
// the true one if no vertex reaches past it.
std::optional<PointGap> GapFromPolytope(const Polytope& polytope, Vec3 point,
                                        float least, float limit) {
  ArgMax highest;
  for (const Polytope::FourPlanes& four : polytope.planes())
    highest.Add(four.normal.Dot(point) - four.offset);
  const float height = highest.value();
  if (!(height > least)) return std::nullopt;
  const int place = highest.place();
  const Polytope::Face& face =
      polytope.faces()[polytope.planes()[place / 4].face[place % 4]];
  const std::optional<Vec3> offset =
      height > limit ? std::nullopt : OffsetFromOutline(polytope, face, point);
  if (!offset)
    return PointGap{face.normal, height, true,
                    RoomOnEdge(polytope, face, point)};
  const float distance = length(*offset);
  const Vec3 normal = *offset / distance;
  const float gap = dot(point, normal) - polytope.RangeAlong(normal).second;
  if (!(gap > std::min(limit, distance - least))) return std::nullopt;
  return PointGap{normal, gap, dot(normal, face.normal) > kSameCosine};
}

std::optional<PointGap> GapFromCore(const Convex& core, Vec3 point, float least,
                                    float limit) {
  switch (core.kind) {
    case ConvexKind::kPoint:
      return GapOf(point - core.corners[0], least);
    case ConvexKind::kSegment:
      return GapFromBox({0, core.size.y(), 0}, point, least);
    case ConvexKind::kBox:
      return GapFromBox(core.size, point, least);
    case ConvexKind::kPolytope:
      return GapFromPolytope(*core.polytope, point, least, limit);
    default:
      return std::nullopt;
  }
}

}  // namespace

OptionalGap FindBallPatch(const PlacedShape& a, const PlacedShape& b,
                          float margin, Patch& patch) {
  const bool ball_is_b = b.shape->convex.kind == ConvexKind::kPoint;
  const PlacedShape& ball = ball_is_b ? b : a;
  const PlacedShape& other = ball_is_b ? a : b;
  const Convex& core = other.shape->convex;
  const float radius = ball.shape->convex.radius;
  const Vec3 center =
      Vec3(ball.position) + ball.rotation * ball.shape->convex.corners[0];
  const std::optional<PointGap> found =
      GapFromCore(core, (center - Vec3(other.position)) * other.rotation,
                  kLeastCoreGapShare * radius, margin + radius + core.radius);
  if (!found) return std::nullopt;
  const Vec3 outward = other.rotation * found->normal;
  const float gap = found->distance - radius - core.radius;
  // A ball's lowest point over a face is the one that touches.
  const int faces = ball_is_b ? Patch::kFaceOfA | Patch::kSupportsB
                              : Patch::kFaceOfB | Patch::kSupportsA;
  patch.Reset(ball_is_b ? outward : -outward, a.shape->convex.radius,
              b.shape->convex.radius,
              found->on_face && core.radius == 0 ? faces : 0);
  patch.face_room = found->room;
  patch.points.push_back(
      {center - outward * (ball_is_b ? radius : radius + gap), gap,
       PatchPoint::kNearestId});
  return gap;
}

// The axes are c + s u and d + t v, for unit u and v. Each of s and t is made
// the nearest to the other in turn, within its ends (Ericson, "Real-Time
// Collision Detection", 5.1.9). Capsules that lie side by side need two points.
OptionalGap FindCapsulesPatch(const PlacedShape& a, const PlacedShape& b,
                              Patch& patch) {
  const Convex& first = a.shape->convex;
  const Convex& second = b.shape->convex;
  const Vec3 u = a.rotation[1];
  const Vec3 v = b.rotation[1];
  const Vec3 common = cross(u, v);
  if (LengthSquared(common) < Square(2 * kParallelSine)) return std::nullopt;
  const Vec3 offset = b.position - a.position;
  float s = std::clamp(dot(cross(offset, v), common) / LengthSquared(common),
                       -first.size.y(), first.size.y());
  const float t =
      std::clamp(dot(u * s - offset, v), -second.size.y(), second.size.y());
  s = std::clamp(dot(offset + v * t, u), -first.size.y(), first.size.y());
  Vec3 apart = offset + v * t - u * s;
  // On a long axis, the rounding of the nearest point would tilt a short
  // offset.
  if (std::abs(s) < first.size.y()) apart = Across(apart, u);
  if (std::abs(t) < second.size.y()) apart = Across(apart, v);
  const auto found =
      GapOf(apart, kLeastCoreGapShare * (first.radius + second.radius));
  if (!found) return std::nullopt;
  // One that only tilts away from the other may have its far end near too.
  const Vec3 normal = found->normal;
  if (LengthSquared(cross(Across(u, normal), Across(v, normal))) <
      Square(kParallelSine))
    return std::nullopt;
  const float gap = found->distance - first.radius - second.radius;
  patch.Reset(normal, first.radius, second.radius, 0);
  patch.points.push_back({Vec3(b.position) + v * t - normal * second.radius,
                          gap, PatchPoint::kNearestId});
  return gap;
}

}  // namespace physd::internal

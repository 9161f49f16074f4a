#include "core/queries/rays.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/tolerances.h"
#include "core/geometry/mesh_volume.h"

namespace physd::internal {

namespace {

// A ray in a shape's own frame. Doubles keep a long one precise near the shape.
struct LocalRay {
  DVec3 At(double distance) const { return origin + direction * distance; }

  DVec3 origin;
  DVec3 direction;
};

struct LocalHit {
  double distance;
  // Of any length.
  DVec3 normal;
  uint32_t element = 0;
};

// A rotation in floats is not quite orthogonal, so its transpose is corrected
// by one step of Newton's method.
DVec3 Unrotate(const DMat3& rotation, const DVec3& vector) {
  const DVec3 estimate = vector * rotation;
  return estimate + (vector - rotation * estimate) * rotation;
}

std::optional<LocalHit> RayOnPolytope(const LocalRay& ray,
                                      const Polytope& polytope) {
  LocalHit hit = {0, -ray.direction};
  double leave = kHuge;
  for (const Polytope::Face& face : polytope.faces()) {
    const double height = dot(DVec3(face.normal), ray.origin) - face.offset;
    const double fall = -dot(DVec3(face.normal), ray.direction);
    if (height > 0 && fall <= 0) return std::nullopt;
    if (fall < 0) leave = std::min(leave, height / fall);
    if (fall > 0 && height >= hit.distance * fall)
      hit = {height / fall, face.normal};
  }
  return hit.distance <= leave ? std::optional(hit) : std::nullopt;
}

// When a ray first lies within `radius` of the origin. It steps back from the
// nearest approach, which keeps the precision of a small ball far away.
std::optional<double> EnterBall(const LocalRay& ray, double radius) {
  if (dot(ray.origin, ray.origin) <= radius * radius) return 0;
  const double closing = -dot(ray.origin, ray.direction);
  if (closing <= 0) return std::nullopt;
  const double squared_speed = dot(ray.direction, ray.direction);
  const DVec3 nearest = ray.At(closing / squared_speed);
  const double inside = radius * radius - dot(nearest, nearest);
  if (!(inside >= 0)) return std::nullopt;
  return std::max(0.0,
                  closing / squared_speed - std::sqrt(inside / squared_speed));
}

// The core lies along y. The ray enters the endless cylinder first. If that is
// beyond an end, it can only enter by the ball of that end.
std::optional<LocalHit> RayOnCapsule(const LocalRay& ray,
                                     const Convex& capsule) {
  const DVec3 across(1, 0, 1);
  std::optional<double> enter =
      EnterBall({ray.origin * across, ray.direction * across}, capsule.radius);
  if (!enter) return std::nullopt;
  const double height = ray.At(*enter).y;
  const DVec3 center(0,
                     std::clamp<double>(height, capsule.corners[1].y(),
                                        capsule.corners[0].y()),
                     0);
  if (center.y != height)
    enter = EnterBall({ray.origin - center, ray.direction}, capsule.radius);
  if (!enter) return std::nullopt;
  return LocalHit{*enter,
                  *enter > 0 ? ray.At(*enter) - center : -ray.direction};
}

// A slight overhang keeps a ray from slipping through a seam. Of the elements
// at an edge, the first is named.
std::optional<LocalHit> RayOnMesh(const LocalRay& ray, float limit,
                                  const Mesh& mesh) {
  constexpr double kOverhang = 1e-5;
  std::optional<LocalHit> best;
  const auto test = [&](uint32_t element, float /*bound*/) {
    const std::optional<Crossing> crossing =
        CrossElement(mesh, element, ray.origin, ray.direction, kOverhang);
    if (!crossing) return;
    const auto distance = static_cast<float>(crossing->distance);
    const uint32_t index = mesh.IndexOf(element);
    if (distance > limit ||
        (distance == limit && best && best->element < index))
      return;
    limit = distance;
    best = {crossing->distance,
            crossing->leaves ? -crossing->front : crossing->front, index};
  };
  const Vec3 rounding =
      kRoundingShare * max(abs(mesh.bounds().low), abs(mesh.bounds().high));
  mesh.Cast({Bounds::Around(ray.origin, rounding), ray.direction}, limit,
            [&](const NearItems& near) { near.ForEach(limit, test); });
  return best;
}

}  // namespace

std::optional<ProbeHit> CastRay(Vec3 direction, float limit,
                                const PlacedShape& shape) {
  const ShapeData& data = *shape.shape;
  const Convex& convex = data.convex;
  if (data.kind == ShapeKind::kPlane ||
      (data.kind == ShapeKind::kConvex &&
       (!convex.HasVertices() || convex.IsRoundedPolytope()))) {
    return CastProbe(Convex::Point(Vec3(0), convex.planar, kHuge), direction,
                     limit, shape);
  }
  const DMat3 rotation = shape.rotation.Precise();
  const LocalRay ray = {Unrotate(rotation, -shape.position),
                        Unrotate(rotation, direction)};
  const std::optional<LocalHit> hit =
      data.mesh       ? RayOnMesh(ray, limit, *data.mesh)
      : data.polytope ? RayOnPolytope(ray, *data.polytope)
                      : RayOnCapsule(ray, convex);
  if (!hit || static_cast<float>(hit->distance) > limit) return std::nullopt;
  return ProbeHit{static_cast<float>(hit->distance),
                  DVec3(direction) * hit->distance,
                  normalize(rotation * hit->normal), hit->element};
}

}  // namespace physd::internal

#include "core/state/manifold.h"

#include <algorithm>

namespace physd::internal {
namespace {

Vec3 ArmOfPoint(const Manifold& manifold, int point) {
  return manifold.arm_b + manifold.tangent * manifold.u[point] +
         cross(manifold.normal, manifold.tangent) * manifold.v[point];
}

// The point with the same id, or else the nearest.
int Successor(const Manifold& old, int point, const Manifold& manifold) {
  for (int i = 0; i < manifold.point_count; ++i) {
    if (manifold.ids[i] == old.ids[point]) return i;
  }
  const Vec3 arm = ArmOfPoint(old, point);
  int nearest = 0;
  float least = kHuge;
  for (int i = 0; i < manifold.point_count; ++i) {
    const float squared = LengthSquared(ArmOfPoint(manifold, i) - arm);
    nearest = squared < least ? i : nearest;
    least = std::min(least, squared);
  }
  return nearest;
}

}  // namespace

void Manifold::SetGeometry(const Patch& patch, Vec3 center_a, float spacing) {
  // Friction acts at the centre, so points that will bear no load have little
  // say in where it is.
  const float floor = std::max(0.0F, patch.LeastSeparation());
  const auto weigh = [&](const PatchPoint& point) {
    return 1 / (1 + Square(std::max(0.0F, point.separation - floor) / spacing));
  };
  Vec3 center(0);
  float gap = 0;
  float total = 0;
  for (const PatchPoint& point : patch.points) {
    const float weight = weigh(point);
    center += weight * point.position;
    gap += weight * point.separation;
    total += weight;
  }
  faces = patch.faces;
  normal = patch.normal;
  tangent = Perpendicular(normal);
  arm_b = center / total;
  arm_a = arm_b - normal * (gap / total) - center_a + patch.shift_on_a;
  rolling_radius_a = patch.rolling_radius_a;
  rolling_radius_b = patch.rolling_radius_b;
  point_count = patch.points.size();
  separation.fill(kHuge);
  const Vec3 bitangent = cross(normal, tangent);
  for (int i = 0; i < point_count; ++i) {
    const PatchPoint& point = patch.points[i];
    u[i] = dot(point.position - arm_b, tangent);
    v[i] = dot(point.position - arm_b, bitangent);
    separation[i] = point.separation;
    ids[i] = point.id;
    twist_radius +=
        weigh(point) / total * std::sqrt(Square(u[i]) + Square(v[i]));
  }
}

void Manifold::InheritFrom(const Manifold& old) {
  color = old.color;
  touching = old.touching;
  sag = old.sag;
  friction_impulse = old.friction_impulse;
  twist_impulse = old.twist_impulse;
  // Its block may solve rolling for other lanes, and must find none here.
  if (flags & kResistsRolling) rolling_impulse = old.rolling_impulse;
  for (int point = 0; point < old.point_count; ++point) {
    if (old.normal_impulse[point] == 0) continue;
    normal_impulse[Successor(old, point, *this)] += old.normal_impulse[point];
  }
}

void Manifold::ScaleImpulses(float factor) {
  for (float& impulse : normal_impulse) impulse *= factor;
  friction_impulse = friction_impulse * factor;
  twist_impulse *= factor;
  rolling_impulse = rolling_impulse * factor;
}

float Manifold::LeastSeparation() const {
  return *std::ranges::min_element(separation);
}

}  // namespace physd::internal

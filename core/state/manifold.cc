#include "core/state/manifold.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/math/vec3x4.h"

namespace physd::internal {
namespace {

// Small ids stay distinct.
uint8_t HashOf(uint32_t id) {
  return id + ((id >> 8) * kElementIdFactor >> 24);
}

// The patch's point with the same id as the manifold's, or else the nearest.
// The one in the same place goes first, since two hashes may be equal.
size_t Successor(const Manifold& old, size_t point, const Patch& patch) {
  if (point < patch.points.size() &&
      HashOf(patch.points[point].id) == old.ids[point])
    return point;
  for (size_t i = 0; i < patch.points.size(); ++i) {
    if (HashOf(patch.points[i].id) == old.ids[point]) return i;
  }
  const Vec3 arm = old.arm_b + old.tangent * old.u[point] +
                   cross(old.normal, old.tangent) * old.v[point];
  size_t nearest = 0;
  float least = kHuge;
  for (size_t i = 0; i < patch.points.size(); ++i) {
    const float squared = LengthSquared(patch.points[i].position - arm);
    nearest = squared < least ? i : nearest;
    least = std::min(least, squared);
  }
  return nearest;
}

PerPoint CarryImpulses(const Manifold& old, const Patch& patch) {
  const PerPoint& from = old.normal_impulse;
  if (patch.points.size() == 1) return {from[0] + from[1] + from[2] + from[3]};
  PerPoint impulses = {};
  for (int point = 0; point < old.point_count; ++point) {
    if (from[point] != 0) impulses[Successor(old, point, patch)] += from[point];
  }
  return impulses;
}

void Store(Float4 four, PerPoint& values) {
  std::memcpy(values.data(), &four, sizeof(four));
}

// Returns the patch's centre and the gap there. Friction acts at the centre, so
// points that will bear no load have little say in where it is.
std::pair<Vec3, float> SetPoints(const Patch& patch, float spacing,
                                 Manifold& manifold) {
  const size_t count = patch.points.size();
  const auto point = [&](size_t i) -> const PatchPoint& {
    return patch.points[std::min(i, count - 1)];
  };
  const Int4 used = Int4{0, 1, 2, 3} < static_cast<int>(count);
  const Float4 gaps = {point(0).separation, point(1).separation,
                       point(2).separation, point(3).separation};
  const Float4 excess =
      Max4(gaps - Max4(-MaxOfLanes(-gaps), Splat4(0)), Splat4(0)) / spacing;
  Float4 weights = used ? 1 / (1 + excess * excess) : Splat4(0);
  weights /= SumOfLanes(weights);
  Vec3 center(0);
  for (int i = 0; i < 4; ++i) center += point(i).position * weights[i];
  const Vec3x4 arms =
      Vec3x4::From(point(0).position - center, point(1).position - center,
                   point(2).position - center, point(3).position - center);
  const Float4 u = used ? arms.Dot(Vec3(manifold.tangent)) : Splat4(0);
  const Float4 v =
      used ? arms.Dot(cross(patch.normal, manifold.tangent)) : Splat4(0);
  Store(u, manifold.u);
  Store(v, manifold.v);
  Store(used ? gaps : Splat4(kHuge), manifold.separation);
  manifold.ids = {HashOf(point(0).id), HashOf(point(1).id), HashOf(point(2).id),
                  HashOf(point(3).id)};
  manifold.twist_radius = SumOfLanes(weights * Sqrt4(u * u + v * v));
  return {center, SumOfLanes(weights * gaps)};
}

std::pair<Vec3, float> SetOnlyPoint(const PatchPoint& point,
                                    Manifold& manifold) {
  manifold.u = manifold.v = {};
  manifold.separation = {point.separation, kHuge, kHuge, kHuge};
  manifold.ids = {HashOf(point.id)};
  manifold.twist_radius = 0;
  return {point.position, point.separation};
}

}  // namespace

void Manifold::SetGeometry(const Patch& patch, Vec3 center_a, float spacing) {
  normal_impulse = CarryImpulses(*this, patch);
  point_count = patch.points.size();
  faces = patch.faces;
  buried_for_a = buried_for_b = false;
  turn = kNoRotation;
  slip = relative_turn = {};
  total_impulse = approach_speed = last_separation = 0;
  normal = patch.normal;
  tangent = Perpendicular(patch.normal);
  rolling_radius_a = patch.rolling_radius_a;
  rolling_radius_b = patch.rolling_radius_b;
  const auto [center, gap] = point_count == 1
                                 ? SetOnlyPoint(patch.points[0], *this)
                                 : SetPoints(patch, spacing, *this);
  arm_b = center;
  arm_a = center - patch.normal * gap - center_a + patch.shift_on_a;
}

void Manifold::ForgetLoad() {
  normal_impulse = {};
  friction_impulse = rolling_impulse = {};
  twist_impulse = 0;
  sag = -1;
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

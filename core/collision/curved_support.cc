#include "core/collision/curved_support.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "core/base/tolerances.h"

namespace physd::internal {

namespace {

// The part of `offset` that takes `from` no farther than the edge of the
// feature.
Vec3 KeptWithin(const Feature& feature, Vec3 from, Vec3 offset) {
  if (feature.count == 2) {
    const Vec3 span = feature.points[1] - feature.points[0];
    const float start =
        dot(from - feature.points[0], span) / LengthSquared(span);
    const float end = start + dot(offset, span) / LengthSquared(span);
    return span * (std::clamp(end, 0.0F, 1.0F) - start);
  }
  float share = 1;
  for (int i = 0; i < feature.count; ++i) {
    const Vec3 outward =
        cross(feature.points[(i + 1) % feature.count] - feature.points[i],
              feature.normal);
    const float room = std::max(0.0F, dot(feature.points[i] - from, outward));
    if (share * dot(offset, outward) > room)
      share = room / dot(offset, outward);
  }
  return offset * share;
}

bool LiesFlat(const Feature& feature, Vec3 normal) {
  if (feature.count > 2) return -dot(feature.normal, normal) > kFlushCosine;
  const Vec3 span = feature.points[1] - feature.points[0];
  return feature.count == 2 &&
         std::abs(dot(span, normal)) < kFlushSine * length(span);
}

// A round side that is not a ball is straight along its axis.
Vec3 StraightDirection(const Convex& a, Vec3 normal) {
  if (a.kind == ConvexKind::kPoint) return Vec3(0);
  const Vec3 axis = a.kind == ConvexKind::kSegment ? a.corners[1] - a.corners[0]
                                                   : a.frame.rotation[1];
  return NormalizeOr(Across(axis, normal), Vec3(0));
}

// A sphere lies d^2 / 2R below its tangent plane at a distance d.
void AddCorners(const Convex& a, const Convex& b, const Feature& feature,
                Patch& patch) {
  const Vec3 normal = patch.normal;
  const Vec3 straight = StraightDirection(a, normal);
  const Vec3 top = a.Support(normal) + normal * a.radius;
  const float nearest = patch.LeastSeparation();
  for (int i = 0;
       i < feature.count && patch.points.size() < patch.points.capacity();
       ++i) {
    const Vec3 corner = feature.points[i] - normal * b.radius;
    const float level = dot(corner, straight);
    if (straight != Vec3(0) && (level > a.Extent(straight) - a.radius ||
                                -level > a.Extent(-straight) - a.radius))
      continue;
    const float drop =
        LengthSquared(Across(Across(corner - top, normal), straight)) /
        (2 * patch.rolling_radius_a);
    patch.points.push_back({corner,
                            std::max(nearest, dot(corner - top, normal) + drop),
                            feature.id << 8 | i});
  }
}

// Replaces each point with the corners of its spot, or with one point if that
// is 0.
void Spread(const Feature& feature, Vec3 straight, Vec3 lead, float spot,
            Patch& patch) {
  const Vec3 normal = patch.normal;
  const Vec3 first =
      straight != Vec3(0) ? cross(normal, straight)
      : feature.count == 2
          ? NormalizeOr(feature.points[1] - feature.points[0], Vec3(0))
          : Perpendicular(normal);
  const Vec3 second = cross(normal, first);
  const int corners = spot == 0                                  ? 1
                      : straight == Vec3(0) && feature.count > 2 ? 4
                                                                 : 2;
  const std::array<PatchPoint, 2> touches = {patch.points.front(),
                                             patch.points.back()};
  const size_t count = patch.points.size();
  patch.points.clear();
  for (const PatchPoint& touch : std::span(touches).first(count)) {
    for (int i = 0; i < corners; ++i) {
      const Vec3 offset =
          lead + (i < 2 ? first : second) * (i % 2 == 0 ? spot : -spot);
      patch.points.push_back(
          {touch.position + KeptWithin(feature, touch.position, offset),
           touch.separation, touch.id - i});
    }
  }
}

}  // namespace

bool FollowCurvedSupport(const Convex& a, const Convex& b,
                         const PairMotion& motion, float length_unit,
                         Patch& patch) {
  const float radius = patch.rolling_radius_a;
  const Vec3 normal = patch.normal;
  if (b.kind == ConvexKind::kPoint || patch.points.empty()) return false;
  Feature feature;
  b.FindFeature(-normal, feature);
  const Vec3 straight = StraightDirection(a, normal);
  const Vec3 rolled = radius * cross(motion.b.turn, normal) -
                      (motion.b.travel - motion.a.travel);
  const bool large = radius > kFlatSpotRadiusRatio * motion.reach;
  const float depth = std::max(kFlatSpotDepth * length_unit,
                               kFlatSpotFallShare * length(motion.b.curve));
  const float spot = large ? std::sqrt(2 * radius * depth) : 0;
  const Vec3 lead = Across(Across(rolled, normal), straight);
  if (patch.points.size() <= 2 &&
      patch.LeastSeparation() < std::max(kNearGap * length_unit, depth) &&
      LiesFlat(feature, normal) &&
      length(lead) < kMostLeadShare * motion.reach + spot) {
    Spread(feature, straight, large ? lead / 2 : 2 * lead, spot, patch);
    // From a corner of the face, a wide spot's directions may all lead outside.
    if (spot > motion.reach) AddCorners(a, b, feature, patch);
    return true;
  }
  if (large) AddCorners(a, b, feature, patch);
  return large;
}

}  // namespace physd::internal

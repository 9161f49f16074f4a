#include "core/narrow_phase/seams.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "core/narrow_phase/simplex.h"

namespace physd::internal {
namespace {

// A bit for each corner of the smallest vertex, edge or face that holds
// `point`.
uint32_t CornersAt(const Convex& element, const Vec3& point) {
  constexpr float kLeastWeight = 1e-4F;
  const auto& [a, b, c] = element.corners;
  Vec3 weights(0);
  if (element.planar) {
    weights.y = dot(point - a, b - a) / LengthSquared(b - a);
    weights.x = 1 - weights.y;
  } else {
    weights = OriginWeights(a - point, b - point, c - point);
  }
  return (weights.x > kLeastWeight ? 1 : 0) |
         (weights.y > kLeastWeight ? 2 : 0) |
         (weights.z > kLeastWeight ? 4 : 0);
}

}  // namespace

Vec3 FaceNormal(const Convex& element, const Vec3& direction) {
  const auto& [a, b, c] = element.corners;
  const Vec3 normal = NormalizeOr(
      cross(b - a, element.planar ? Vec3(0, 0, 1) : c - a), {0, 1, 0});
  return normal * SignOf(dot(normal, direction));
}

bool IsExposed(const Piece& piece, const Convex& element, const Vec3& point,
               Vec3& outward) {
  const Vec3 face = FaceNormal(element, outward);
  if (LengthSquared(face - outward) < Square(2e-3F)) {
    outward = face;
    return true;
  }
  const uint32_t corners = CornersAt(element, point);
  if (corners == 0 || corners == (element.planar ? 3 : 7)) return false;
  return piece.mesh->IsExposed(piece.element, corners,
                               outward * element.frame.rotation);
}

Ledge FindLedge(const Convex& a, const Convex& b, const Vec3& point_on_a,
                const Vec3& normal, const Vec3& travel, const Vec3& rise,
                float height) {
  Ledge ledge;
  const Vec3 local = a.frame.Undo(point_on_a);
  float best = 0;
  for (const Polytope::Face& face : a.polytope->faces()) {
    if (dot(face.normal, local) - face.offset < -2 * height) continue;
    const Vec3 outward = a.frame.rotation * face.normal;
    const Vec3 change = outward - normal;
    if (LengthSquared(change) < 1e-8F) continue;
    const float clearance =
        -b.Extent(-outward) - dot(outward, a.frame.position) - face.offset;
    if (clearance < -height) continue;
    ledge.near = true;
    if (clearance + dot(travel, outward) < -height) continue;
    // A ball at rest on an edge must keep that edge's normal.
    const bool sharp = dot(outward, normal) < 0.5F;
    const float gain = dot(sharp ? travel + rise : travel, change);
    if (gain <= best || (!sharp && dot(travel, normal) >= 0)) continue;
    best = gain;
    ledge.face = outward;
  }
  return ledge;
}

}  // namespace physd::internal

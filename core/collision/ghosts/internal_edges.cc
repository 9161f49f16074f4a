#include "core/collision/ghosts/internal_edges.h"

#include <algorithm>
#include <bit>

#include "core/base/tolerances.h"
#include "core/geometry/faces.h"

namespace physd::internal {

namespace {

// The element's face normal that points towards the centre of `other`. But a
// wide slab's centre can be behind the plane of a sloping triangle that lies
// under its rim, so a separation that is shallow and plainly on the other side
// wins.
Vec3 NormalTowards(const Convex& element, const Convex& other, Vec3 apart,
                   float distance) {
  const Vec3 normal = FaceNormal(element, other.center - element.corners[0]);
  return dot(normal, apart) < -kGentleCosine &&
                 distance > -kShallowShare * other.inner_radius
             ? -normal
             : normal;
}

// Replaces the patch by one along the face normal of a (side 1) or b (side -1).
void UseFace(const Convex& a, const Convex& b, const Separation& separation,
             float side, float margin, Patch& patch) {
  const Convex& element = side > 0 ? a : b;
  const Convex& other = side > 0 ? b : a;
  const Vec3 outward = NormalTowards(element, other, separation.normal * side,
                                     separation.distance);
  ClipAlong(a, b, outward * side, margin, patch);
  // The points of a true contact are about as deep as the overlap. Far deeper
  // ones belong to a part that reaches round a sharp edge and behind the face.
  const float floor =
      separation.distance > 0
          ? 0.5F * separation.distance
          : 4 * separation.distance - kLedgeShare * other.inner_radius;
  if (patch.LeastSeparation() < floor) patch.points.clear();
}

// A solid that sticks through the surface is drawn back to the side of its
// centre, which the guard keeps from crossing. That contact is never dropped.
void UseFaceOfA(const Convex& a, const Piece& b, const Convex& moved,
                const Separation& separation, float margin, Patch& patch) {
  const std::optional<Separation> piercing =
      b.mesh == nullptr && separation.distance < 0 ? FindPiercing(a, moved)
                                                   : std::nullopt;
  piercing ? BuildPatch(a, moved, *piercing, margin, patch)
           : UseFace(a, moved, separation, 1, margin, patch);
}

// A triangle that has sunk behind a surface would be pulled on through it.
bool FacesInward(const Piece& piece, const Convex& element, Vec3 outward) {
  const auto& [a, b, c] = element.corners;
  const Vec3 front =
      element.planar ? cross(b - a, UnitAlong(2)) : cross(b - a, c - a);
  return piece.mesh->winding() * dot(front, outward) < -0.5F * length(front);
}

// The shortest way out of a thin surface can be through it, for a shape whose
// points reach farther on one side of its centre than on the other.
bool LeadsThrough(const Separation& separation, const Convex& solid) {
  return separation.distance < 0 &&
         dot(solid.center - separation.PointOnA(), separation.normal) < 0;
}

// Drops a patch along b's face if a has no such normal there.
void RequireExposed(const Piece& a, Patch& patch) {
  if (a.mesh == nullptr || patch.points.empty()) return;
  const PatchPoint& deepest =
      *std::ranges::min_element(patch.points, {}, &PatchPoint::separation);
  Vec3 normal = patch.normal;
  if (!IsExposed(a, a.convex, deepest.position - normal * deepest.separation,
                 normal))
    patch.points.clear();
}

}  // namespace

bool IsExposed(const Piece& piece, const Convex& element, Vec3 point,
               Vec3& outward) {
  const Vec3 face = FaceNormal(element, outward);
  const auto snaps = [&] {
    if (LengthSquared(face - outward) >= Square(kFaceSnapAngle)) return false;
    outward = face;
    return true;
  };
  if (snaps()) return true;
  uint32_t corners = CornersAt(element, point);
  if (corners == 0 || corners == (element.planar ? 3 : 7)) return false;
  if (!std::has_single_bit(corners)) {
    const int first = std::countr_zero(corners);
    const int last = std::bit_width(corners) - 1;
    const Vec3 edge = normalize(element.corners[last] - element.corners[first]);
    const float lean = dot(outward, edge);
    // A slight lean along the edge is rounding. Only its end can have more.
    if (std::abs(lean) > kEdgeLean) {
      corners = 1U << (lean > 0 ? last : first);
    } else {
      outward = NormalizeOr(Across(outward, edge), face);
      if (snaps()) return true;
    }
  }
  return piece.mesh->IsExposed(piece.element, corners,
                               outward * element.frame.rotation);
}

void BuildOverPlane(const Convex& element, const Convex& moved, Vec3 side,
                    float tolerance, float margin, Patch& patch) {
  const Vec3 normal = FaceNormal(element, side);
  const Vec3 lowest = moved.Support(-normal) - normal * moved.radius;
  const float gap = dot(lowest - element.corners[0], normal);
  if (gap >= -tolerance)
    BuildPatch(element, moved, {normal, gap, lowest}, margin, patch);
}

void BuildSeamless(const Piece& a, const Piece& b, const Convex& moved,
                   Separation separation, float margin, Patch& patch) {
  const Vec3 on_b = separation.point + separation.normal * moved.radius;
  // The normal is made exact first: a thin card's own may lean enough to
  // mislead.
  if (a.mesh != nullptr &&
      (!IsExposed(a, a.convex, separation.PointOnA(), separation.normal) ||
       (b.mesh == nullptr && LeadsThrough(separation, moved)))) {
    UseFaceOfA(a.convex, b, moved, separation, margin, patch);
  } else if (Vec3 outward = -separation.normal;
             b.mesh != nullptr && !IsExposed(b, moved, on_b, outward)) {
    UseFace(a.convex, moved, separation, -1, margin, patch);
    RequireExposed(a, patch);
  } else {
    separation.normal = -outward;
    BuildPatch(a.convex, moved, separation, margin, patch);
  }
  if (a.mesh != nullptr && b.mesh != nullptr &&
      FacesInward(b, moved, -patch.normal))
    patch.points.clear();
}

}  // namespace physd::internal

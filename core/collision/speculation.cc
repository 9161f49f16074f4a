#include "core/collision/speculation.h"

#include <algorithm>

#include "core/base/tolerances.h"
#include "core/collision/ghosts/internal_edges.h"
#include "core/geometry/direct/direct_patch.h"
#include "core/geometry/direct/wide_face.h"
#include "core/geometry/faces.h"
#include "core/geometry/sat.h"

namespace physd::internal {

namespace {

// The shortest way out of a thin solid can be through it, for a shape that
// reaches farther on one side of its centre than on the other. The guard would
// not let the centre follow, so this gives the way out on the centre's side.
Separation AvoidPassingThrough(const Convex& a, const Convex& b,
                               const Separation& shortest) {
  const Convex center = Convex::Point(b.center, b.planar, b.inner_radius);
  const Separation start = FindSeparation(a, center);
  const PairMotion way_out = {
      .b = {.travel = shortest.normal * -shortest.distance}};
  if (start.distance <= 0 ||
      !Cast(a, center, way_out, start, 0, kLiftShare * b.inner_radius))
    return shortest;
  const Vec3 deepest = b.Support(-start.normal) - start.normal * b.radius;
  return {start.normal, dot(deepest, start.normal) - a.Extent(start.normal),
          deepest};
}

// The path that is cast ignores the contacts, so it may lead through a mesh
// that b is on already, and meet the next triangle from behind.
bool ComesFromBehind(const Convex& element, const Convex& start,
                     const CastHit& hit) {
  const Vec3 front = FaceNormal(element, start.center - element.corners[0]);
  return dot(hit.moved.center - element.corners[0], front) < 0 &&
         dot(hit.separation.normal, front) < kGentleCosine;
}

}  // namespace

PatchFinder::PatchFinder(const CollisionQuery& query, const PairMotion& motion)
    : query_(query),
      motion_(motion),
      travel_(motion.Travel()),
      swing_(motion.Swing()),
      near_gap_(kNearGap * query.length_unit),
      widest_path_(query.least_margin + swing_ + length(travel_)),
      widest_margin_(std::min(query.margin_limit, widest_path_)) {}

inline float PatchFinder::MarginFor(float approach) const {
  return std::min(query_.margin_limit,
                  query_.least_margin + swing_ + std::max(0.0F, approach));
}

inline float PatchFinder::MarginAlong(Vec3 normal) const {
  return MarginFor(-dot(travel_, normal));
}

inline bool PatchFinder::MayClose(Vec3 normal, float distance) const {
  const float gap = distance - kRestingGap * query_.length_unit;
  return gap > 0 && gap < swing_ - dot(travel_, normal);
}

// Over a travel s, a surface of radius r falls away from its plane by s^2 / 2r.
inline bool PatchFinder::IsFar(float travel) const {
  const float size = query_.Size();
  return travel > near_gap_ &&
         (travel > kCastShare * size ||
          Square(travel) > 2 * size * kRestingGap * query_.length_unit);
}

bool PatchFinder::IsFast() const {
  return IsFar(widest_path_ - query_.least_margin);
}

inline bool PatchFinder::TurnsFar() const {
  return LengthSquared(motion_.b.turn) + LengthSquared(motion_.a.turn) >
         Square(kSmoothTurn);
}

// Whether the pair may end up elsewhere than at its nearest points. That takes
// motion across the normal, which does no harm while a face has `room` for it.
// But sharp cores can miss by a hair, however straight they come.
inline bool PatchFinder::MayPass(Vec3 normal, float radii, float room) const {
  const float slide = length(Across(travel_, normal)) + swing_;
  return (radii > 0 ? IsFar(slide) : IsFast()) &&
         (!(slide < room) || TurnsFar());
}

// The plane at the nearest points would deflect a fast body that is passing by.
// Corners that face each other can miss by any amount, however slowly they
// close.
bool PatchFinder::NeedsCast(const Convex& a, const Convex& b,
                            const Separation& separation) const {
  if (!MayClose(separation.normal, separation.distance)) return false;
  return MayPass(separation.normal, a.radius + b.radius, 0) ||
         (a.radius + b.radius == 0 && !IsFaceNormal(a, separation.normal) &&
          !IsFaceNormal(b, -separation.normal));
}

void PatchFinder::NoteSupport(const Convex& a, const Convex& b,
                              Patch& patch) const {
  if (patch.faces == 0 || patch.points.empty()) return;
  const float lowest = -b.Extent(-patch.normal) - a.Extent(patch.normal);
  if (lowest <= patch.LeastSeparation() - near_gap_) return;
  if (patch.faces & Patch::kFaceOfA) patch.faces |= Patch::kSupportsB;
  if (patch.faces & Patch::kFaceOfB) patch.faces |= Patch::kSupportsA;
}

// Whether the triangle's plane stands for the mesh, to within the near gap, as
// far as b goes in this step.
bool PatchFinder::IsSmoothAlongPath(const Piece& a) const {
  const Flatness flatness = a.mesh->FlatnessAt(a.element);
  if (flatness.slope > kSmoothAngle) return false;
  const float travel = length(travel_);
  return travel + swing_ < flatness.radius &&
         std::max(travel, swing_) * flatness.slope < near_gap_ &&
         LengthSquared(motion_.b.turn - motion_.a.turn) < Square(kSmoothTurn);
}

// There the normal is known, and clipping alone gives the patch. Returns the
// gap along that normal, or nothing if b is too deep for that.
OptionalGap PatchFinder::FindOnSmooth(const Convex& a, const Convex& b,
                                      Patch& patch) const {
  const Vec3 normal = FaceNormal(a, b.center - a.corners[0]);
  const float gap = -b.Extent(-normal) - dot(a.corners[0], normal);
  if (gap < -kShallowShare * b.inner_radius) return std::nullopt;
  const float margin = MarginAlong(normal);
  if (gap <= margin) ClipAlong(a, b, normal, margin, patch);
  if (!patch.points.empty() && gap > patch.LeastSeparation() - near_gap_)
    patch.faces |= Patch::kSupportsB;
  return gap;
}

void PatchFinder::FindAtStart(const Piece& a, const Piece& b,
                              Separation separation, Patch& patch) const {
  if (separation.distance < -kShallowShare * b.convex.inner_radius &&
      query_.level && a.mesh == nullptr && b.mesh == nullptr)
    separation = AvoidPassingThrough(a.convex, b.convex, separation);
  BuildSeamless(a, b, b.convex, separation, MarginAlong(separation.normal),
                patch);
  NoteSupport(a.convex, b.convex, patch);
}

void PatchFinder::FindAtHit(const Piece& a, const Piece& b,
                            const Separation& start, const SeparationHint& hint,
                            Patch& patch) const {
  const auto hit = Cast(a.convex, b.convex, motion_, start, 0,
                        kCastGap * query_.length_unit, hint);
  if (!hit) return;
  const Separation& found = hit->separation;
  if (a.mesh != nullptr && b.mesh == nullptr &&
      ComesFromBehind(a.convex, b.convex, *hit))
    return;
  BuildSeamless(a, b, hit->moved, found,
                found.distance + query_.least_margin + swing_, patch);
  // One that comes down more slowly is within the margin of the next triangle.
  if (patch.points.empty() && a.mesh != nullptr &&
      swing_ - dot(travel_, FaceNormal(a.convex, found.normal)) >=
          query_.least_margin)
    BuildOverPlane(a.convex, hit->moved, found.normal, near_gap_,
                   query_.least_margin, patch);
  NoteSupport(a.convex, hit->moved, patch);
  RewindToStart(hit->time, start.distance, patch);
}

// The solver needs the patch as of the start, and follows each gap by itself:
//
//   gap(t) = gap(0) + n . (shift(t) + turn_b(t) r_b - r_b - turn_a(t) r_a +
//   r_a),
//
// where the arms r reach to the axes that the sides roll about. So the patch
// keeps the normal and the arms of the hit, which give the right impulse, and
// gap(0) is chosen so that this formula gives the hit's gap at the hit's time.
void PatchFinder::RewindToStart(float time, float start_distance,
                                Patch& patch) const {
  if (patch.points.empty()) return;
  const Motion& a = motion_.a;
  const Motion& b = motion_.b;
  const Quat turn_a = a.RotationAt(time);
  const Quat turn_b = b.RotationAt(time);
  const Vec3 normal = patch.normal = turn_a * patch.normal;
  const Vec3 shift = b.ShiftAt(time) - a.ShiftAt(time);
  const float at_hit = patch.LeastSeparation();
  for (PatchPoint& point : patch.points) {
    const Vec3 arm_b =
        point.position + Displacement(turn_a, point.position - a.pivot) - shift;
    const Vec3 core_b = arm_b + normal * patch.rolling_radius_b;
    const Vec3 core_a = arm_b + shift - a.pivot -
                        normal * (point.separation + patch.rolling_radius_a);
    const float change = dot(normal, shift + Displacement(turn_b, core_b) -
                                         Displacement(turn_a, core_a));
    point.position = arm_b;
    point.separation = std::max(point.separation - change,
                                std::min(start_distance, near_gap_));
  }
  patch.shift_on_a = shift + normal * (patch.LeastSeparation() - at_hit);
}

// `gap` is the distance along the normal of the patch, which is replaced.
void PatchFinder::CastWhole(float gap, Patch& patch) {
  has_cast_ = true;
  patch.points.clear();
  FindAtHit(query_.a.Whole(), query_.b.Whole(), {patch.normal, gap},
            {patch.normal}, patch);
}

// A plane misleads nothing that passes by, so only a core that turns far needs
// a cast.
OptionalGap PatchFinder::FindOnWideFace(const WideFace& face, Patch& patch) {
  const float gap = face.FindPatch(query_.b, MarginAlong(face.normal()), patch);
  if (gap < -kShallowShare * query_.b.shape->convex.inner_radius)
    return std::nullopt;
  if (TurnsFar() && !patch.points.empty() && MayClose(face.normal(), gap))
    CastWhole(gap, patch);
  return gap;
}

OptionalGap PatchFinder::FindDirectly(SeparationHint& hint, Patch& patch) {
  const Convex& a = query_.a.shape->convex;
  const Convex& b = query_.b.shape->convex;
  if (const auto face = WideFace::Under(query_.a, query_.b, widest_path_)) {
    const OptionalGap gap = FindOnWideFace(*face, patch);
    if (gap) hint = {face->normal()};
    return gap;
  }
  if (!HasDirectPatch(a, b)) return std::nullopt;
  const OptionalGap gap =
      FindDirectPatch(query_.a, query_.b, widest_margin_, patch);
  if (!gap) return std::nullopt;
  const float margin = MarginAlong(patch.normal);
  hint = {patch.normal};
  // See FindAtStart and NeedsCast.
  if (query_.level && *gap < -kShallowShare * b.inner_radius)
    return std::nullopt;
  if (*gap > margin) {
    patch.points.clear();
  } else if (MayClose(patch.normal, *gap) &&
             (MayPass(patch.normal, a.radius + b.radius, patch.face_room) ||
              (a.radius + b.radius == 0 && patch.faces == 0))) {
    CastWhole(*gap, patch);
  } else if (patch.points.size() > 1) {
    patch.points.EraseIf(
        [&](const PatchPoint& point) { return point.separation > margin; });
  }
  return gap;
}

// Two boxes need no GJK, unless they have to be cast or their faces miss.
float PatchFinder::Find(const Piece& a, const Piece& b, SeparationHint& hint,
                        Patch& patch) {
  patch.points.clear();
  if (a.mesh != nullptr && b.mesh == nullptr && b.convex.HasVertices() &&
      b.convex.radius == 0 && IsSmoothAlongPath(a)) {
    if (const auto gap = FindOnSmooth(a.convex, b.convex, patch)) return *gap;
  }
  if (a.convex.kind == ConvexKind::kBox && b.convex.kind == ConvexKind::kBox &&
      !a.convex.planar) {
    const auto [normal, distance] =
        FindSatAxis(a.convex, b.convex, widest_margin_);
    hint.normal = normal;
    if (distance > MarginAlong(normal)) return distance;
    if (!MayClose(normal, distance) ||
        !MayPass(normal, 0, kCastGap * query_.length_unit))
      ClipAlong(a.convex, b.convex, normal, MarginAlong(normal), patch);
    NoteSupport(a.convex, b.convex, patch);
    if (!patch.points.empty()) return distance;
  }
  const Separation separation =
      FindSeparation(a.convex, b.convex, widest_margin_, hint);
  if (separation.distance > MarginAlong(separation.normal))
    return separation.distance;
  // A triangle's own normal may stand in for that of the nearest points.
  const bool cast =
      NeedsCast(a.convex, b.convex, separation) ||
      (a.mesh != nullptr && IsFast() &&
       MayClose(FaceNormal(a.convex, separation.normal), separation.distance));
  has_cast_ |= cast;
  cast ? FindAtHit(a, b, separation, hint, patch)
       : FindAtStart(a, b, separation, patch);
  return separation.distance;
}

}  // namespace physd::internal

#include "core/geometry/pair_motion.h"

#include <algorithm>

#include "core/base/tolerances.h"

namespace physd::internal {

float PairMotion::Swing() const {
  const float spin = std::min(2.0F, length(b.turn - a.turn)) * reach;
  if (a.turn == Vec3(0)) return spin;
  return spin + 0.5F * std::min(4.0F, length(a.turn)) *
                    (length(Velocity()) + length(b.travel - a.travel));
}

Transform PairMotion::SeenFromA(float time) const {
  const Quat rotation = b.RotationAt(time);
  const Vec3 position =
      b.ShiftAt(time) - a.ShiftAt(time) - Displacement(rotation, b.pivot);
  if (a.turn == Vec3(0)) return {mat3_cast(rotation), position};
  const Quat undo = conjugate(a.RotationAt(time));
  return {mat3_cast(undo * rotation),
          position + Displacement(undo, position - a.pivot)};
}

// A function whose second derivative is at most 2 A lies no more than A t (1 -
// t) below its chord, so this bounds half of a point's acceleration. Let w be
// a's spin, s = b's spin - w, and v the velocity of b's pivot relative to a's.
// Seen from a, which turns, that pivot has the velocity u = v - w x offset, and
//
//   the acceleration 2 curve - w x (v + u).
//
// A point at r from the pivot adds s x (s x r) - (w x s) x r. In the course of
// the step the curve and s turn about w, and v and u grow.
Curvature::Curvature(const PairMotion& motion)
    : curve_(motion.b.curve - motion.a.curve) {
  const Vec3 frame = motion.a.turn;
  const Vec3 spin = motion.b.turn - frame;
  const float angle = length(spin);
  of_spin_ = spin * (0.5F * angle * motion.reach);
  const Vec3 axis = NormalizeOr(frame, Vec3(0));
  if (axis == Vec3(0)) return;
  const auto across = [&](Vec3 v) { return length(Across(v, axis)); };
  const float curve = across(curve_);
  const float straight = across(motion.b.travel - motion.a.travel) + 2 * curve;
  const float seen =
      across(motion.Velocity()) + 2 * curve + length(frame) * straight;
  of_frame_ = frame * (curve + 0.5F * (straight + seen));
  of_both_ = 0.5F * length(cross(frame, spin)) * (1 + angle) * motion.reach;
}

// A round shape looks the same when it turns about its own axis, so only the
// tilt of that axis counts. Its rim then moves by at most twice its radius.
float ReachAboutAxis(const Convex& convex, const PairMotion& motion) {
  const Vec3 axis = NormalizeOr(motion.b.turn, Vec3(0));
  if (motion.a.turn != Vec3(0) || axis == Vec3(0)) return motion.reach;
  const auto across = [&](Vec3 v) { return length(Across(v, axis)); };
  if (convex.kind <= ConvexKind::kTriangle) {
    const auto& [a, b, c] = convex.corners;
    return std::max({across(a - motion.b.pivot), across(b - motion.b.pivot),
                     across(c - motion.b.pivot)});
  }
  if (convex.HasVertices()) {
    // A slow turn is not worth a pass over the vertices.
    if (convex.polytope == nullptr ||
        LengthSquared(motion.b.turn) < Square(kRecycleAngle))
      return motion.reach;
    return std::min(motion.reach, convex.polytope->ReachAbout(
                                      convex.frame.Undo(motion.b.pivot),
                                      axis * convex.frame.rotation));
  }
  const float rim = std::max(convex.size.x(), convex.size.z());
  return std::min(motion.reach, across(convex.frame.position - motion.b.pivot) +
                                    across(convex.frame.rotation[1]) *
                                        (convex.size.y() + 2 * rim));
}

}  // namespace physd::internal

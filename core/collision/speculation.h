// Speculative contacts: the patch of two convex pieces, as far ahead as the
// step can take them. The solver lets such a gap close and no more, so the
// patch must stand for the first touch. The plane at the nearest points does
// that for a pair that is slow. Any other is cast, and
// gets the patch of its hit, or none if it misses.
#ifndef PHYSD_CORE_COLLISION_SPECULATION_H_
#define PHYSD_CORE_COLLISION_SPECULATION_H_

#include <optional>

#include "core/collision/collide.h"
#include "core/geometry/direct/wide_face.h"
#include "core/geometry/optional_gap.h"

namespace physd::internal {

class PatchFinder {
 public:
  // `motion` is the query's, with the reach of the piece of b.
  PatchFinder(const CollisionQuery& query, const PairMotion& motion);

  // Leaves `patch` empty if the pieces cannot meet. Returns a lower bound on
  // their gap along hint.normal.
  float Find(const Piece& a, const Piece& b, SeparationHint& hint,
             Patch& patch);

  // The same for two whole convex shapes, if a closed form settles it.
  OptionalGap FindDirectly(SeparationHint& hint, Patch& patch);

  // Takes the patch of a hit at `time`, as seen from a, and makes it the one
  // that the solver needs.
  void RewindToStart(float time, float start_distance, Patch& patch) const;

  // See PairMotion.
  Vec3 travel() const { return travel_; }
  float swing() const { return swing_; }
  // Whether the plane at the nearest points could mislead.
  bool IsFast() const;

  // Whether any result has depended on the velocities.
  bool has_cast() const { return has_cast_; }

 private:
  float MarginFor(float approach) const;
  float MarginAlong(Vec3 normal) const;
  bool MayClose(Vec3 normal, float distance) const;
  bool IsFar(float travel) const;
  bool TurnsFar() const;
  bool MayPass(Vec3 normal, float radii, float room) const;
  bool NeedsCast(const Convex& a, const Convex& b,
                 const Separation& separation) const;
  bool IsSmoothAlongPath(const Piece& a) const;
  OptionalGap FindOnWideFace(const WideFace& face, Patch& patch);
  void CastWhole(float gap, Patch& patch);
  OptionalGap FindOnSmooth(const Convex& a, const Convex& b,
                           Patch& patch) const;
  void FindAtStart(const Piece& a, const Piece& b, Separation separation,
                   Patch& patch) const;
  void FindAtHit(const Piece& a, const Piece& b, const Separation& start,
                 const SeparationHint& hint, Patch& patch) const;
  void NoteSupport(const Convex& a, const Convex& b, Patch& patch) const;

  const CollisionQuery& query_;
  const PairMotion& motion_;
  Vec3 travel_;
  float swing_;
  float near_gap_;
  // The least margin and all of the motion, and the same within the limit.
  float widest_path_;
  float widest_margin_;
  bool has_cast_ = false;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_COLLISION_SPECULATION_H_

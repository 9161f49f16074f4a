#ifndef PHYSD_CORE_MECHANICS_CHARACTERS_MOVE_CAST_H_
#define PHYSD_CORE_MECHANICS_CHARACTERS_MOVE_CAST_H_

#include <optional>

#include "core/geometry/capsule_triangles.h"
#include "core/geometry/pair_motion.h"
#include "core/mechanics/characters/surroundings.h"

namespace physd::internal {

// The first thing that one move meets.
//
// Only a path that would lose half the skin is stopped, and then at the whole
// skin. So a seam that is level with the ground never catches.
class MoveCast {
 public:
  MoveCast(Vec3 move, float skin)
      : motion_{.b = {.travel = move}}, skin_(skin) {}

  // `path` holds the part and its skin.
  void Against(const Obstacle& obstacle, const Convex& part,
               const SweptBounds& path);

  const std::optional<Blocking>& first() const { return first_; }

 private:
  void AgainstMesh(const Obstacle& obstacle, const Convex& part,
                   const SweptBounds& path);
  void AgainstBatch(const Obstacle& obstacle, const CapsuleBatch& batch,
                    MeshView& view, const Convex& part);
  void AgainstPiece(const Obstacle& obstacle, const Piece& piece,
                    const Convex& part);
  bool Approaches(const Separation& start) const;
  void Offer(const Obstacle& obstacle, float time, const Separation& found);

  PairMotion motion_;
  float skin_;
  float share_ = 1;
  float distance_ = kHuge;
  std::optional<Blocking> first_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_MECHANICS_CHARACTERS_MOVE_CAST_H_

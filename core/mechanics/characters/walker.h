// Collide and slide: the moves of one character among its surroundings.
#ifndef PHYSD_CORE_MECHANICS_CHARACTERS_WALKER_H_
#define PHYSD_CORE_MECHANICS_CHARACTERS_WALKER_H_

#include <optional>

#include "absl/container/inlined_vector.h"
#include "core/mechanics/characters/surroundings.h"

namespace physd::internal {

// CharacterSettings in the form that a step uses.
struct WalkSettings {
  static WalkSettings From(const CharacterSettings& settings,
                           const Tuning& tuning, Vec3 up);

  Vec3 up;
  float slope_cosine;
  float step_height;
  float snap_distance;
  float push_force;
};

struct Ground {
  uint32_t collider;
  Vec3 normal;
  Vec3 point;
};

class Walker {
 public:
  // Their normals are level.
  using Walls = absl::InlinedVector<Blocking, 4>;

  Walker(const Surroundings& surroundings, const WalkSettings& settings,
         Vec3 at = Vec3(0))
      : surroundings_(surroundings), settings_(settings), at_(at) {}

  Vec3 at() const { return at_; }
  // As of the last move down.
  const std::optional<Ground>& ground() const { return ground_; }

  // What has ended a rise, if anything.
  const std::optional<Blocking>& ceiling() const { return ceiling_; }

  // Gets out of what it overlaps, as far as the level lets it.
  void Separate();
  // Moves down on to ground that is within `distance`, if there is any.
  void Settle(float distance);
  // A level move, up slopes and, from the ground, up steps.
  Walls Walk(Vec3 move);
  // Moves by `rise` along up. Returns false if a ceiling or the ground ends
  // that.
  bool Fly(float rise);
  // Slides along whatever is in the way.
  void Drift(Vec3 move, bool level_only = false);
  // Yields to a push, over a step too, whether or not it stands on anything.
  void Yield(Vec3 move);

 private:
  bool IsGentle(Vec3 normal) const {
    return dot(normal, settings_.up) >= settings_.slope_cosine;
  }
  std::optional<Blocking> Advance(Vec3& move, bool level_only = false);
  std::optional<Vec3> FootingAt(const NearPiece& piece) const;
  std::optional<Ground> FindGround() const;
  Walls Slide(Vec3 move);

  const Surroundings& surroundings_;
  const WalkSettings& settings_;
  Vec3 at_;
  std::optional<Ground> ground_;
  std::optional<Blocking> ceiling_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_MECHANICS_CHARACTERS_WALKER_H_

// What lies near one character. Positions are relative to where its centre is.
#ifndef PHYSD_CORE_MECHANICS_CHARACTERS_SURROUNDINGS_H_
#define PHYSD_CORE_MECHANICS_CHARACTERS_SURROUNDINGS_H_

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/collision/broad_phase.h"
#include "core/geometry/separation.h"
#include "core/state/state.h"

namespace physd::internal {

// A solid convex collider of the character.
struct CharacterPart {
  Convex convex;
  Bounds bounds;
  CollisionFilter filter;
  uint32_t collider;
};

struct Obstacle {
  // How the part lies to a piece of it.
  Separation Measure(const Convex& piece, const Convex& part,
                     float limit) const;
  // A character that is partly through a one-way collider goes on through.
  bool Holds(const Separation& separation) const;
  bool Crushes(const Separation& separation) const {
    return crush_normal != Vec3(0) && separation.distance < 0;
  }

  PlacedShape shape;
  Bounds bounds;
  CollisionFilter filter;
  uint32_t collider;
  const Body* body;
  // Zero unless it is one-way.
  Vec3 held_side{0};
  // Zero unless the character is crushed and this is kinematic. Then it is the
  // only way out of an overlap: the shortest way would turn sideways or lead
  // through, and fling the character.
  Vec3 crush_normal{0};
};

// Where a move is stopped.
struct Blocking {
  // The share of the move that is free.
  float share;
  // Out of the obstacle.
  Vec3 normal;
  uint32_t collider;
};

// A piece of an obstacle that is near the character.
struct NearPiece {
  const Obstacle& obstacle;
  const Convex& convex;
  Separation separation;
};

class Surroundings {
 public:
  // Where a body counts as being, or nothing to pass through it.
  using PlaceOf = absl::FunctionRef<std::optional<Placement>(uint32_t body)>;

  // Takes the character's colliders, as they are when it stands or crouches.
  void TakeParts(const State& state, uint32_t body, bool crouching);
  // Finds what the parts can reach within `reach` of `around`.
  void Gather(const State& state, const BroadPhase& broad_phase, Vec3 around,
              float reach, PlaceOf place_of);

  const std::vector<CharacterPart>& parts() const { return parts_; }
  // In order of id.
  const std::vector<Obstacle>& obstacles() const { return obstacles_; }
  // The gap that a character keeps.
  float skin() const { return skin_; }
  // How far the parts reach along the unit `direction`.
  float Extent(Vec3 direction) const;

  // With `level_only`, dynamic bodies and characters are no obstacles.
  std::optional<Blocking> Sweep(Vec3 from, Vec3 move,
                                bool level_only = false) const {
    return SweepAgainst(obstacles_, from, move, level_only);
  }
  std::optional<Blocking> SweepAgainst(std::span<const Obstacle> obstacles,
                                       Vec3 from, Vec3 move,
                                       bool level_only = false) const;

  // The first part whose layers let it.
  const CharacterPart& PartThatMeets(const Obstacle& obstacle) const;
  // Visits what is no farther than `gap` from the parts, if they were `at`.
  void ForEachNear(Vec3 at, float gap,
                   absl::FunctionRef<void(const NearPiece&)> visit) const;

 private:
  void FindCandidates(const State& state, const BroadPhase& broad_phase,
                      const Bounds& region);
  void ThinCrowd(const State& state);
  void Add(const State& state, uint32_t collider, const Placement& placement);

  uint32_t body_ = kNone;
  float skin_ = 0;
  std::vector<CharacterPart> parts_;
  std::vector<Obstacle> obstacles_;
  std::vector<uint32_t> candidates_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_MECHANICS_CHARACTERS_SURROUNDINGS_H_

// Before a step, gives each character the velocity that takes it where it may
// go.
#ifndef PHYSD_CORE_MECHANICS_CHARACTERS_CONTROLLER_H_
#define PHYSD_CORE_MECHANICS_CHARACTERS_CONTROLLER_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "core/collision/broad_phase.h"
#include "core/collision/sweeps/sweep.h"
#include "core/mechanics/characters/own_motion.h"
#include "core/mechanics/characters/pull.h"
#include "core/mechanics/characters/walker.h"
#include "core/mechanics/characters/weight.h"
#include "core/state/state.h"

namespace physd::internal {

// What the characters leave for the rest of a step.
struct CharacterEffects {
  // On dynamic bodies, awake or not.
  std::vector<WeightConstraint> weights;
  // Of heavy bodies, which have not waited for the solver.
  std::vector<SweepImpact> impacts;
  // See IslandLinks.
  absl::btree_map<uint32_t, uint32_t> carriers;
  // Those that a planet turns upright, whose spin must end with the step.
  std::vector<uint32_t> tipped;
};

class CharacterController {
 public:
  // Whether a crouching character has room to stand.
  bool CanStand(const State& state, const BroadPhase& broad_phase,
                uint32_t body);

  // Returns whether any character moves or has changed.
  bool Run(State& state, BroadPhase& broad_phase, CharacterEffects& effects);

 private:
  struct Move {
    Vec3 up{0};
    // Its own, and that of the frame in which it has moved.
    Vec3 shift{0};
    Vec3 frame{0};
    // The body that it stands on.
    uint32_t ground = kNone;
    bool near_kinematic = false;
  };

  void GatherForWalk(const State& state, const BroadPhase& broad_phase,
                     float reach, Move& move);
  Move Walk(State& state, BroadPhase& broad_phase, uint32_t body,
            const Pull& pull, CharacterState& character,
            CharacterEffects& effects);
  Vec3 Ride(const State& state, const BroadPhase& broad_phase, uint32_t body,
            const Move& move);

  void GatherBlockers(const State& state, const BroadPhase& broad_phase,
                      const Move& move, Vec3 around, float reach);
  // Returns where moving solids push it from `at`.
  Vec3 Yield(State& state, const BroadPhase& broad_phase, uint32_t body,
             const Move& move, Vec3 at);
  void Carry(State& state, BroadPhase& broad_phase, uint32_t body,
             const Move& move);

  Surroundings surroundings_;
  Surroundings solids_;
  // In the order of State::characters.
  std::vector<CharacterState> before_;
  // Of the characters that have walked in this step.
  absl::flat_hash_map<uint32_t, Move> moves_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_MECHANICS_CHARACTERS_CONTROLLER_H_

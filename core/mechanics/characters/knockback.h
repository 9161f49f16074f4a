// How impulses and dynamic bodies move a character. The solver takes it for
// kinematic, and would stop a truck dead. So a heavy body that is about to hit
// it shares its momentum beforehand, and the two then move together.
#ifndef PHYSD_CORE_MECHANICS_CHARACTERS_KNOCKBACK_H_
#define PHYSD_CORE_MECHANICS_CHARACTERS_KNOCKBACK_H_

#include <optional>
#include <vector>

#include "core/collision/broad_phase.h"
#include "core/collision/sweeps/sweep.h"
#include "core/mechanics/characters/encounters.h"
#include "core/mechanics/characters/pull.h"

namespace physd::internal {

// The velocity of what the character stands on, at its centre. In the air it is
// its momentum.
Vec3 FrameVelocity(const State& state, uint32_t body,
                   const CharacterState& character);

// Takes it off the ground, with this momentum.
void Launch(State& state, uint32_t body, Vec3 velocity);

// The level part adds to its knockback, and an upward part throws it into the
// air.
void KnockBack(State& state, uint32_t body, Vec3 impulse);

// Wears the knockback off, and adds what fields and bodies give it. New hits
// are added to `impacts`. If they give any, it returns the part of that which
// it does not have in this step, because it is hit part of the way through.
std::optional<Vec3> TakeShoves(State& state, BroadPhase& broad_phase,
                               uint32_t body, const Pull& pull,
                               const Surroundings& surroundings,
                               std::vector<SweepImpact>& impacts);

}  // namespace physd::internal

#endif  // PHYSD_CORE_MECHANICS_CHARACTERS_KNOCKBACK_H_

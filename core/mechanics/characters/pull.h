// What gravity, fields and air do to a character, and which way is up for it.
#ifndef PHYSD_CORE_MECHANICS_CHARACTERS_PULL_H_
#define PHYSD_CORE_MECHANICS_CHARACTERS_PULL_H_

#include <cstdint>

#include "core/state/state.h"

namespace physd::internal {

struct Pull {
  // Against the world's gravity, or away from a planet that pulls harder.
  Vec3 up;
  bool on_planet = false;
  // Neither of those pulls it, so it flies by its input.
  bool weightless = false;
  // Its whole acceleration, as the part against `up` and the level rest.
  float down = 0;
  Vec3 level{0};
};

Pull PullOn(const State& state, uint32_t body);

// Tips `rotation` so that its y points up, by the shortest way.
Quat Upright(Quat rotation, Vec3 up);

}  // namespace physd::internal

#endif  // PHYSD_CORE_MECHANICS_CHARACTERS_PULL_H_

// A moon in orbit. Its pull changes within a step, so it is applied in every
// substep rather than set as a force once a step.
#include <algorithm>
#include <cmath>
#include <cstdio>

#include "physd/world.h"

int main() {
  constexpr double kPull = 400;  // G times the planet's mass.
  constexpr double kRadius = 4;

  physd::World world =
      physd::World::Create({.substeps = 8, .gravity = {}}).value();
  const physd::BodyId moon =
      world
          .AddBody({.pose = {{kRadius, 0, 0}},
                    .linear_velocity = {0, 0, std::sqrt(kPull / kRadius)},
                    .properties = {.mass = {.mass = 1}}})
          .value();

  const auto pull = [&](physd::Substep& substep) {
    const physd::Vector3 at = substep.GetState(moon).pose.position;
    const double scale =
        -kPull * substep.seconds() / std::pow(std::hypot(at.x, at.z), 3);
    substep.ApplyImpulse(moon, {at.x * scale, 0, at.z * scale}, at);
  };
  double worst = 0;
  const auto watch = [&](physd::Substep& substep) {
    const physd::Vector3 at = substep.GetState(moon).pose.position;
    worst = std::max(worst, std::abs(std::hypot(at.x, at.z) - kRadius));
  };
  world.SetHooks({.substep_started = pull, .substep_ended = watch});

  for (int tick = 0; tick < 1500; ++tick) world.Step();
  std::printf("In ten orbits the moon strayed %.3f m from its circle.\n",
              worst);
  return worst < 0.02 ? 0 : 1;
}

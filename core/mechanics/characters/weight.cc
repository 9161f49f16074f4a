#include "core/mechanics/characters/weight.h"

#include <algorithm>
#include <utility>

namespace physd::internal {

namespace {

// A person who treads on the edge of a tin can would shoot it away at tens of
// metres a second. So while a body rolls under a foot at this speed, or is
// landed on, it bears no more than this many times its own mass.
constexpr float kGivingWaySpeed = 1;
constexpr float kMostBorneMassRatio = 5;

}  // namespace

float WeightConstraint::BorneMass(float mass, const Body& ground,
                                  float length_unit) const {
  if (mass * ground.inverse_mass <= kMostBorneMassRatio) return mass;
  const float least = kMostBorneMassRatio / ground.inverse_mass;
  const float speed =
      length(ground.angular) * length(arm_) +
      std::max(0.0F, dot(ground.VelocityAt(arm_), up_) - speed_);
  return least + (mass - least) * std::max(0.0F, 1 - speed / (kGivingWaySpeed *
                                                              length_unit));
}

void WeightConstraint::Begin(const SolverContext& context) {
  const State& state = *context.state;
  const BodyProperties& properties = *state.body_details[character_].properties;
  seconds_ = context.substep_seconds;
  inverse_mass_ =
      InverseOfMass(BorneMass(properties.character->mass, state.bodies[body],
                              state.tuning.length_unit));
  fall_ = gravity_ * seconds_;
  ground_ = {context, state.bodies[body]};
  row_ = ground_.RowAt(arm_, up_);
  ground_.Load();

  const auto kept = state.components.foot_loads.find(character_);
  impulse_ =
      kept == state.components.foot_loads.end()
          ? 0
          : kept->second * seconds_ * state.settings.warm_start_coefficient;
}

void WeightConstraint::Push(float impulse) {
  speed_ += impulse * inverse_mass_;
  ground_.Push(row_, -impulse);
  ground_.Store();
}

void WeightConstraint::WarmStart() {
  speed_ -= fall_;
  ground_.Load();
  Push(impulse_);
}

void WeightConstraint::Solve() {
  ground_.Load();
  const float impulse =
      std::max(0.0F, impulse_ + (ground_.Speed(row_) - speed_) /
                                    (inverse_mass_ + row_.inverse_mass));
  Push(impulse - std::exchange(impulse_, impulse));
}

}  // namespace physd::internal

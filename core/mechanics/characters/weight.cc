#include "core/mechanics/characters/weight.h"

#include <algorithm>
#include <utility>

namespace physd::internal {

void WeightConstraint::Begin(const SolverContext& context) {
  const State& state = *context.state;
  const BodyProperties& properties = *state.body_details[character_].properties;
  seconds_ = context.substep_seconds;
  inverse_mass_ = InverseOfMass(properties.character->mass);
  fall_ = gravity_ * seconds_;
  ground_ = {context, state.bodies[body]};
  row_ = ground_.RowAt(arm_, up_);
  ground_.Load();
  speed_ += ground_.Speed(row_);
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

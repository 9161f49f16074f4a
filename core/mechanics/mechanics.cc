#include "core/mechanics/mechanics.h"

#include "core/mechanics/forces.h"
#include "core/state/waking.h"

namespace physd::internal {

bool HasMechanics(const State& state) {
  const Components& all = state.components;
  return !state.characters.empty() || !all.vehicles.empty() ||
         !all.attachments.empty() || !all.forces.empty() ||
         !all.submersions.empty() || !all.speed_limited.empty() ||
         !all.foot_loads.empty() || !all.couplings.empty() ||
         all.medium_count > 0;
}

void Mechanics::Begin(State& state) {
  state.components.changed.Clear();
  attachments_.Begin(state);
  characters_.weights.clear();
  characters_.impacts.clear();
  characters_.carriers.clear();
  characters_.tipped.clear();
  loads_.clear();
  couplings_.clear();
  speed_limits_.clear();
  scalars_.clear();
}

void Mechanics::WakeBodies(State& state, const BroadPhase& broad_phase,
                           WorkerGroup& workers) {
  WakeInMedia(state);
  vehicles_.Begin(state, broad_phase, workers);
}

// Loads come first and limits last, so that each sees what those before it have
// done.
std::span<ScalarConstraint* const> Mechanics::ListConstraints(
    State& state, const BroadPhase& broad_phase, WorkerGroup& workers) {
  attachments_.CatchUp(state);
  vehicles_.CatchUp(state, broad_phase, workers);
  ListForces(state, loads_);
  media_.Run(state, workers, loads_);
  if (!state.settings.collision_only) ListCouplings(state, couplings_);
  std::erase_if(characters_.weights, [&](const WeightConstraint& weight) {
    return !state.bodies[weight.body].awake() || state.settings.collision_only;
  });
  for (const uint32_t index : state.components.speed_limited) {
    if (state.bodies[index].dynamic() && state.bodies[index].awake())
      speed_limits_.emplace_back(index, *state.body_details[index].properties);
  }
  const auto list = [&](auto&& constraints) {
    for (ScalarConstraint& constraint : constraints)
      scalars_.push_back(&constraint);
  };
  list(loads_);
  list(characters_.weights);
  list(vehicles_.constraints());
  list(couplings_);
  list(speed_limits_);
  return scalars_;
}

void Mechanics::End(State& state, BroadPhase& broad_phase,
                    std::vector<uint32_t>& broken_joints) {
  attachments_.End(state, broad_phase, characters_.carriers);
  vehicles_.End(state);
  for (const uint32_t body : characters_.tipped)
    state.bodies[body].angular = Vec3(0);
  for (const CouplingConstraint& coupling : couplings_) {
    if (coupling.Finish(state)) broken_joints.push_back(coupling.joint());
  }
  // One whose ground sleeps keeps its load for when that wakes.
  auto& foot_loads = state.components.foot_loads;
  absl::erase_if(foot_loads, [&](const auto& entry) {
    return !characters_.carriers.contains(entry.first);
  });
  for (const WeightConstraint& weight : characters_.weights)
    foot_loads[weight.character()] = weight.lasting_force();
}

void Mechanics::StopRiders(State& state) const {
  for (const auto& [rider, carrier] : characters_.carriers) {
    if (state.bodies[carrier].awake()) continue;
    Body& body = state.bodies[rider];
    body.linear = body.angular = Vec3(0);
    ReleaseSlot(state, body);
  }
}

}  // namespace physd::internal

#include "core/dynamics/kinematic_targets.h"

#include "core/base/tolerances.h"
#include "core/math/rotation.h"
#include "core/state/poses.h"

namespace physd::internal {

void AimAt(const Placement& goal, double rate, Body& body) {
  body.linear =
      clamp((goal.center - body.center) * rate, -kLargestSpeed, kLargestSpeed);
  body.angular = ShortestTurn(goal.rotation * conjugate(body.rotation)) *
                 static_cast<float>(rate);
}

void AimAtTarget(State& state, BroadPhase& broad_phase, uint32_t body) {
  Body& record = state.bodies[body];
  const KinematicTarget& target = state.targets.at(body);
  AimAt(PlacementOf(state, record, target.pose),
        state.settings.tick_rate_hz / target.ticks_left, record);
  broad_phase.Follow(state, record, Bounds(), 0);
}

bool ArriveAtTarget(State& state, uint32_t body) {
  const auto found = state.targets.find(body);
  if (found == state.targets.end()) return false;
  if (found->second.ticks_left > 1) return true;
  Body& record = state.bodies[body];
  static_cast<Placement&>(record) =
      PlacementOf(state, record, found->second.pose);
  record.linear = record.angular = Vec3(0);
  return false;
}

void CountDownTargets(State& state) {
  for (auto target = state.targets.begin(); target != state.targets.end();) {
    target = --target->second.ticks_left == 0 ? state.targets.erase(target)
                                              : std::next(target);
  }
}

}  // namespace physd::internal

#include "core/mechanics/forces.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace physd::internal {
namespace {

bool HasTimedSlots(const ForcesState& forces) {
  return std::ranges::any_of(
      forces.slots, [](const Force& force) { return force.ticks > 0; });
}

Load LoadOfForces(const State& state, const Body& body,
                  const ForcesState& forces) {
  Load load = {ToFloat(forces.force), ToFloat(forces.torque)};
  const Placement placement = PlacementForLoads(state.tuning, body);
  for (const Force& force : forces.slots)
    AddForce(force, body, placement, load);
  return load;
}

}  // namespace

void AddForce(const Force& force, const Body& body, const Placement& placement,
              Load& load) {
  const Quat axes = force.local ? placement.rotation : kNoRotation;
  const Vec3 arm = force.point
                       ? placement.rotation *
                             Vec3(ToDouble(*force.point) - body.local_center)
                       : Vec3(0);
  load.AddForce(axes * ToFloat(force.force), arm);
  load.torque += axes * ToFloat(force.torque);
}

bool HasTimedForces(const State& state) {
  return std::ranges::any_of(state.components.forces, [](const auto& entry) {
    const ForcesState& forces = entry.second;
    return HasTimedSlots(forces) || forces.force != Vector3() ||
           forces.torque != Vector3();
  });
}

void ListForces(State& state, std::vector<LoadConstraint>& loads) {
  auto& all = state.components.forces;
  for (auto entry = all.begin(); entry != all.end();) {
    auto& [index, forces] = *entry;
    Body& body = state.bodies[index];
    if (body.dynamic() && body.awake())
      loads.emplace_back(index, LoadOfForces(state, body, forces));
    forces.force = forces.torque = {};
    if (HasTimedSlots(forces)) {
      // It must be awake when the force ends, or it might stay in the air.
      body.still_seconds = 0;
      std::erase_if(forces.slots,
                    [](const Force& force) { return force.ticks == 1; });
      for (Force& force : forces.slots)
        force.ticks = std::max(0, force.ticks - 1);
      state.components.changed.forces.push_back(body.id);
    }
    entry = forces.slots.empty() ? all.erase(entry) : std::next(entry);
  }
}

}  // namespace physd::internal

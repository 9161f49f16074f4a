#include "core/mechanics/vehicles/vehicles.h"

#include <algorithm>
#include <utility>

#include "core/state/waking.h"

namespace physd::internal {
namespace {

// A wheel has no contact that would wake it, so a sleeper looks for itself.
bool IsNearMovingKinematic(const State& state, const BroadPhase& broad_phase,
                           const Body& body, const VehicleSettings& settings) {
  float reach = 0;
  for (const WheelSettings& wheel : settings.wheels) {
    reach = std::max<float>(
        reach, length(ToDouble(wheel.position) - body.local_center) +
                   wheel.radius.value_or(state.tuning.length_unit));
  }
  bool found = false;
  broad_phase.tree(BodyType::kKinematic)
      .ForEachOverlap(Bounds::Around(body.center - broad_phase.origin(),
                                     Vec3(reach + state.tuning.least_margin)),
                      [&](uint32_t index) {
                        found |=
                            state.bodies[state.colliders[index].body].awake();
                      });
  return found;
}

bool HasOtherGround(const State& state, const Vehicle& vehicle,
                    const std::vector<WheelCast>& casts) {
  for (size_t i = 0; i < casts.size(); ++i) {
    const float compression =
        std::clamp(casts[i].compression, 0.0F, vehicle.model->wheels[i].travel);
    if (std::abs(compression - vehicle.state.wheels[i].compression) >
        state.tuning.contact_tolerance)
      return true;
    if (casts[i].collider == kNone || casts[i].compression < 0) continue;
    const Collider& ground = state.colliders[casts[i].collider];
    const ColliderDefinition& definition =
        *state.collider_definitions[casts[i].collider];
    const WheelForces& forces = vehicle.forces[i];
    // The ground may also have become too slippery for what the tyre holds.
    if (state.bodies[ground.body].awake() ||
        ground.id != vehicle.state.wheels[i].ground_collider ||
        casts[i].material != vehicle.state.wheels[i].ground_material ||
        definition.surface_velocity != Vector3() ||
        length(Vec3(forces.forward, forces.side, 0)) >
            Material::Of(definition, casts[i].material).friction *
                (forces.spring + forces.stop))
      return true;
  }
  return false;
}

// Whether its wheels may turn although the body lies still.
bool IsBusy(const Body& body, const Vehicle& vehicle) {
  const VehicleState& state = vehicle.state;
  if (state.input.throttle != 0 || vehicle.shift_seconds_left > 0) return true;
  for (size_t i = 0; i < state.wheels.size(); ++i) {
    if (std::abs(state.wheels[i].spin) * vehicle.model->wheels[i].radius >
        body.sleep_speed)
      return true;
  }
  return false;
}

}  // namespace

void FitWheels(const State& state, uint32_t body, Vehicle& vehicle) {
  const size_t known = vehicle.state.wheels.size();
  const size_t count =
      state.body_details[body].properties->vehicle->wheels.size();
  vehicle.state.wheels.resize(count);
  vehicle.forces.resize(count);
  if (known < count) RollWheels(state, body, known, vehicle);
}

void RollWheels(const State& state, uint32_t body, size_t first,
                Vehicle& vehicle) {
  const Body& record = state.bodies[body];
  const VehicleSettings settings = EffectiveSettings(
      *state.body_details[body].properties->vehicle, state.settings);
  const double speed = dot(DVec3(conjugate(record.rotation) * record.linear),
                           normalize(ToDouble(*settings.forward)));
  for (size_t i = first; i < settings.wheels.size(); ++i)
    vehicle.state.wheels[i].spin =
        FiniteOrZero(speed / *settings.wheels[i].radius, kLargestSpeed);
}

void Vehicles::WakeDisturbed(State& state, const BroadPhase& broad_phase) {
  const bool edited = std::exchange(state.components.ground_edited, false);
  if (state.components.vehicles.empty() ||
      (!edited && broad_phase.tree(BodyType::kKinematic).empty()))
    return;
  VehicleConstraint probe;
  for (const auto& [index, vehicle] : state.components.vehicles) {
    const Body& body = state.bodies[index];
    if (!body.dynamic() || body.awake() ||
        !(edited || IsNearMovingKinematic(
                        state, broad_phase, body,
                        *state.body_details[index].properties->vehicle)))
      continue;
    probe.Cast(state, broad_phase, index);
    if (HasOtherGround(state, vehicle, probe.casts())) Wake(state, index);
  }
}

void Vehicles::CatchUp(State& state, const BroadPhase& broad_phase,
                       WorkerGroup& workers) {
  const size_t first = count_;
  std::erase_if(waiting_, [&](uint32_t index) {
    if (!state.bodies[index].awake()) return false;
    if (count_ == constraints_.size()) constraints_.emplace_back();
    constraints_[count_++].body = index;
    return true;
  });
  workers.ForEach(
      count_ - first, 8, [&](size_t begin, size_t end, int /*worker*/) {
        for (size_t i = first + begin; i < first + end; ++i)
          constraints_[i].Cast(state, broad_phase, constraints_[i].body);
      });
}

// What one wakes may be another vehicle.
void Vehicles::Begin(State& state, const BroadPhase& broad_phase,
                     WorkerGroup& workers) {
  count_ = 0;
  waiting_.clear();
  WakeDisturbed(state, broad_phase);
  for (const auto& [index, vehicle] : state.components.vehicles) {
    if (state.bodies[index].dynamic() && !state.settings.collision_only)
      waiting_.push_back(index);
  }
  CatchUp(state, broad_phase, workers);
  for (size_t done = 0; done < count_;) {
    for (; done < count_; ++done) {
      for (const uint32_t ground : constraints_[done].partners) {
        if (state.bodies[ground].dynamic() && !state.bodies[ground].awake())
          Wake(state, ground);
      }
    }
    CatchUp(state, broad_phase, workers);
  }
}

void Vehicles::End(State& state) {
  for (const VehicleConstraint& constraint : constraints()) {
    Body& body = state.bodies[constraint.body];
    state.components.changed.vehicles.push_back(body.id);
    const bool conveyed =
        std::ranges::any_of(constraint.casts(), [&](const WheelCast& cast) {
          return cast.collider != kNone &&
                 state.collider_definitions[cast.collider]->surface_velocity !=
                     Vector3();
        });
    if (conveyed || IsBusy(body, state.components.vehicles.at(constraint.body)))
      body.still_seconds = 0;
  }
}

}  // namespace physd::internal

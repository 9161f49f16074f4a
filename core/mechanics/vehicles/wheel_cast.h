// Finds the ground under a vehicle's wheels.
#ifndef PHYSD_CORE_MECHANICS_VEHICLES_WHEEL_CAST_H_
#define PHYSD_CORE_MECHANICS_VEHICLES_WHEEL_CAST_H_

#include <optional>
#include <span>
#include <vector>

#include "core/collision/broad_phase.h"
#include "core/mechanics/vehicles/model.h"

namespace physd::internal {

// A wheel at the start of a step. Vectors are in world axes.
struct WheelCast {
  float steer_angle = 0;
  // Its axle, which points to the right.
  Vec3 right{0};

  // kNone if there is no ground within reach.
  uint32_t collider = kNone;
  std::optional<uint8_t> material;
  // From the vehicle's centre of mass.
  Vec3 arm{0};
  Vec3 normal{0};
  // How far the ground lifts it from hanging free. It is negative above the
  // ground, and more than the travel past the stop.
  float compression = 0;
};

// Turns the wheels by `steer`, and casts each as far as it may drop in the
// step.
void CastWheels(const State& state, const BroadPhase& broad_phase,
                uint32_t body, const VehicleModel& model, float steer,
                std::vector<WheelCast>& wheels);

}  // namespace physd::internal

#endif  // PHYSD_CORE_MECHANICS_VEHICLES_WHEEL_CAST_H_

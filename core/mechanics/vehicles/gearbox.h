// Turns a driver's input into what the drivetrain does in one step.
#ifndef PHYSD_CORE_MECHANICS_VEHICLES_GEARBOX_H_
#define PHYSD_CORE_MECHANICS_VEHICLES_GEARBOX_H_

#include "core/mechanics/vehicles/model.h"

namespace physd::internal {

struct DriveCommand {
  // The gearbox's, with the final drive. Negative in reverse.
  float ratio = 0;
  // At the gearbox's output: the most that the engine gives, and what it takes
  // when it is not driving. Neither is negative.
  float torque = 0;
  float drag_torque = 0;
  // Shares of each brake's force.
  float brake = 0;
  float handbrake = 0;
};

// Chooses the gear, and sets the state's. `road_speed` is forwards over the
// ground, and `output_spin` that of the gearbox's output.
DriveCommand CommandDrive(const Tuning& tuning, float road_speed,
                          float output_spin, Vehicle& vehicle);

}  // namespace physd::internal

#endif  // PHYSD_CORE_MECHANICS_VEHICLES_GEARBOX_H_

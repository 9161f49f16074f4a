#include "core/mechanics/vehicles/gearbox.h"

#include <algorithm>
#include <iterator>

namespace physd::internal {
namespace {

// Below this speed in metres, a throttle against the motion drives and does not
// brake.
constexpr float kReversingSpeed = 1;
// With the throttle closed at full speed, the engine takes this share of its
// torque.
constexpr float kEngineDragShare = 0.1F;

// It goes by the road's speed, so that spinning wheels shift nothing. It shifts
// down only into a gear that it would not leave again at once.
int ChooseGear(const VehicleModel& model, float throttle, float road_speed,
               int gear) {
  if (throttle < 0 || (throttle == 0 && gear <= 0))
    return throttle < 0 ? -1 : gear;
  const GearboxSettings& gearbox = model.settings.gearbox;
  float output = 0;
  for (const ShaftModel& shaft : model.shafts)
    output += shaft.gearing * road_speed / model.max_spin;
  gear = std::max(gear, 1);
  while (gear < std::ssize(gearbox.ratios) &&
         output * model.RatioOf(gear) > gearbox.shift_up)
    ++gear;
  while (gear > 1 && output * model.RatioOf(gear) < gearbox.shift_down &&
         output * model.RatioOf(gear - 1) < 0.9 * gearbox.shift_up)
    --gear;
  return gear;
}

}  // namespace

DriveCommand CommandDrive(const Tuning& tuning, float road_speed,
                          float output_spin, Vehicle& vehicle) {
  const VehicleModel& model = *vehicle.model;
  const VehicleInput& input = vehicle.state.input;
  const int last = static_cast<int>(model.settings.gearbox.ratios.size());
  DriveCommand command = {.brake = static_cast<float>(input.brake),
                          .handbrake = static_cast<float>(input.handbrake)};
  float throttle = input.throttle;
  if (!input.gear &&
      road_speed * SignOf(throttle) < -kReversingSpeed * tuning.length_unit)
    command.brake =
        std::max(command.brake, std::abs(std::exchange(throttle, 0.0F)));
  const int before = std::min(vehicle.state.gear, last);
  const int gear = vehicle.state.gear =
      input.gear ? std::min(*input.gear, last)
                 : ChooseGear(model, throttle, road_speed, before);
  vehicle.shift_seconds_left =
      gear != before && gear > 0 && before > 0
          ? static_cast<float>(model.settings.gearbox.shift_seconds)
          : std::max(0.0F, vehicle.shift_seconds_left - tuning.step_seconds);
  command.ratio = model.RatioOf(gear);
  if (vehicle.shift_seconds_left > 0) return command;
  const float speed_share =
      std::abs(output_spin * command.ratio) / model.max_spin;
  const float most = model.max_torque * std::abs(command.ratio);
  command.torque = most * std::abs(throttle) *
                   model.torque_curve.At(
                       std::max(speed_share, model.min_spin / model.max_spin));
  if (throttle == 0)
    command.drag_torque = most * kEngineDragShare * speed_share;
  return command;
}

}  // namespace physd::internal

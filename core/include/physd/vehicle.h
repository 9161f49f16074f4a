// A vehicle is a dynamic body on wheels that are cast at the ground in each
// step. They meet what the body's first solid collider meets. What is absent
// follows from the body's mass and the wheels' radius, as vehicle.proto says
// field by field.
#ifndef PHYSD_VEHICLE_H_
#define PHYSD_VEHICLE_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "physd/ids.h"
#include "physd/settings.h"
#include "physd/vector.h"

namespace physd {

struct CurvePoint {
  double x = 0;
  double y = 0;

  bool operator==(const CurvePoint&) const = default;
};

// Up to 32 points in order of x, which is above 0. Straight lines join them,
// and it is level past its ends. An empty one stands for the default.
using Curve = std::vector<CurvePoint>;

struct WheelSettings {
  // Of its centre in the body's frame, when it hangs free.
  Vector3 position;
  // Default 0.3 m.
  std::optional<double> radius;
  std::optional<double> width;

  // How far it can rise before it meets a hard stop. Default the radius.
  std::optional<double> travel;
  // Of its share of the body's mass on its spring.
  std::optional<double> frequency_hz;
  double damping_ratio = 0.5;
  // The stiffness of the bar to the wheel across from it, over its spring's.
  double anti_roll = 0.5;

  // By default the wheels ahead of the middle do.
  std::optional<bool> steers;
  // Its part of the engine's torque, relative to the other wheels'.
  double drive_share = 1;
  std::optional<double> brake_torque;
  std::optional<double> handbrake_torque;
  std::optional<double> inertia;

  // The force against rolling, over its load.
  double rolling_resistance = 0.015;
  // Its coefficient of friction over the ground's, by slip ratio and by slip
  // angle. Both curves start at (0, 0).
  Curve forward_grip;
  Curve side_grip;

  bool operator==(const WheelSettings&) const = default;
};

struct EngineSettings {
  std::optional<double> max_torque;
  // Below this the clutch slips.
  double min_rpm = 1000;
  double max_rpm = 6000;
  // The share of `max_torque`, by the share of `max_rpm`.
  Curve torque_curve;

  bool operator==(const EngineSettings&) const = default;
};

struct GearboxSettings {
  // Up to 32 forward gears. Empty means five usual ones.
  std::vector<double> ratios;
  double reverse_ratio = 2.9;
  double final_drive = 3.42;
  // Shares of the engine's `max_rpm`.
  double shift_up = 0.9;
  double shift_down = 0.5;
  // How long a shift cuts the drive.
  double shift_seconds = 0.2;

  bool operator==(const GearboxSettings&) const = default;
};

// Joins the wheels of each side, which then steer by their difference in speed.
struct Tracks {
  // At full steer, if they did not slip.
  double turn_rate = 1.5;

  bool operator==(const Tracks&) const = default;
};

struct VehicleSettings {
  // 1 to 256.
  std::vector<WheelSettings> wheels;
  // In the body's frame. Default z, or x in a planar world.
  std::optional<Vector3> forward;
  Vector3 up = {0, 1, 0};
  // At full lock, of a wheel that would lie on the centre line.
  double max_steer_angle = 0.6;

  EngineSettings engine;
  GearboxSettings gearbox;
  // Under power, no driven wheel turns more than this many times as fast as the
  // others. 1 locks the differentials, and 1,000 leaves them open.
  double limited_slip_ratio = 1.4;
  bool disable_traction_control = false;
  bool disable_anti_lock_brakes = false;

  // Casts a cylinder or a disc for each wheel, and not a ray.
  bool cast_wheel_shapes = false;
  std::optional<Tracks> tracks;

  bool operator==(const VehicleSettings&) const = default;
};

// Returns `vehicle` with the defaults filled in that do not follow from its
// mass.
VehicleSettings EffectiveSettings(VehicleSettings vehicle,
                                  const WorldSettings& world);

// It holds until the next input.
struct VehicleInput {
  // -1 to 1. With the automatic gearbox, one against the motion brakes first.
  double throttle = 0;
  // From -1, full left, to 1, full right.
  double steer = 0;
  // Both 0 to 1.
  double brake = 0;
  double handbrake = 0;
  // -1 is reverse, and 0 neutral. Absent lets the gearbox choose.
  std::optional<int> gear;
  // The steps that it has left, after which the vehicle brakes. Zero is for
  // ever.
  uint32_t ticks = 0;

  // Whether the two differ in `ticks` at most.
  bool DrivesAs(VehicleInput other) const {
    other.ticks = ticks;
    return other == *this;
  }

  bool operator==(const VehicleInput&) const = default;
};

struct WheelState {
  // How much of its travel is in use.
  float compression = 0;
  // Positive to the right.
  float steer_angle = 0;
  // How far it has rolled forwards, from -pi to pi, and how fast.
  float angle = 0;
  float spin = 0;
  // How much faster its tread moves than the ground, over the ground's speed or
  // 2 m/s, whichever is more.
  float slip_ratio = 0;
  // Positive when it slides to the right.
  float slip_angle = 0;
  // The force with which it presses on the ground.
  float load = 0;
  // Zero in the air.
  BodyId ground_body{};
  ColliderId ground_collider{};
  std::optional<uint8_t> ground_material;

  bool operator==(const WheelState&) const = default;
};

struct VehicleState {
  VehicleInput input;
  int gear = 0;
  float engine_rpm = 0;
  // In the order of the settings. Those that are left out are at rest.
  std::vector<WheelState> wheels;

  bool operator==(const VehicleState&) const = default;
};

}  // namespace physd

#endif  // PHYSD_VEHICLE_H_

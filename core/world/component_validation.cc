#include "core/world/component_validation.h"

#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/base/field_checks.h"
#include "core/base/tolerances.h"
#include "core/geometry/shape_data.h"
#include "core/math/linear.h"
#include "physd/validation.h"

namespace physd {
namespace internal {
namespace {

constexpr double kLargestFactor = 1e6;
constexpr double kLargestDensity = 1e18;
constexpr double kLeastLength = 1e-6;
constexpr size_t kMostWheels = 256;
constexpr size_t kMostGears = 32;

// The list must have at most `most` entries, each of which passes `check`.
template <typename List, typename Check>
void CheckEach(std::string_view field, const List& list, size_t most,
               Check check, FieldChecks& checks) {
  if (list.size() > most)
    checks.Require(field, false,
                   absl::StrCat("must have at most ", most,
                                " entries, but has ", list.size()));
  for (size_t i = 0; i < list.size() && checks.status().ok(); ++i)
    checks.Nested(field, i, check(list[i]));
}

void CheckCurve(std::string_view field, const Curve& curve, double largest_x,
                FieldChecks& checks) {
  constexpr size_t kMostPoints = 32;
  double last = 0;
  CheckEach(
      field, curve, kMostPoints,
      [&](const CurvePoint& point) {
        return FieldChecks()
            .Range("x", point.x, 1e-6, largest_x)
            .Require("x", point.x > 1.0001 * std::exchange(last, point.x),
                     "must be above that of the point before")
            .Range("y", point.y, 0, kLargestFactor)
            .status();
      },
      checks);
}

absl::Status CheckWheel(const WheelSettings& wheel) {
  FieldChecks checks;
  checks.Range("position", wheel.position, -kLargestSpeed, kLargestSpeed)
      .Range("radius", wheel.radius, kLeastLength, kLargestFactor)
      .Range("width", wheel.width, kLeastLength, kLargestFactor)
      .Range("travel", wheel.travel, 0, kLargestFactor)
      .Range("frequency_hz", wheel.frequency_hz, 1e-3, 1e3)
      .Range("damping_ratio", wheel.damping_ratio, 0, 1e3)
      .Range("anti_roll", wheel.anti_roll, 0, 1e3)
      .Range("drive_share", wheel.drive_share, 0, kLargestFactor)
      .Range("brake_torque", wheel.brake_torque, 0, kLargestForce)
      .Range("handbrake_torque", wheel.handbrake_torque, 0, kLargestForce)
      .Range("inertia", wheel.inertia, 1e-15, kLargestDensity)
      .Range("rolling_resistance", wheel.rolling_resistance, 0,
             kLargestFriction);
  CheckCurve("forward_grip", wheel.forward_grip, kLargestFactor, checks);
  CheckCurve("side_grip", wheel.side_grip, 1.5, checks);
  return checks.status();
}

absl::Status CheckEngine(const EngineSettings& engine) {
  FieldChecks checks;
  checks.Range("max_torque", engine.max_torque, 0, kLargestForce)
      .Range("max_rpm", engine.max_rpm, 1e-3, kLargestFactor)
      .Range("min_rpm", engine.min_rpm, 0, engine.max_rpm);
  CheckCurve("torque_curve", engine.torque_curve, kLargestFactor, checks);
  return checks.status();
}

absl::Status CheckGearbox(const GearboxSettings& gearbox) {
  FieldChecks checks;
  checks.Range("reverse_ratio", gearbox.reverse_ratio, 1e-3, 1e3)
      .Range("final_drive", gearbox.final_drive, 1e-3, 1e3)
      .Range("shift_up", gearbox.shift_up, 0, 1)
      .Range("shift_down", gearbox.shift_down, 0, gearbox.shift_up)
      .Range("shift_seconds", gearbox.shift_seconds, 0, 60)
      .Require("ratios", gearbox.ratios.size() <= kMostGears,
               "must have at most 32 entries");
  for (size_t i = 0; i < gearbox.ratios.size() && checks.status().ok(); ++i)
    checks.Range(absl::StrCat("ratios[", i, "]"), gearbox.ratios[i], 1e-3, 1e3);
  return checks.status();
}

absl::Status CheckVehicle(const VehicleSettings& vehicle) {
  const DVec3 up = ToDouble(vehicle.up);
  // Where `forward` is absent it is x or z, as the world is planar or not.
  const auto is_across = [&](const DVec3& forward) {
    return length(cross(forward, up)) > 1e-3 * length(forward) * length(up);
  };
  FieldChecks checks;
  checks.Require("wheels", !vehicle.wheels.empty(), "needs at least one")
      .Range("forward", vehicle.forward, -kLargestCoordinate,
             kLargestCoordinate)
      .Range("up", vehicle.up, -kLargestCoordinate, kLargestCoordinate)
      .Require("up", length(up) > 0, "must not be zero")
      .Require("forward",
               vehicle.forward ? is_across(ToDouble(*vehicle.forward))
                               : is_across({1, 0, 0}) && is_across({0, 0, 1}),
               "must be given, and lie across `up`")
      .Range("max_steer_angle", vehicle.max_steer_angle, 0, 1.5)
      .Nested("engine", CheckEngine(vehicle.engine))
      .Nested("gearbox", CheckGearbox(vehicle.gearbox))
      .Range("limited_slip_ratio", vehicle.limited_slip_ratio, 1, 1e3)
      .Range("tracks.turn_rate", vehicle.tracks.value_or(Tracks()).turn_rate, 0,
             1e3);
  CheckEach("wheels", vehicle.wheels, kMostWheels, CheckWheel, checks);
  return checks.status();
}

absl::Status CheckWater(const Water& water) {
  return FieldChecks()
      .Range("density", water.density, 0, kLargestDensity)
      .Range("current", water.current, -kLargestSpeed, kLargestSpeed)
      .Range("drag_coefficient", water.drag_coefficient, 0, kLargestFactor)
      .Range("linear_damping", water.linear_damping, 0, kLargestFactor)
      .Range("angular_damping", water.angular_damping, 0, kLargestFactor)
      .status();
}

absl::Status CheckField(const Field& field) {
  const Air air = field.air.value_or(Air());
  return FieldChecks()
      .Range("acceleration", field.acceleration, -kLargestCoordinate,
             kLargestCoordinate)
      .Range("radial_acceleration", field.radial_acceleration,
             -kLargestCoordinate, kLargestCoordinate)
      .Range("planet_radius", field.planet_radius, kLeastLength,
             kLargestCoordinate)
      .Range("air.density", air.density, 0, kLargestDensity)
      .Range("air.drag_coefficient", air.drag_coefficient, 0, kLargestFactor)
      .Range("air.wind", air.wind, -kLargestSpeed, kLargestSpeed)
      .status();
}

absl::Status CheckSurfaceMaterial(const SurfaceMaterial& material) {
  return FieldChecks()
      .Require("name", material.name.size() <= 256, "must be at most 256 bytes")
      .Range("friction", material.friction, 0, kLargestFriction)
      .Range("static_friction", material.static_friction, 0, kLargestFriction)
      .Range("restitution", material.restitution, 0, 1)
      .status();
}

absl::Status CheckWheelState(const WheelState& wheel) {
  return FieldChecks()
      .Range("compression", wheel.compression, 0, kHuge)
      .Range("steer_angle", wheel.steer_angle, -4, 4)
      .Range("angle", wheel.angle, -4, 4)
      .Range("spin", wheel.spin, -kLargestSpeed, kLargestSpeed)
      .Range("slip_ratio", wheel.slip_ratio, -kHuge, kHuge)
      .Range("slip_angle", wheel.slip_angle, -4, 4)
      .Range("load", wheel.load, 0, kHuge)
      .status();
}

}  // namespace

absl::Status ValidateComponents(const BodyProperties& properties) {
  constexpr size_t kMostIgnoredBodies = 1024;
  FieldChecks checks;
  checks
      .Require("ignored_bodies",
               properties.ignored_bodies.size() <= kMostIgnoredBodies,
               "must have at most 1024 entries")
      .Range("max_linear_speed", properties.max_linear_speed, 0, kLargestSpeed)
      .Range("max_angular_speed", properties.max_angular_speed, 0,
             kLargestSpeed);
  if (properties.vehicle)
    checks.Nested("vehicle", CheckVehicle(*properties.vehicle));
  if (properties.attachment) {
    checks
        .Require("attachment.parent", properties.attachment->parent != BodyId{},
                 "is required")
        .Require("type", properties.type == BodyType::kKinematic,
                 "must be kinematic for an attached body");
  }
  return checks.status();
}

absl::Status ValidateComponents(const ColliderDefinition& collider) {
  FieldChecks checks;
  checks.Require("sensor",
                 collider.sensor || !(collider.water || collider.field),
                 "must be set for water or a field");
  if (collider.water) {
    checks
        .Require("water", !collider.shape || !collider.shape.data().mesh,
                 "needs a convex shape or a plane")
        .Nested("water", CheckWater(*collider.water));
  }
  if (collider.field) checks.Nested("field", CheckField(*collider.field));
  CheckEach("materials", collider.materials, kHole, CheckSurfaceMaterial,
            checks);
  return checks.status();
}

}  // namespace internal

using internal::FieldChecks;
using internal::kLargestCoordinate;
using internal::kLargestForce;

absl::Status Validate(const VehicleInput& input) {
  return FieldChecks()
      .Range("throttle", input.throttle, -1, 1)
      .Range("steer", input.steer, -1, 1)
      .Range("brake", input.brake, 0, 1)
      .Range("handbrake", input.handbrake, 0, 1)
      .Range("gear", input.gear.value_or(0), -1, internal::kMostGears)
      .status();
}

absl::Status Validate(const VehicleState& state) {
  FieldChecks checks;
  checks.Nested("input", Validate(state.input))
      .Range("gear", state.gear, -1, internal::kMostGears)
      .Range("engine_rpm", state.engine_rpm, 0, internal::kHuge);
  internal::CheckEach("wheels", state.wheels, internal::kMostWheels,
                      internal::CheckWheelState, checks);
  return checks.status();
}

absl::Status Validate(const AttachmentState& state, bool planar) {
  return FieldChecks()
      .Nested("offset", Validate(state.offset.value_or(Pose()), planar))
      .Nested("target", Validate(state.target, planar))
      .Range("ticks", state.ticks, 0, INT32_MAX)
      .status();
}

absl::Status Validate(const Force& force) {
  return FieldChecks()
      .Range("force", force.force, -kLargestForce, kLargestForce)
      .Range("torque", force.torque, -kLargestForce, kLargestForce)
      .Range("point", force.point, -kLargestCoordinate, kLargestCoordinate)
      .Range("ticks", force.ticks, 0, INT32_MAX)
      .Range("slot", force.slot, 0, Force::kSlots - 1)
      .status();
}

absl::Status Validate(const ForcesState& state) {
  FieldChecks checks;
  checks.Range("force", state.force, -kLargestForce, kLargestForce)
      .Range("torque", state.torque, -kLargestForce, kLargestForce);
  uint32_t used = 0;
  internal::CheckEach(
      "slots", state.slots, Force::kSlots,
      [&](const Force& force) {
        const uint32_t bit = 1U << force.slot % Force::kSlots;
        absl::Status status = Validate(force);
        status.Update(FieldChecks()
                          .Require("slot",
                                   (std::exchange(used, used | bit) & bit) == 0,
                                   "is listed twice")
                          .status());
        return status;
      },
      checks);
  return checks.status();
}

absl::Status Validate(const Blast& blast) {
  return FieldChecks()
      .Range("center", blast.center, -kLargestCoordinate, kLargestCoordinate)
      .Range("radius", blast.radius, 0, kLargestCoordinate)
      .Range("falloff", blast.falloff, 0, kLargestCoordinate)
      .Range("impulse_per_area", blast.impulse_per_area, -kLargestForce,
             kLargestForce)
      .status();
}

}  // namespace physd

// Vehicles, as a component of bodies.
#include <variant>

#include "physd/validation.h"
#include "server/codec/fields.h"
#include "server/sim/commands/packed.h"
#include "server/sim/components/component.h"

namespace physd::server {

template <>
void Take(const v1::CurvePoint& from, CurvePoint& to) {
  to = {from.x(), from.y()};
}

template <>
void Take(const v1::Wheel& from, WheelSettings& to) {
  PHYSD_TAKE(position);
  PHYSD_TAKE(radius);
  PHYSD_TAKE(width);
  PHYSD_TAKE(travel);
  PHYSD_TAKE(frequency_hz);
  PHYSD_TAKE(damping_ratio);
  PHYSD_TAKE(anti_roll);
  PHYSD_TAKE(steers);
  PHYSD_TAKE(drive_share);
  PHYSD_TAKE(brake_torque);
  PHYSD_TAKE(handbrake_torque);
  PHYSD_TAKE(inertia);
  PHYSD_TAKE(rolling_resistance);
  PHYSD_TAKE_LIST(forward_grip);
  PHYSD_TAKE_LIST(side_grip);
}

template <>
void Take(const v1::Engine& from, EngineSettings& to) {
  PHYSD_TAKE(max_torque);
  PHYSD_TAKE(min_rpm);
  PHYSD_TAKE(max_rpm);
  PHYSD_TAKE_LIST(torque_curve);
}

template <>
void Take(const v1::Gearbox& from, GearboxSettings& to) {
  PHYSD_TAKE_LIST(ratios);
  PHYSD_TAKE(reverse_ratio);
  PHYSD_TAKE(final_drive);
  PHYSD_TAKE(shift_up);
  PHYSD_TAKE(shift_down);
  PHYSD_TAKE(shift_seconds);
}

template <>
void Take(const v1::Tracks& from, Tracks& to) {
  PHYSD_TAKE(turn_rate);
}

template <>
void Take(const v1::Vehicle& from, VehicleSettings& to) {
  PHYSD_TAKE_LIST(wheels);
  PHYSD_TAKE(forward);
  PHYSD_TAKE(up);
  PHYSD_TAKE(max_steer_angle);
  PHYSD_TAKE(engine);
  PHYSD_TAKE(gearbox);
  PHYSD_TAKE(limited_slip_ratio);
  PHYSD_TAKE(disable_traction_control);
  PHYSD_TAKE(disable_anti_lock_brakes);
  PHYSD_TAKE(cast_wheel_shapes);
  PHYSD_TAKE(tracks);
}

static void Write(const CurvePoint& from, v1::CurvePoint* to) {
  PHYSD_SET(x);
  PHYSD_SET(y);
}

static void Write(const WheelSettings& from, v1::Wheel* to) {
  PHYSD_WRITE(position);
  PHYSD_SET_IF_GIVEN(radius);
  PHYSD_SET_IF_GIVEN(width);
  PHYSD_SET_IF_GIVEN(travel);
  PHYSD_SET_IF_GIVEN(frequency_hz);
  PHYSD_SET(damping_ratio);
  PHYSD_SET(anti_roll);
  PHYSD_SET_IF_GIVEN(steers);
  PHYSD_SET(drive_share);
  PHYSD_SET_IF_GIVEN(brake_torque);
  PHYSD_SET_IF_GIVEN(handbrake_torque);
  PHYSD_SET_IF_GIVEN(inertia);
  PHYSD_SET(rolling_resistance);
  PHYSD_WRITE_LIST(forward_grip);
  PHYSD_WRITE_LIST(side_grip);
}

static void Write(const EngineSettings& from, v1::Engine* to) {
  PHYSD_SET_IF_GIVEN(max_torque);
  PHYSD_SET(min_rpm);
  PHYSD_SET(max_rpm);
  PHYSD_WRITE_LIST(torque_curve);
}

static void Write(const GearboxSettings& from, v1::Gearbox* to) {
  to->mutable_ratios()->Add(from.ratios.begin(), from.ratios.end());
  PHYSD_SET(reverse_ratio);
  PHYSD_SET(final_drive);
  PHYSD_SET(shift_up);
  PHYSD_SET(shift_down);
  PHYSD_SET(shift_seconds);
}

static void Write(const VehicleSettings& from, v1::Vehicle* to) {
  PHYSD_WRITE_LIST(wheels);
  PHYSD_WRITE_IF_GIVEN(forward);
  PHYSD_WRITE(up);
  PHYSD_SET(max_steer_angle);
  PHYSD_WRITE(engine);
  PHYSD_WRITE(gearbox);
  PHYSD_SET(limited_slip_ratio);
  PHYSD_SET(disable_traction_control);
  PHYSD_SET(disable_anti_lock_brakes);
  PHYSD_SET(cast_wheel_shapes);
  if (from.tracks) to->mutable_tracks()->set_turn_rate(from.tracks->turn_rate);
}

static VehicleInput Read(const v1::VehicleInput& from) {
  VehicleInput to = {from.throttle(), from.steer(), from.brake(),
                     from.handbrake()};
  PHYSD_TAKE(gear);
  to.ticks = from.ticks();
  return to;
}

static void Write(const VehicleInput& from, v1::VehicleInput* to) {
  PHYSD_SET(throttle);
  PHYSD_SET(steer);
  PHYSD_SET(brake);
  PHYSD_SET(handbrake);
  PHYSD_SET_IF_GIVEN(gear);
  PHYSD_SET(ticks);
}

template <>
void Take(const v1::WheelState& from, WheelState& to) {
  to = {from.compression(),
        from.steer_angle(),
        from.angle(),
        from.spin(),
        from.slip_ratio(),
        from.slip_angle(),
        from.load(),
        BodyId{from.ground_body()},
        ColliderId{from.ground_collider()}};
  PHYSD_TAKE(ground_material);
}

static void Write(const WheelState& from, v1::WheelState* to) {
  PHYSD_SET(compression);
  PHYSD_SET(steer_angle);
  PHYSD_SET(angle);
  PHYSD_SET(spin);
  PHYSD_SET(slip_ratio);
  PHYSD_SET(slip_angle);
  PHYSD_SET(load);
  to->set_ground_body(Number(from.ground_body));
  to->set_ground_collider(Number(from.ground_collider));
  PHYSD_SET_IF_GIVEN(ground_material);
}

static VehicleState Read(const v1::VehicleState& from) {
  VehicleState to = {Read(from.input()), from.gear(), from.engine_rpm()};
  PHYSD_TAKE_LIST(wheels);
  return to;
}

// Without its input.
static void Write(const VehicleState& from, v1::VehicleState* to) {
  PHYSD_SET(gear);
  PHYSD_SET(engine_rpm);
  PHYSD_WRITE_LIST(wheels);
}

namespace {

// Frames leave the input out, but the body may wake.
PlannedEdit PlanDrive(const v1::VehicleInput& message, const Overlay& overlay) {
  const VehicleInput input = Read(message);
  PHYSD_RETURN_IF_ERROR(Validate(input));
  const BodyId id{message.id()};
  const BodyProperties* body = overlay.FindProperties(id);
  if (body == nullptr) return Missing("id", id);
  if (!body->vehicle) return WrongKindOfBody(id, "a vehicle");
  return EditOf([id, input](Model& model) {
    // Frames leave the input out, so they show only that it wakes the vehicle.
    const bool wakes =
        model.world().GetState(id)->sleeping &&
        !model.world().GetVehicleState(id)->input.DrivesAs(input);
    return (wakes ? model.Move(id) : model.Unseen()).SetVehicleInput(id, input);
  });
}

PlannedEdit PlanDrives(const v1::DriveVehicles& all, const Overlay& overlay) {
  v1::VehicleInput one;
  one.set_ticks(all.ticks());
  const auto plan = [&](int i) {
    one.set_id(all.ids(i));
    if (!all.throttles().empty()) one.set_throttle(all.throttles(i));
    if (!all.steers().empty()) one.set_steer(all.steers(i));
    if (!all.brakes().empty()) one.set_brake(all.brakes(i));
    if (!all.handbrakes().empty()) one.set_handbrake(all.handbrakes(i));
    if (!all.gears().empty()) one.set_gear(all.gears(i));
    return PlanDrive(one, overlay);
  };
  return PlanEach(all.ids_size(),
                  {{"throttles", "throttle", all.throttles_size()},
                   {"steers", "steer", all.steers_size()},
                   {"brakes", "brake", all.brakes_size()},
                   {"handbrakes", "handbrake", all.handbrakes_size()},
                   {"gears", "gear", all.gears_size()}},
                  overlay, plan);
}

class Vehicle final : public Component {
 public:
  absl::Status ReadSettings(const v1::Body& from,
                            BodyProperties& to) const override {
    PHYSD_TAKE(vehicle);
    return absl::OkStatus();
  }

  void WriteSettings(const BodyProperties& from, v1::Body* to) const override {
    PHYSD_WRITE_IF_GIVEN(vehicle);
  }

  absl::Status PlanState(const v1::Body& message,
                         const BodyProperties& properties,
                         const Overlay& /*overlay*/,
                         std::vector<BodyEdit>& edits) const override {
    if (!message.has_vehicle_state()) return absl::OkStatus();
    if (!properties.vehicle)
      return InvalidField("vehicle_state", "needs a vehicle");
    const VehicleState state = Read(message.vehicle_state());
    PHYSD_RETURN_IF_ERROR(InField("vehicle_state", Validate(state)));
    edits.emplace_back([state](Model& model, BodyId id) {
      return model.Steer(id, ComponentKind::kVehicle)
          .SetVehicleState(id, state);
    });
    return absl::OkStatus();
  }

  std::optional<PlannedEdit> PlanCommand(
      const v1::Command& command, const Overlay& overlay) const override {
    if (command.has_drive_vehicles())
      return PlanDrives(command.drive_vehicles(), overlay);
    if (!command.has_drive_vehicle()) return std::nullopt;
    return PlanDrive(command.drive_vehicle(), overlay);
  }

  void Describe(const World& world, BodyId id, BodyDetail detail,
                v1::Body* message) const override {
    if (!message->has_vehicle()) return;
    const VehicleState state = *world.GetVehicleState(id);
    Write(state, message->mutable_vehicle_state());
    if (detail.with_inputs)
      Write(state.input, message->mutable_vehicle_state()->mutable_input());
    if (!detail.filled_in) return;
    message->clear_vehicle();
    Write(
        EffectiveSettings(*world.FindProperties(id)->vehicle, world.settings()),
        message->mutable_vehicle());
  }

  std::span<const BodyId> ChangedInStep(const World& world) const override {
    return world.changed_vehicles();
  }

  void WriteState(const World& world, BodyId id,
                  v1::Frame* frame) const override {
    const absl::StatusOr<VehicleState> state = world.GetVehicleState(id);
    if (!state.ok()) return;
    v1::VehicleState* message = frame->add_vehicles();
    message->set_id(Number(id));
    Write(*state, message);
  }
};

}  // namespace

const Component* VehicleComponent() {
  static const Vehicle kVehicle;
  return &kVehicle;
}

}  // namespace physd::server

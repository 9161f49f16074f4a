#include "server/sim/commands/motion.h"

#include <algorithm>

#include "server/codec/field_paths.h"
#include "server/codec/read_messages.h"

namespace physd::server {

// A body can fly past the farthest place that an edit may put it, and the
// engine must not refuse the position that it keeps.
Pose Motion::Over(const Pose& pose) const {
  const auto bounded = [](double x) { return std::clamp(x, -1e9, 1e9); };
  const auto [x, y, z] = position.value_or(pose.position);
  return {{bounded(x), bounded(y), bounded(z)},
          rotation.value_or(pose.rotation)};
}

Motion ReadMotion(const v1::Body& body,
                  const google::protobuf::FieldMask& mask) {
  const auto read = [&](int number, bool present, const auto& value) {
    using Value = decltype(Read(value));
    const bool restored = Names(mask, *v1::Body::descriptor(), number);
    return !present && restored ? Value() : ReadIf(present, value);
  };
  return {read(body.kPositionFieldNumber, body.has_position(), body.position()),
          read(body.kRotationFieldNumber, body.has_rotation(), body.rotation()),
          read(body.kLinearVelocityFieldNumber, body.has_linear_velocity(),
               body.linear_velocity()),
          read(body.kAngularVelocityFieldNumber, body.has_angular_velocity(),
               body.angular_velocity())};
}

absl::Status SetMotion(Model& model, BodyId id, const Motion& motion) {
  if (motion.position || motion.rotation) {
    const Pose pose = motion.Over(model.world().GetState(id)->pose);
    PHYSD_RETURN_IF_ERROR(model.Move(id).Teleport(id, pose));
  }
  if (!motion.linear && !motion.angular) return absl::OkStatus();
  return model.Move(id).SetVelocity(id, motion.linear, motion.angular);
}

absl::Status Journey::Start(Model& model, BodyId id) const {
  const Pose target = end.Over(model.world().GetState(id)->pose);
  return model.Move(id).SetKinematicTarget(id, target, ticks);
}

absl::StatusOr<Errands> Errands::Of(const v1::Body& message,
                                    const BodyProperties& properties,
                                    const WorldSettings& settings) {
  Errands errands;
  if (message.has_kinematic_target()) {
    if (properties.type != BodyType::kKinematic)
      return absl::InvalidArgumentError(
          "kinematic_target: needs a kinematic body");
    const absl::StatusOr<Journey> journey =
        Journey::Of(message.kinematic_target(), settings);
    PHYSD_RETURN_IF_ERROR(InField("kinematic_target", journey.status()));
    errands.journey = *journey;
  }
  if (message.has_character_state()) {
    if (!properties.character)
      return absl::InvalidArgumentError("character_state: needs a character");
    errands.character = Read(message.character_state());
    PHYSD_RETURN_IF_ERROR(
        InField("character_state", Validate(*errands.character)));
  }
  return errands;
}

absl::Status Errands::Start(Model& model, BodyId id) const {
  if (journey) {
    PHYSD_RETURN_IF_ERROR(journey->Start(model, id));
  }
  return character ? model.Steer(id).SetCharacterState(id, *character)
                   : absl::OkStatus();
}

}  // namespace physd::server

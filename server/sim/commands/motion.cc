#include "server/sim/commands/motion.h"

#include <algorithm>
#include <utility>

#include "physd/validation.h"

namespace physd::server {
namespace {

template <typename Message>
absl::StatusOr<Motion> MotionToPose(const Message& message,
                                    const WorldSettings& settings) {
  PHYSD_RETURN_IF_ERROR(Validate(ReadPose(message), settings.planar));
  return Motion{ReadIf(message.has_position(), message.position()),
                ReadIf(message.has_rotation(), message.rotation())};
}

template <typename Message>
absl::StatusOr<BodyEdit> PlanMoveToTarget(const Message& message,
                                          const WorldSettings& settings) {
  const absl::StatusOr<Motion> end = MotionToPose(message, settings);
  if (!end.ok()) return end.status();
  const int ticks = message.has_ticks() ? message.ticks() : 1;
  if (ticks < 1)
    return InvalidField("ticks", "must be at least 1, but is ", ticks);
  return BodyEdit([end = *end, ticks](Model& model, BodyId id) {
    const Pose target = end.Over(model.world().GetState(id)->pose);
    return model.Move(id).SetKinematicTarget(id, target, ticks);
  });
}

PlannedEdit PlanMotion(BodyId id, const Motion& motion,
                       const Overlay& overlay) {
  PHYSD_RETURN_IF_ERROR(CheckExists(overlay, id));
  return EditOf(
      [id, motion](Model& model) { return motion.ApplyTo(model, id); });
}

}  // namespace

// A body can fly past the farthest place that an edit may put it, and the
// engine must not refuse the position that it keeps.
Pose Motion::Over(const Pose& pose) const {
  const auto bounded = [](double x) { return std::clamp(x, -1e9, 1e9); };
  const auto [x, y, z] = position.value_or(pose.position);
  return {{bounded(x), bounded(y), bounded(z)},
          rotation.value_or(pose.rotation)};
}

absl::StatusOr<Motion> Motion::Of(const v1::Body& message,
                                  const FieldMask& mask,
                                  const WorldSettings& settings) {
  PHYSD_RETURN_IF_ERROR(Validate(ReadPose(message), settings.planar));
  PHYSD_RETURN_IF_ERROR(
      ValidateVelocity(Read(message.linear_velocity()), "linear_velocity"));
  PHYSD_RETURN_IF_ERROR(
      ValidateVelocity(Read(message.angular_velocity()), "angular_velocity"));
  const auto read = [&](int number, bool present, const auto& value) {
    using Value = decltype(Read(value));
    const bool restored = Names(mask, *v1::Body::descriptor(), number);
    return !present && restored ? Value() : ReadIf(present, value);
  };
  return Motion{
      read(message.kPositionFieldNumber, message.has_position(),
           message.position()),
      read(message.kRotationFieldNumber, message.has_rotation(),
           message.rotation()),
      read(message.kLinearVelocityFieldNumber, message.has_linear_velocity(),
           message.linear_velocity()),
      read(message.kAngularVelocityFieldNumber, message.has_angular_velocity(),
           message.angular_velocity())};
}

absl::Status Motion::ApplyTo(Model& model, BodyId id) const {
  if (position || rotation) {
    const Pose pose = Over(model.world().GetState(id)->pose);
    PHYSD_RETURN_IF_ERROR(model.Move(id).Teleport(id, pose));
  }
  if (!linear && !angular) return absl::OkStatus();
  return model.Move(id).SetVelocity(id, linear, angular);
}

absl::StatusOr<BodyEdit> PlanTarget(const v1::KinematicTarget& message,
                                    const WorldSettings& settings) {
  return PlanMoveToTarget(message, settings);
}

PlannedEdit Plan(const v1::Teleport& message, const Overlay& overlay) {
  const absl::StatusOr<Motion> motion =
      MotionToPose(message, overlay.settings());
  if (!motion.ok()) return motion.status();
  return PlanMotion(BodyId{message.id()}, *motion, overlay);
}

PlannedEdit Plan(const v1::SetVelocity& message, const Overlay& overlay) {
  PHYSD_RETURN_IF_ERROR(ValidateVelocity(Read(message.linear()), "linear"));
  PHYSD_RETURN_IF_ERROR(ValidateVelocity(Read(message.angular()), "angular"));
  return PlanMotion(
      BodyId{message.id()},
      {.linear = ReadIf(message.has_linear(), message.linear()),
       .angular = ReadIf(message.has_angular(), message.angular())},
      overlay);
}

PlannedEdit Plan(const v1::SetKinematicTarget& message,
                 const Overlay& overlay) {
  absl::StatusOr<BodyEdit> move = PlanMoveToTarget(message, overlay.settings());
  if (!move.ok()) return move.status();
  const BodyId id{message.id()};
  const std::optional<BodyRecord> body = overlay.Find(id);
  if (!body) return Missing("id", id);
  if (body->properties.type != BodyType::kKinematic)
    return WrongKindOfBody(id, "kinematic");
  return EditOf(
      [id, move = *std::move(move)](Model& model) { return move(model, id); });
}

PlannedEdit Plan(const v1::ApplyImpulse& message, const Overlay& overlay) {
  const Vector3 linear = Read(message.impulse());
  const Vector3 angular = Read(message.angular_impulse());
  const auto point = ReadIf(message.has_point(), message.point());
  PHYSD_RETURN_IF_ERROR(ValidateImpulse(linear, "impulse"));
  PHYSD_RETURN_IF_ERROR(ValidateImpulse(angular, "angular_impulse"));
  PHYSD_RETURN_IF_ERROR(ValidatePoint(Read(message.point()), "point"));
  PHYSD_RETURN_IF_ERROR(CheckExists(overlay, BodyId{message.id()}));
  return EditOf(
      [id = BodyId{message.id()}, linear, angular, point](Model& model) {
        World& world = model.Move(id);
        PHYSD_RETURN_IF_ERROR(world.ApplyImpulse(id, linear, point));
        return angular == Vector3() ? absl::OkStatus()
                                    : world.ApplyAngularImpulse(id, angular);
      });
}

PlannedEdit PlanWake(const v1::Target& message, const Overlay& overlay) {
  PHYSD_RETURN_IF_ERROR(CheckExists(overlay, BodyId{message.id()}));
  return EditOf([id = BodyId{message.id()}](Model& model) {
    return model.Move(id).Wake(id);
  });
}

}  // namespace physd::server

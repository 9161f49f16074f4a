#include "server/sim/commands/motion.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "physd/validation.h"
#include "server/sim/commands/packed.h"

namespace physd::server {
namespace {

template <typename Message>
absl::StatusOr<Motion> MotionToPose(const Message& message,
                                    const WorldSettings& settings) {
  PHYSD_RETURN_IF_ERROR(Validate(ReadPose(message), settings.planar));
  return Motion{ReadIf(message.has_position(), message.position()),
                ReadIf(message.has_rotation(), message.rotation())};
}

// An attached body's targets are in its parent's frame.
Pose PoseForTargets(const World& world, BodyId id) {
  const Pose own = world.GetState(id)->pose;
  return world.FindProperties(id)->attachment
             ? world.GetAttachmentState(id)->offset.value_or(Pose())
             : own;
}

void WriteHit(const BlastHit& hit, v1::BlastHit* message) {
  message->set_body(Number(hit.body));
  Write(hit.impulse, message->mutable_impulse());
  message->set_distance(hit.distance);
  message->set_exposure(hit.exposure);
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
    const Pose target = end.Over(PoseForTargets(model.world(), id));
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
    PHYSD_RETURN_IF_ERROR(model.Place(id).Teleport(id, pose));
  }
  if (!linear && !angular) return absl::OkStatus();
  if (model.world().FindProperties(id)->type == BodyType::kStatic &&
      (linear.value_or(Vector3()) != Vector3() ||
       angular.value_or(Vector3()) != Vector3()))
    model.warnings().AddNoEffect(id, "a velocity", "dynamic or kinematic");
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

PlannedEdit Plan(const v1::SetKinematicTargets& all, const Overlay& overlay) {
  v1::SetKinematicTarget one;
  if (all.has_ticks()) one.set_ticks(all.ticks());
  return PlanEach(all.ids_size(),
                  {{"positions", "position", all.positions_size(), 3},
                   {"rotations", "rotation", all.rotations_size(), 4}},
                  overlay, [&](int i) {
                    one.set_id(all.ids(i));
                    if (!all.positions().empty())
                      Unpack(all.positions(), i, one.mutable_position());
                    if (!all.rotations().empty())
                      Unpack(all.rotations(), i, one.mutable_rotation());
                    return Plan(one, overlay);
                  });
}

PlannedEdit Plan(const v1::Blast& message) {
  // With this, one result stays under a MiB.
  static constexpr size_t kMostHits = 10'000;
  Blast blast = {Read(message.center()), message.radius(), message.falloff(),
                 message.impulse_per_area(), message.through_walls()};
  if (message.has_mask()) blast.mask = message.mask();
  for (const uint64_t id : message.excluded_bodies())
    blast.excluded_bodies.push_back(BodyId{id});
  PHYSD_RETURN_IF_ERROR(Validate(blast));
  return Edit([blast = std::move(blast)](Model& model,
                                         v1::CommandResult& result) {
    const absl::StatusOr<std::vector<BlastHit>> hits = model.Apply(blast);
    for (size_t i = 0; hits.ok() && i < std::min(hits->size(), kMostHits); ++i)
      WriteHit((*hits)[i], result.add_blast_hits());
    return hits.status();
  });
}

PlannedEdit Plan(const v1::ApplyImpulse& message, const Overlay& overlay) {
  const Vector3 linear = Read(message.impulse());
  const Vector3 angular = Read(message.angular_impulse());
  const auto point = ReadIf(message.has_point(), message.point());
  PHYSD_RETURN_IF_ERROR(ValidateImpulse(linear, "impulse"));
  PHYSD_RETURN_IF_ERROR(ValidateImpulse(angular, "angular_impulse"));
  PHYSD_RETURN_IF_ERROR(ValidatePoint(Read(message.point()), "point"));
  PHYSD_RETURN_IF_ERROR(CheckExists(overlay, BodyId{message.id()}));
  return EditOf([id = BodyId{message.id()}, linear, angular,
                 point](Model& model) {
    const BodyProperties& properties = *model.world().FindProperties(id);
    if (properties.type != BodyType::kDynamic && !properties.character)
      model.warnings().AddNoEffect(id, "an impulse", "dynamic or a character");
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

PlannedEdit PlanSleep(const v1::Target& message, const Overlay& overlay) {
  PHYSD_RETURN_IF_ERROR(CheckExists(overlay, BodyId{message.id()}));
  return EditOf([id = BodyId{message.id()}](Model& model) {
    return model.Move(id).Sleep(id);
  });
}

}  // namespace physd::server

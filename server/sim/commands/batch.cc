#include "server/sim/commands/batch.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "physd/validation.h"
#include "server/base/errors.h"
#include "server/codec/field_paths.h"
#include "server/codec/read_messages.h"
#include "server/codec/vector_messages.h"
#include "server/sim/commands/motion.h"
#include "server/sim/commands/records.h"
#include "server/sim/footprint.h"

namespace physd::server {
namespace {

absl::Status CheckBodyExists(const Overlay& overlay, uint64_t id) {
  return overlay.Contains(BodyId{id}) ? absl::OkStatus()
                                      : Missing("id", BodyId{id});
}

template <typename Message>
absl::Status CheckMaskFits(const google::protobuf::FieldMask& mask) {
  Message empty;
  return ClearFields(mask, empty);
}

absl::Status CheckMask(const v1::Command& command) {
  const auto& mask = command.restore_defaults();
  if (mask.paths().empty()) return absl::OkStatus();
  if (command.has_update_body()) return CheckMaskFits<v1::Body>(mask);
  if (command.has_update_collider()) return CheckMaskFits<v1::Collider>(mask);
  if (command.has_update_joint()) return CheckMaskFits<v1::Joint>(mask);
  if (command.has_update_settings()) {
    return CheckMaskFits<v1::WorldSettings>(mask);
  }
  return absl::InvalidArgumentError("goes only with an update");
}

std::string KindName(const v1::Command& command) {
  const auto* field =
      v1::Command::descriptor()->FindFieldByNumber(command.kind_case());
  return field == nullptr ? "" : field->name();
}

template <typename Id>
absl::Status ReportId(const absl::StatusOr<Id>& id, v1::CommandResult& result) {
  if (id.ok()) result.set_id(Number(*id));
  return id.status();
}

}  // namespace

absl::Status Batch::Plan(const Commands& commands, bool skip_missing) {
  PHYSD_RETURN_IF_ERROR(CheckLimit("commands: a batch", commands.size(),
                                   model_.limits().commands, "commands"));
  const absl::StatusOr<Reservation> memory = model_.limits().Reserve(
      "commands", BytesToApply(commands), BytesOf(model_.world()));
  if (!memory.ok()) return memory.status();
  reservation_ = *memory;
  for (int i = 0; i < commands.size(); ++i) {
    const v1::Command& command = commands[i];
    PHYSD_RETURN_IF_ERROR(InField(
        "commands", i, AtField("restore_defaults", CheckMask(command))));
    absl::Status status = PlanKind(command);
    if (skip_missing && absl::IsNotFound(status)) {
      status = Then([](Model& /*model*/, v1::CommandResult& result) {
        result.set_skipped(true);
        return absl::OkStatus();
      });
    }
    if (status.ok()) continue;
    const std::string kind = KindName(command);
    return InField("commands", i,
                   kind.empty() ? status : InField(kind, status));
  }
  return absl::OkStatus();
}

absl::Status Batch::Commit(CommandResults& results) {
  for (const Edit& edit : std::exchange(edits_, {})) {
    if (const absl::Status status = edit(model_, *results.Add());
        !status.ok()) {
      return absl::InternalError(absl::StrCat(
          "the engine refused a checked command: ", status.message()));
    }
  }
  return absl::OkStatus();
}

absl::Status Batch::Then(Edit edit) {
  edits_.push_back(std::move(edit));
  return absl::OkStatus();
}

template <typename Id>
absl::Status Batch::PlanRemove(const v1::Target& message) {
  const Id id{message.id()};
  if (!overlay_.Contains(id)) return Missing("id", id);
  overlay_.Remove(id);
  return Then(
      [id](Model& model, auto& /*result*/) { return model.Remove(id); });
}

absl::Status Batch::PlanKind(const v1::Command& command) {
  const Mask& mask = command.restore_defaults();
  switch (command.kind_case()) {
    case v1::Command::kAddBody:
      return PlanAdd(command.add_body());
    case v1::Command::kUpdateBody:
      return PlanUpdate(command.update_body(), mask);
    case v1::Command::kRemoveBody:
      return PlanRemove<BodyId>(command.remove_body());
    case v1::Command::kAddCollider:
      return PlanAdd(command.add_collider());
    case v1::Command::kUpdateCollider:
      return PlanUpdate(command.update_collider(), mask);
    case v1::Command::kRemoveCollider:
      return PlanRemove<ColliderId>(command.remove_collider());
    case v1::Command::kAddJoint:
      return PlanAdd(command.add_joint());
    case v1::Command::kUpdateJoint:
      return PlanUpdate(command.update_joint(), mask);
    case v1::Command::kRemoveJoint:
      return PlanRemove<JointId>(command.remove_joint());
    case v1::Command::kAddShape:
      return Plan(command.add_shape());
    case v1::Command::kRemoveShape:
      return Plan(command.remove_shape());
    case v1::Command::kUpdateSettings:
      return PlanUpdate(command.update_settings(), mask);
    case v1::Command::kTeleport:
      return Plan(command.teleport());
    case v1::Command::kSetVelocity:
      return Plan(command.set_velocity());
    case v1::Command::kSetKinematicTarget:
      return Plan(command.set_kinematic_target());
    case v1::Command::kApplyImpulse:
      return Plan(command.apply_impulse());
    case v1::Command::kWakeBody:
      return PlanWake(command.wake_body());
    case v1::Command::kMoveCharacter:
      return Plan(command.move_character());
    case v1::Command::KIND_NOT_SET:
      break;
  }
  return absl::InvalidArgumentError("kind: is required, such as add_body");
}

absl::Status Batch::PlanAdd(const v1::Body& message) {
  auto body = RecordReader(overlay_, model_.shape_cache()).ReadNew(message);
  if (!body.ok()) return body.status();
  const auto errands =
      Errands::Of(message, body->definition.properties, overlay_.settings());
  if (!errands.ok()) return errands.status();
  overlay_.Put(body->definition.id, {body->definition.properties, body->label});
  for (const ColliderRecord& collider : body->colliders) overlay_.Put(collider);
  PHYSD_RETURN_IF_ERROR(overlay_.CheckRoom());
  return Then([body = *std::move(body), errands = *errands](
                  Model& model, v1::CommandResult& result) {
    PHYSD_RETURN_IF_ERROR(ReportId(
        model.Add(body.definition, body.label, body.colliders), result));
    for (const ColliderId id : model.CollidersOf(BodyId{result.id()})) {
      result.add_collider_ids(Number(id));
    }
    return errands.Start(model, BodyId{result.id()});
  });
}

absl::Status Batch::PlanAdd(const v1::Collider& message) {
  const BodyId body{message.body_id()};
  if (!overlay_.Contains(body)) return Missing("body_id", body);
  auto collider =
      RecordReader(overlay_, model_.shape_cache()).ReadNew(message, body);
  if (!collider.ok()) return collider.status();
  overlay_.Put(*collider);
  PHYSD_RETURN_IF_ERROR(overlay_.CheckRoom());
  return Then([collider = *std::move(collider)](Model& model, auto& result) {
    return ReportId(model.Add(collider), result);
  });
}

absl::Status Batch::PlanAdd(const v1::Joint& message) {
  auto joint = RecordReader(overlay_, model_.shape_cache()).ReadNew(message);
  if (!joint.ok()) return joint.status();
  overlay_.Put(*joint);
  PHYSD_RETURN_IF_ERROR(overlay_.CheckRoom());
  return Then([joint = *std::move(joint)](Model& model, auto& result) {
    return ReportId(model.Add(joint), result);
  });
}

absl::Status Batch::PlanUpdate(const v1::Body& message, const Mask& mask) {
  auto body =
      RecordReader(overlay_, model_.shape_cache()).ReadUpdate(message, mask);
  if (!body.ok()) return body.status();
  PHYSD_RETURN_IF_ERROR(CheckPose(message, overlay_.settings()));
  PHYSD_RETURN_IF_ERROR(
      ValidateVelocity(Read(message.linear_velocity()), "linear_velocity"));
  PHYSD_RETURN_IF_ERROR(
      ValidateVelocity(Read(message.angular_velocity()), "angular_velocity"));
  const auto errands =
      Errands::Of(message, body->properties, overlay_.settings());
  if (!errands.ok()) return errands.status();
  const BodyId id{message.id()};
  overlay_.Put(id, *body);
  return Then([id, body = *std::move(body), motion = ReadMotion(message, mask),
               errands = *errands](Model& model, auto& /*result*/) {
    PHYSD_RETURN_IF_ERROR(model.Update(id, body));
    PHYSD_RETURN_IF_ERROR(SetMotion(model, id, motion));
    return errands.Start(model, id);
  });
}

absl::Status Batch::PlanUpdate(const v1::Collider& message, const Mask& mask) {
  auto collider =
      RecordReader(overlay_, model_.shape_cache()).ReadUpdate(message, mask);
  if (!collider.ok()) return collider.status();
  overlay_.Put(*collider);
  return Then(
      [collider = *std::move(collider)](Model& model, auto& /*result*/) {
        return model.Update(collider);
      });
}

absl::Status Batch::PlanUpdate(const v1::Joint& message, const Mask& mask) {
  auto joint =
      RecordReader(overlay_, model_.shape_cache()).ReadUpdate(message, mask);
  if (!joint.ok()) return joint.status();
  overlay_.Put(*joint);
  return Then([joint = *std::move(joint)](Model& model, auto& /*result*/) {
    return model.Update(joint);
  });
}

absl::Status Batch::PlanUpdate(const v1::WorldSettings& message,
                               const Mask& mask) {
  auto settings =
      RecordReader(overlay_, model_.shape_cache()).ReadUpdate(message, mask);
  if (!settings.ok()) return settings.status();
  overlay_.set_settings(*settings);
  return Then(
      [settings = *std::move(settings)](Model& model, auto& /*result*/) {
        return model.SetSettings(settings);
      });
}

absl::Status Batch::Plan(const v1::AddShape& message) {
  if (overlay_.FindShape(message.name()) != nullptr) {
    return absl::AlreadyExistsError(
        absl::StrCat("name: ", Quote(message.name()), " is already taken"));
  }
  PHYSD_RETURN_IF_ERROR(
      InField("shape", CheckSize(message.shape(), model_.limits())));
  const auto source =
      ReadNamedShape(message.name(), message.shape(), model_.shape_cache());
  if (!source.ok()) return source.status();
  const auto prepared =
      model_.shape_cache().Prepare(*source, kUnscaled, model_.limits());
  PHYSD_RETURN_IF_ERROR(InField("shape", prepared.status()));
  const NamedShape shape = {*source, *prepared};
  overlay_.Put(shape);
  return Then([shape](Model& model, auto& /*result*/) {
    model.AddShape(shape.source->name, shape);
    return absl::OkStatus();
  });
}

absl::Status Batch::Plan(const v1::RemoveShape& message) {
  const NamedShape* shape = overlay_.FindShape(message.name());
  if (shape == nullptr) {
    return absl::NotFoundError(
        absl::StrCat("name: there is no shape ", Quote(message.name())));
  }
  if (shape->collider_count > 0) {
    return absl::FailedPreconditionError(
        absl::StrCat("name: ", Quote(message.name()), " is still in use, by ",
                     shape->collider_count, " of the colliders"));
  }
  overlay_.RemoveShape(message.name());
  return Then([name = message.name()](Model& model, auto& /*result*/) {
    model.RemoveShape(name);
    return absl::OkStatus();
  });
}

absl::Status Batch::Plan(const v1::Teleport& message) {
  PHYSD_RETURN_IF_ERROR(CheckPose(message, overlay_.settings()));
  PHYSD_RETURN_IF_ERROR(CheckBodyExists(overlay_, message.id()));
  return Then([id = BodyId{message.id()}, motion = Motion::OfPose(message)](
                  Model& model, auto& /*result*/) {
    return SetMotion(model, id, motion);
  });
}

absl::Status Batch::Plan(const v1::SetVelocity& message) {
  PHYSD_RETURN_IF_ERROR(ValidateVelocity(Read(message.linear()), "linear"));
  PHYSD_RETURN_IF_ERROR(ValidateVelocity(Read(message.angular()), "angular"));
  PHYSD_RETURN_IF_ERROR(CheckBodyExists(overlay_, message.id()));
  const Motion motion = {
      .linear = ReadIf(message.has_linear(), message.linear()),
      .angular = ReadIf(message.has_angular(), message.angular())};
  return Then(
      [id = BodyId{message.id()}, motion](Model& model, auto& /*result*/) {
        return SetMotion(model, id, motion);
      });
}

absl::Status Batch::Plan(const v1::SetKinematicTarget& message) {
  const absl::StatusOr<Journey> journey =
      Journey::Of(message, overlay_.settings());
  if (!journey.ok()) return journey.status();
  const BodyId id{message.id()};
  const std::optional<BodyRecord> body = overlay_.Find(id);
  if (!body) return Missing("id", id);
  if (body->properties.type != BodyType::kKinematic) {
    return absl::FailedPreconditionError(
        absl::StrCat("id: body ", message.id(), " is not kinematic"));
  }
  return Then([id, journey = *journey](Model& model, auto& /*result*/) {
    return journey.Start(model, id);
  });
}

absl::Status Batch::Plan(const v1::CharacterInput& message) {
  const CharacterInput input = Read(message);
  PHYSD_RETURN_IF_ERROR(Validate(input));
  const BodyId id{message.id()};
  const std::optional<BodyRecord> body = overlay_.Find(id);
  if (!body) return Missing("id", id);
  if (!body->properties.character)
    return absl::FailedPreconditionError(
        absl::StrCat("id: body ", message.id(), " is not a character"));
  return Then([id, input](Model& model, auto& /*result*/) {
    return model.Steer(id).SetCharacterInput(id, input);
  });
}

absl::Status Batch::Plan(const v1::ApplyImpulse& message) {
  const Vector3 linear = Read(message.impulse());
  const Vector3 angular = Read(message.angular_impulse());
  const auto point = ReadIf(message.has_point(), message.point());
  PHYSD_RETURN_IF_ERROR(ValidateImpulse(linear, "impulse"));
  PHYSD_RETURN_IF_ERROR(ValidateImpulse(angular, "angular_impulse"));
  PHYSD_RETURN_IF_ERROR(ValidatePoint(Read(message.point()), "point"));
  PHYSD_RETURN_IF_ERROR(CheckBodyExists(overlay_, message.id()));
  return Then([id = BodyId{message.id()}, linear, angular, point](
                  Model& model, auto& /*result*/) {
    World& world = model.Move(id);
    PHYSD_RETURN_IF_ERROR(world.ApplyImpulse(id, linear, point));
    return angular == Vector3() ? absl::OkStatus()
                                : world.ApplyAngularImpulse(id, angular);
  });
}

absl::Status Batch::PlanWake(const v1::Target& message) {
  PHYSD_RETURN_IF_ERROR(CheckBodyExists(overlay_, message.id()));
  return Then([id = BodyId{message.id()}](Model& model, auto& /*result*/) {
    return model.Move(id).Wake(id);
  });
}

}  // namespace physd::server

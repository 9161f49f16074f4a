#include "server/sim/commands/records.h"

#include <set>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "physd/validation.h"
#include "server/base/errors.h"
#include "server/codec/field_paths.h"
#include "server/codec/read_messages.h"
#include "server/codec/write_messages.h"

namespace physd::server {
namespace {

constexpr size_t kLongestName = 256;
constexpr size_t kLongestUserData = 4096;

absl::Status NoSuch(std::string_view field, const char* kind, uint64_t id) {
  return AtField(
      field, absl::NotFoundError(absl::StrCat("there is no ", kind, " ", id)));
}

absl::Status IdTaken(uint64_t id) {
  return absl::AlreadyExistsError(
      absl::StrCat("id: ", id, " is already taken"));
}

template <typename Id>
absl::Status CheckNewId(const Overlay& overlay, Id id, uint64_t limit) {
  if (Number(id) >= limit) {
    return absl::InvalidArgumentError(
        absl::StrCat("id: must be below ", limit, ", but is ", Number(id)));
  }
  return overlay.Contains(id) ? IdTaken(Number(id)) : absl::OkStatus();
}

absl::Status CheckLength(const char* field, const std::string& text,
                         size_t longest) {
  if (text.size() <= longest) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      field, ": must be at most ", longest, " bytes, but is ", text.size()));
}

template <typename Message>
absl::Status ReadLabel(const Message& message, Label& label) {
  PHYSD_RETURN_IF_ERROR(CheckLength("name", message.name(), kLongestName));
  PHYSD_RETURN_IF_ERROR(
      CheckLength("user_data", message.user_data(), kLongestUserData));
  if (message.has_name()) label.name = message.name();
  if (message.has_user_data()) label.user_data = message.user_data();
  return absl::OkStatus();
}

// Writes `value` as a message, clears the masked fields there, and reads that
// over `defaults`.
template <typename Message, typename Value>
absl::Status RestoreDefaults(const google::protobuf::FieldMask& mask,
                             Value defaults, Value& value) {
  if (mask.paths().empty()) return absl::OkStatus();
  Message message;
  Write(value, &message);
  PHYSD_RETURN_IF_ERROR(ClearFields(mask, message));
  PHYSD_RETURN_IF_ERROR(ReadInto(message, defaults));
  value = std::move(defaults);
  return absl::OkStatus();
}

template <typename Message>
void RestoreLabel(const google::protobuf::FieldMask& mask, Label& label) {
  const auto& type = *Message::descriptor();
  if (Names(mask, type, Message::kNameFieldNumber)) label.name.clear();
  if (Names(mask, type, Message::kUserDataFieldNumber)) label.user_data.clear();
}

}  // namespace

absl::Status Missing(std::string_view field, BodyId id) {
  return NoSuch(field, "body", Number(id));
}

absl::Status Missing(std::string_view field, ColliderId id) {
  return NoSuch(field, "collider", Number(id));
}

absl::Status Missing(std::string_view field, JointId id) {
  return NoSuch(field, "joint", Number(id));
}

absl::StatusOr<std::shared_ptr<const ShapeSource>> ReadNamedShape(
    const std::string& name, const v1::Shape& shape, ShapeCache& shapes) {
  if (name.empty())
    return absl::InvalidArgumentError("name: must not be empty");
  PHYSD_RETURN_IF_ERROR(CheckLength("name", name, kLongestName));
  return std::make_shared<const ShapeSource>(
      ShapeSource{name, shapes.store()->Intern(shape.SerializeAsString()),
                  BuildCost(shape)});
}

absl::StatusOr<NewBody> RecordReader::ReadNew(const v1::Body& message) const {
  NewBody body;
  BodyDefinition& definition = body.definition;
  definition = {.id = BodyId{message.id()},
                .pose = ReadPose(message),
                .linear_velocity = Read(message.linear_velocity()),
                .angular_velocity = Read(message.angular_velocity())};
  PHYSD_RETURN_IF_ERROR(
      CheckNewId(overlay_, definition.id, overlay_.id_limits().next_body_id));
  PHYSD_RETURN_IF_ERROR(ReadLabel(message, body.label));
  PHYSD_RETURN_IF_ERROR(ReadInto(message, definition.properties));
  std::set<uint64_t> chosen;
  for (int i = 0; i < message.colliders_size(); ++i) {
    const uint64_t id = message.colliders(i).id();
    if (id != 0 && !chosen.insert(id).second) {
      return InField("colliders", i, IdTaken(id));
    }
    auto collider = ReadNew(message.colliders(i), definition.id);
    PHYSD_RETURN_IF_ERROR(InField("colliders", i, collider.status()));
    definition.colliders.push_back(collider->definition);
    body.colliders.push_back(*std::move(collider));
  }
  PHYSD_RETURN_IF_ERROR(
      FromEngine(Validate(definition, overlay_.settings().planar)));
  return body;
}

absl::StatusOr<ColliderRecord> RecordReader::ReadNew(
    const v1::Collider& message, BodyId body) const {
  ColliderRecord collider = {body, {.id = ColliderId{message.id()}}};
  PHYSD_RETURN_IF_ERROR(CheckNewId(overlay_, collider.definition.id,
                                   overlay_.id_limits().next_collider_id));
  PHYSD_RETURN_IF_ERROR(Edit(message, kUnscaled, collider));
  return collider;
}

absl::StatusOr<JointRecord> RecordReader::ReadNew(
    const v1::Joint& message) const {
  JointRecord joint = {{.id = JointId{message.id()}}};
  PHYSD_RETURN_IF_ERROR(CheckNewId(overlay_, joint.definition.id,
                                   overlay_.id_limits().next_joint_id));
  if (message.kind_case() == v1::Joint::KIND_NOT_SET) {
    return absl::InvalidArgumentError(
        "kind: is required: fixed, distance, spherical, revolute, prismatic or "
        "six_axis");
  }
  PHYSD_RETURN_IF_ERROR(Edit(message, joint));
  return joint;
}

absl::StatusOr<BodyRecord> RecordReader::ReadUpdate(const v1::Body& message,
                                                    const Mask& mask) const {
  if (!message.colliders().empty()) {
    return absl::InvalidArgumentError(
        "colliders: cannot be updated here; use the collider commands");
  }
  std::optional<BodyRecord> body = overlay_.Find(BodyId{message.id()});
  if (!body) return Missing("id", BodyId{message.id()});
  RestoreLabel<v1::Body>(mask, body->label);
  PHYSD_RETURN_IF_ERROR(RestoreDefaults<v1::Body>(mask, {}, body->properties));
  PHYSD_RETURN_IF_ERROR(ReadLabel(message, body->label));
  PHYSD_RETURN_IF_ERROR(ReadInto(message, body->properties));
  PHYSD_RETURN_IF_ERROR(FromEngine(Validate(body->properties)));
  return *std::move(body);
}

absl::StatusOr<ColliderRecord> RecordReader::ReadUpdate(
    const v1::Collider& message, const Mask& mask) const {
  const ColliderId id{message.id()};
  std::optional<ColliderRecord> collider = overlay_.Find(id);
  if (!collider) return Missing("id", id);
  if (message.body_id() != 0 && BodyId{message.body_id()} != collider->body) {
    return absl::InvalidArgumentError(
        "body_id: a collider cannot move to another body");
  }
  RestoreLabel<v1::Collider>(mask, collider->label);
  PHYSD_RETURN_IF_ERROR(
      RestoreDefaults<v1::Collider>(mask, {.id = id}, collider->definition));
  const bool unscale =
      Names(mask, *v1::Collider::descriptor(), v1::Collider::kScaleFieldNumber);
  PHYSD_RETURN_IF_ERROR(
      Edit(message, unscale ? kUnscaled : collider->shape->scale, *collider));
  return *std::move(collider);
}

absl::StatusOr<JointRecord> RecordReader::ReadUpdate(const v1::Joint& message,
                                                     const Mask& mask) const {
  const JointId id{message.id()};
  std::optional<JointRecord> joint = overlay_.Find(id);
  if (!joint) return Missing("id", id);
  RestoreLabel<v1::Joint>(mask, joint->label);
  PHYSD_RETURN_IF_ERROR(
      RestoreDefaults<v1::Joint>(mask, {.id = id}, joint->definition));
  PHYSD_RETURN_IF_ERROR(Edit(message, *joint));
  return *std::move(joint);
}

absl::StatusOr<WorldSettings> RecordReader::ReadUpdate(
    const v1::WorldSettings& message, const Mask& mask) const {
  WorldSettings settings = overlay_.settings();
  PHYSD_RETURN_IF_ERROR(RestoreDefaults<v1::WorldSettings>(mask, {}, settings));
  PHYSD_RETURN_IF_ERROR(ReadInto(message, settings));
  if (settings.planar != overlay_.settings().planar) {
    return absl::InvalidArgumentError(
        "planar: cannot change once a world exists");
  }
  PHYSD_RETURN_IF_ERROR(FromEngine(Validate(settings)));
  PHYSD_RETURN_IF_ERROR(CheckHistory(message, overlay_.limits()));
  return settings;
}

absl::StatusOr<std::shared_ptr<const PreparedShape>> RecordReader::ReadShape(
    const v1::Shape* shape, const std::string& name,
    const Vector3& scale) const {
  if (shape != nullptr) {
    PHYSD_RETURN_IF_ERROR(
        InField("shape", CheckSize(*shape, overlay_.limits())));
    return Prepare(shapes_.Intern(*shape), scale);
  }
  if (name.empty()) {
    return absl::InvalidArgumentError("shape: it or shape_name is required");
  }
  const NamedShape* named = overlay_.FindShape(name);
  if (named == nullptr) {
    return absl::NotFoundError(
        absl::StrCat("shape_name: there is no shape ", Quote(name)));
  }
  return Prepare(named->source, scale);
}

absl::StatusOr<std::shared_ptr<const PreparedShape>> RecordReader::Prepare(
    const std::shared_ptr<const ShapeSource>& source,
    const Vector3& scale) const {
  auto prepared = shapes_.Prepare(source, scale, overlay_.limits());
  if (prepared.ok() || absl::StartsWith(prepared.status().message(), "scale")) {
    return prepared;
  }
  if (source->name.empty()) return InField("shape", prepared.status());
  return InField(absl::StrCat("shape_name: shapes[", Quote(source->name), "]"),
                 prepared.status());
}

absl::Status RecordReader::Edit(const v1::Collider& message, Vector3 scale,
                                ColliderRecord& collider) const {
  PHYSD_RETURN_IF_ERROR(ReadLabel(message, collider.label));
  PHYSD_RETURN_IF_ERROR(ReadInto(message, collider.definition));
  if (message.has_scale()) scale = Read(message.scale());
  const bool keep_geometry =
      collider.shape != nullptr &&
      message.geometry_case() == v1::Collider::GEOMETRY_NOT_SET;
  auto shape = keep_geometry
                   ? Prepare(collider.shape->source, scale)
                   : ReadShape(message.has_shape() ? &message.shape() : nullptr,
                               message.shape_name(), scale);
  if (!shape.ok()) return shape.status();
  collider.shape = *std::move(shape);
  collider.definition.shape = collider.shape->shape;
  return FromEngine(Validate(collider.definition, overlay_.settings().planar));
}

absl::Status RecordReader::Edit(const v1::Joint& message,
                                JointRecord& joint) const {
  PHYSD_RETURN_IF_ERROR(ReadLabel(message, joint.label));
  PHYSD_RETURN_IF_ERROR(ReadInto(message, joint.definition));
  PHYSD_RETURN_IF_ERROR(FromEngine(Validate(joint.definition)));
  for (const auto& [field, body] :
       {std::pair("body_a", joint.definition.body_a),
        std::pair("body_b", joint.definition.body_b)}) {
    if (body != BodyId{} && !overlay_.Contains(body))
      return Missing(field, body);
  }
  return absl::OkStatus();
}

}  // namespace physd::server

#include <algorithm>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/base/field_checks.h"
#include "core/base/tolerances.h"
#include "core/dynamics/joints/joint_graph.h"
#include "core/dynamics/kinematic_targets.h"
#include "core/mechanics/characters/knockback.h"
#include "core/state/contact_graph.h"
#include "core/state/waking.h"
#include "core/world/body_setup.h"
#include "core/world/characters.h"
#include "core/world/components.h"
#include "core/world/edits.h"
#include "core/world/raised_ground.h"
#include "physd/errors.h"
#include "physd/validation.h"
#include "physd/world.h"

namespace physd {

namespace internal {
namespace {

absl::Status CheckNewIds(const State& state, const BodyDefinition& definition,
                         const Progress& limits) {
  absl::Status status =
      CheckNewId(state.body_of_id, definition.id, limits.next_body_id);
  absl::flat_hash_map<ColliderId, uint32_t> chosen;
  for (size_t i = 0; i < definition.colliders.size(); ++i) {
    const ColliderId id = definition.colliders[i].id;
    if (id == ColliderId{}) continue;
    const std::string field = absl::StrCat("colliders[", i, "].id");
    status.Update(
        CheckNewId(state.collider_of_id, id, limits.next_collider_id, field));
    status.Update(CheckNewId(chosen, id, limits.next_collider_id, field));
    chosen.emplace(id, i);
  }
  return status;
}

// The body's contacts keep their touches, but take their sides and colours
// anew. So do its joints.
void ChangeType(Simulation& simulation, uint32_t index, BodyType type) {
  State& state = simulation.state;
  Body& body = state.bodies[index];
  const std::vector<uint32_t> joints = state.body_details[index].joints;
  for (const uint32_t joint : joints) DetachJoint(state, joint);
  for (const uint32_t collider : body.colliders) {
    WakeNeighbors(state, collider);
    simulation.broad_phase.Remove(collider);
  }
  ReleaseSlot(state, body);
  state.targets.erase(index);
  body.type = type;
  if (type == BodyType::kStatic) body.linear = body.angular = Vec3(0);
  for (const uint32_t collider : body.colliders)
    state.colliders[collider].type = type;
  for (const uint32_t collider : body.colliders) {
    simulation.broad_phase.Insert(state, collider);
    for (const uint32_t contact : state.colliders[collider].contacts)
      RestartContact(state, contact);
  }
  for (const uint32_t joint : joints) AttachJoint(state, joint);
}

// Forces and the like are changed every tick, and leave the contacts valid.
bool ChangesContacts(const BodyProperties& old,
                     const BodyProperties& properties) {
  return old.type != properties.type || old.mass != properties.mass ||
         old.dominance != properties.dominance ||
         old.swept_ccd != properties.swept_ccd ||
         old.speculative_margin != properties.speculative_margin ||
         old.disabled != properties.disabled ||
         old.character.has_value() != properties.character.has_value();
}

BodyType TypeInEffect(const BodyProperties& properties) {
  return properties.disabled ? BodyType::kStatic : properties.type;
}

bool ChangesSelection(const BodyProperties& old,
                      const BodyProperties& properties) {
  return old.group != properties.group ||
         old.ignored_bodies != properties.ignored_bodies ||
         old.attachment != properties.attachment;
}

void FitIfVehicle(State& state, uint32_t index) {
  if (state.body_details[index].properties->vehicle)
    FitWheels(state, index, state.components.vehicles.at(index));
}

// An attached body keeps its new place, relative to its parent.
void MoveBody(Simulation& simulation, uint32_t index, const Pose& pose) {
  State& state = simulation.state;
  Body& body = state.bodies[index];
  NoteEdit(simulation, index);
  state.lifts.erase(index);
  // It may have left its heap, and be hit before the next survey step.
  body.in_calm_heap = false;
  static_cast<Placement&>(body) = PlacementOf(state, body, pose);
  // Or it would be drawn down to ground near its new place.
  if (state.characters.contains(index)) {
    CharacterState& character = state.characters[index];
    WakeGroundOf(state, character);
    Launch(state, index,
           ToFloat(std::exchange(character,
                                 {character.input, character.input_number,
                                  character.crouching})
                       .momentum));
  }
  if (state.components.attachments.contains(index))
    state.components.attachments[index] = {};
  if (state.targets.erase(index) > 0) body.linear = body.angular = Vec3(0);
  InvalidateBody(simulation, index);
}

}  // namespace

void SetVelocities(Simulation& simulation, uint32_t index, Vec3 linear,
                   Vec3 angular) {
  State& state = simulation.state;
  Body& body = state.bodies[index];
  if (body.type == BodyType::kStatic) return;
  body.linear = LimitSpeed(linear) * body.free_linear();
  body.angular = LimitSpeed(angular) * body.free_angular();
  Wake(state, index);
  simulation.broad_phase.Follow(state, body, Bounds(), 0);
  simulation.broad_phase.ApplyMoves(state);
}

void Push(Simulation& simulation, uint32_t index, Vec3 impulse, Vec3 torque) {
  const Body& body = simulation.state.bodies[index];
  if (body.character && !body.disabled)
    KnockBack(simulation.state, index, impulse);
  if (!body.dynamic()) return;
  const InverseMass inverse = InverseMass::Of(body);
  SetVelocities(simulation, index, body.linear + inverse.linear * impulse,
                body.angular + inverse.Turn(torque));
}

void ChangeProperties(Simulation& simulation, uint32_t index,
                      const BodyProperties& properties) {
  State& state = simulation.state;
  const Body& body = state.bodies[index];
  const auto old =
      std::exchange(state.body_details[index].properties,
                    simulation.shared_properties.Share(properties));
  if (old->type != properties.type || old->disabled != properties.disabled ||
      (old->character && !properties.character))
    NoteEdit(simulation, index);
  ListComponents(state, index, *old);
  if (old->vehicle != properties.vehicle) FitIfVehicle(state, index);
  Wake(state, index);
  if (ChangesSelection(*old, properties)) RevisitSelection(simulation, index);
  if (body.type != TypeInEffect(properties))
    ChangeType(simulation, index, TypeInEffect(properties));
  const bool deep = ChangesContacts(*old, properties);
  if (deep) ApplyMass(state, index);
  ApplyProperties(state, index);
  if (deep) InvalidateBody(simulation, index);
  if (old->disabled != properties.disabled) {
    for (const uint32_t joint : state.body_details[index].joints)
      ListJoint(state, joint);
    state.joints_changed = true;
  }
  SetVelocities(simulation, index, body.linear, body.angular);
}

}  // namespace internal

using internal::Body;
using internal::CheckNewIds;
using internal::IndexOf;
using internal::kNone;
using internal::Push;
using internal::SetVelocities;
using internal::State;
using internal::ToFloat;
using internal::Unknown;
using internal::Vec3;

absl::StatusOr<BodyId> World::AddBody(const BodyDefinition& definition) {
  State& state = simulation_->state;
  absl::Status status = Validate(definition, state.settings.planar);
  status.Update(CheckNewIds(state, definition, simulation_->created_with));
  status.Update(internal::CheckIdsLeft<BodyId>(
      simulation_->next_body_id, definition.id == BodyId{} ? 1 : 0));
  status.Update(internal::CheckIdsLeft<ColliderId>(
      simulation_->next_collider_id,
      std::ranges::count(definition.colliders, ColliderId{},
                         &ColliderDefinition::id)));
  if (!status.ok()) return status;
  const uint32_t index = state.bodies.Add();
  state.body_details[state.body_details.Add()].properties =
      simulation_->shared_properties.Share(definition.properties);
  Body& body = state.bodies[index];
  body.id = definition.id != BodyId{} ? definition.id
                                      : BodyId{simulation_->next_body_id++};
  body.type = internal::TypeInEffect(definition.properties);
  internal::ListComponents(state, index, {});
  state.body_of_id.emplace(body.id, index);
  for (const ColliderDefinition& collider : definition.colliders)
    CreateCollider(*simulation_, index, collider);
  ApplyMass(state, index);
  static_cast<internal::Placement&>(body) =
      PlacementOf(state, body, definition.pose);
  if (body.type != BodyType::kStatic) {
    body.linear = ToFloat(definition.linear_velocity);
    body.angular = ToFloat(definition.angular_velocity);
  }
  ApplyProperties(state, index);
  if (definition.properties.character) Launch(state, index, body.linear);
  for (const uint32_t collider : body.colliders)
    simulation_->broad_phase.Insert(state, collider);
  internal::FitIfVehicle(state, index);
  internal::Wake(state, index);
  RevisitFollowers(*simulation_, body.id);
  return body.id;
}

absl::Status World::RemoveBody(BodyId id) {
  State& state = simulation_->state;
  const uint32_t index = IndexOf(state.body_of_id, id);
  if (index == kNone) return Unknown(id);
  DestroyBody(*simulation_, index);
  return absl::OkStatus();
}

absl::Status World::SetProperties(BodyId id, const BodyProperties& properties) {
  State& state = simulation_->state;
  const uint32_t index = IndexOf(state.body_of_id, id);
  if (index == kNone) return Unknown(id);
  if (absl::Status status = Validate(properties); !status.ok()) return status;
  ChangeProperties(*simulation_, index, properties);
  return absl::OkStatus();
}

absl::Status World::Teleport(BodyId id, const Pose& pose) {
  State& state = simulation_->state;
  const uint32_t index = IndexOf(state.body_of_id, id);
  if (index == kNone) return Unknown(id);
  if (absl::Status status = Validate(pose, state.settings.planar); !status.ok())
    return status;
  const Body& body = state.bodies[index];
  std::vector<internal::FormerGround> before;
  if (body.type == BodyType::kStatic) {
    for (const uint32_t collider : body.colliders)
      before.emplace_back(state, collider);
  }
  // Those that have no offset yet take it before their parent moves.
  std::vector<internal::Follower> followers;
  AppendFollowers(state, id, followers);
  PlaceFollowers(*simulation_, followers);
  internal::MoveBody(*simulation_, index, pose);
  PlaceFollowers(*simulation_, followers);
  for (const internal::FormerGround& ground : before)
    NoteRaisedGround(*simulation_, ground);
  return absl::OkStatus();
}

absl::Status World::SetVelocity(BodyId id, const std::optional<Vector3>& linear,
                                const std::optional<Vector3>& angular) {
  State& state = simulation_->state;
  const uint32_t index = IndexOf(state.body_of_id, id);
  if (index == kNone) return Unknown(id);
  absl::Status status = ValidateVelocity(linear.value_or(Vector3()), "linear");
  status.Update(ValidateVelocity(angular.value_or(Vector3()), "angular"));
  if (!status.ok()) return status;
  const Body& body = state.bodies[index];
  UpdateMassIfStale(*simulation_, index);
  state.targets.erase(index);
  if (linear && state.characters.contains(index) && !body.disabled) {
    Launch(state, index, ToFloat(*linear));
    state.characters[index].knockback = {};
  }
  SetVelocities(*simulation_, index, linear ? ToFloat(*linear) : body.linear,
                angular ? ToFloat(*angular) : body.angular);
  if (linear && state.components.vehicles.contains(index))
    RollWheels(state, index, 0, state.components.vehicles[index]);
  return absl::OkStatus();
}

absl::Status World::SetKinematicTarget(BodyId id, const Pose& target,
                                       int ticks) {
  State& state = simulation_->state;
  const uint32_t index = IndexOf(state.body_of_id, id);
  if (index == kNone) return Unknown(id);
  absl::Status status = Validate(target, state.settings.planar);
  status.Update(
      internal::FieldChecks().Range("ticks", ticks, 1, INT32_MAX).status());
  if (!status.ok()) return status;
  if (state.body_details[index].properties->type != BodyType::kKinematic) {
    return AtField(
        "id", absl::FailedPreconditionError(absl::StrCat(
                  "body ", static_cast<uint64_t>(id), " is not kinematic")));
  }
  if (state.bodies[index].disabled) return absl::OkStatus();
  internal::Wake(state, index);
  if (const auto attached = state.components.attachments.find(index);
      attached != state.components.attachments.end()) {
    attached->second = {attached->second.offset, target, ticks};
    return absl::OkStatus();
  }
  state.targets[index] = {target, ticks};
  AimAtTarget(state, simulation_->broad_phase, index);
  simulation_->broad_phase.ApplyMoves(state);
  return absl::OkStatus();
}

absl::Status World::ApplyImpulse(BodyId id, const Vector3& impulse,
                                 const std::optional<Vector3>& point) {
  const uint32_t index = IndexOf(simulation_->state.body_of_id, id);
  if (index == kNone) return Unknown(id);
  absl::Status status = ValidateImpulse(impulse, "impulse");
  status.Update(ValidatePoint(point.value_or(Vector3()), "point"));
  if (!status.ok()) return status;
  UpdateMassIfStale(*simulation_, index);
  const Vec3 arm = point ? Vec3(internal::ToDouble(*point) -
                                simulation_->state.bodies[index].center)
                         : Vec3(0);
  Push(*simulation_, index, ToFloat(impulse), cross(arm, ToFloat(impulse)));
  return absl::OkStatus();
}

absl::Status World::ApplyAngularImpulse(BodyId id, const Vector3& impulse) {
  const uint32_t index = IndexOf(simulation_->state.body_of_id, id);
  if (index == kNone) return Unknown(id);
  if (absl::Status status = ValidateImpulse(impulse, "impulse"); !status.ok())
    return status;
  UpdateMassIfStale(*simulation_, index);
  Push(*simulation_, index, Vec3(0), ToFloat(impulse));
  return absl::OkStatus();
}

absl::Status World::Wake(BodyId id) {
  const uint32_t index = IndexOf(simulation_->state.body_of_id, id);
  if (index == kNone) return Unknown(id);
  internal::Wake(simulation_->state, index);
  return absl::OkStatus();
}

absl::Status World::Sleep(BodyId id) {
  State& state = simulation_->state;
  const uint32_t index = IndexOf(state.body_of_id, id);
  if (index == kNone) return Unknown(id);
  // The step would otherwise do this, and wake the bodies again.
  UpdateStaleMasses(*simulation_);
  const Body& body = state.bodies[index];
  if (!body.awake() || body.sleep_speed == 0) return absl::OkStatus();
  SetVelocities(*simulation_, index, Vec3(0), Vec3(0));
  state.sleep_requests.insert(index);
  return absl::OkStatus();
}

}  // namespace physd

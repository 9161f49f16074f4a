#include <algorithm>

#include "core/world/body_setup.h"
#include "core/world/edits.h"
#include "physd/validation.h"
#include "physd/world.h"

namespace physd {

namespace {

using internal::IndexOf;
using internal::kNone;
using internal::State;
using internal::Unknown;

// A static body has no mass to change, however many colliders it has.
void UpdateMass(internal::Simulation& simulation, uint32_t body) {
  if (simulation.state.bodies[body].type == BodyType::kStatic) return;
  ApplyMass(simulation.state, body);
  ApplyProperties(simulation.state, body);
  DisturbBody(simulation, body);
}

}  // namespace

absl::StatusOr<ColliderId> World::AddCollider(
    BodyId body, const ColliderDefinition& definition) {
  State& state = simulation_->state;
  const uint32_t owner = IndexOf(state.body_of_id, body);
  if (owner == kNone) return Unknown(body, "body");
  absl::Status status = Validate(definition, state.settings.planar);
  status.Update(internal::CheckNewId(state.collider_of_id, definition.id));
  if (!status.ok()) return status;
  const uint32_t index = CreateCollider(*simulation_, owner, definition);
  simulation_->broad_phase.Insert(state, index);
  UpdateMass(*simulation_, owner);
  return state.collider_definitions[index].id;
}

absl::Status World::RemoveCollider(ColliderId id) {
  State& state = simulation_->state;
  const uint32_t index = IndexOf(state.collider_of_id, id);
  if (index == kNone) return Unknown(id);
  const uint32_t owner = state.colliders[index].body;
  DestroyCollider(*simulation_, index);
  auto& colliders = state.bodies[owner].colliders;
  colliders.erase(std::ranges::find(colliders, index));
  UpdateMass(*simulation_, owner);
  return absl::OkStatus();
}

absl::Status World::UpdateCollider(const ColliderDefinition& definition) {
  State& state = simulation_->state;
  const uint32_t index = IndexOf(state.collider_of_id, definition.id);
  if (index == kNone) return Unknown(definition.id);
  if (absl::Status status = Validate(definition, state.settings.planar);
      !status.ok())
    return status;
  state.collider_definitions[index] = definition;
  ApplyColliderDefinition(state, index);
  Disturb(*simulation_, index);
  UpdateMass(*simulation_, state.colliders[index].body);
  return absl::OkStatus();
}

}  // namespace physd

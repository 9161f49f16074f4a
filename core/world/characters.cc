#include "core/world/characters.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/base/field_checks.h"
#include "core/base/tolerances.h"
#include "core/state/waking.h"
#include "core/world/body_setup.h"
#include "core/world/edits.h"
#include "physd/errors.h"
#include "physd/validation.h"

namespace physd {

namespace internal {
namespace {

void SetCrouching(Simulation& simulation, uint32_t body, bool crouching) {
  State& state = simulation.state;
  if (std::exchange(state.characters.at(body).crouching, crouching) ==
      crouching)
    return;
  state.changed_characters.push_back(state.bodies[body].id);
  for (const uint32_t collider : state.bodies[body].colliders) {
    if (!state.collider_definitions[collider]->standing_only) continue;
    simulation.history.NoteEdit(state, collider);
    ApplyColliderDefinition(state, collider);
    InvalidateCollider(simulation, collider);
  }
}

absl::StatusOr<uint32_t> FindCharacter(const State& state, BodyId id) {
  return FindWith(state, state.characters, id, "a character");
}

}  // namespace

void MoveCharacters(Simulation& simulation, CharacterEffects& effects) {
  State& state = simulation.state;
  state.changed_characters.clear();
  if (state.characters.empty()) return;
  for (const auto& [body, character] : state.characters) {
    if (character.input.crouch == character.crouching) continue;
    if (character.input.crouch ||
        simulation.controller.CanStand(state, simulation.broad_phase, body)) {
      SetCrouching(simulation, body, character.input.crouch);
    }
  }
  const bool changed =
      simulation.controller.Run(state, simulation.broad_phase, effects);
  state.characters_unsettled = changed || state.awake_bodies.size() > 1;
}

}  // namespace internal

absl::Status Validate(const CharacterInput& input) {
  return internal::FieldChecks()
      .Range("velocity", input.velocity, -internal::kLargestSpeed,
             internal::kLargestSpeed)
      .Range("jump_speed", input.jump_speed, 0, internal::kLargestSpeed)
      .Rotation("rotation", input.rotation.value_or(Quaternion()))
      .status();
}

absl::Status Validate(const CharacterState& state) {
  internal::FieldChecks checks;
  checks.Range("contacts", state.contacts.size(), 0,
               internal::kMostCharacterContacts);
  for (size_t i = 0; i < state.contacts.size() && checks.status().ok(); ++i)
    checks.Nested("contacts", i,
                  internal::FieldChecks()
                      .Range("normal", state.contacts[i].normal, -2, 2)
                      .status());
  return checks
      .Range("knockback", state.knockback, -internal::kLargestSpeed,
             internal::kLargestSpeed)
      .Nested("input", Validate(state.input))
      .Range("ground_normal", state.ground_normal, -2, 2)
      .Range("crush_normal", state.crush_normal, -2, 2)
      .Range("momentum", state.momentum, -internal::kLargestSpeed,
             internal::kLargestSpeed)
      .status();
}

absl::Status World::SetCharacterInput(BodyId id, const CharacterInput& input) {
  const absl::StatusOr<uint32_t> index =
      internal::FindCharacter(simulation_->state, id);
  if (!index.ok()) return index.status();
  if (absl::Status status = Validate(input); !status.ok()) return status;
  CharacterInput& held = simulation_->state.characters.at(*index).input;
  const double jump_speed = std::max(held.jump_speed, input.jump_speed);
  held = input;
  held.jump_speed = jump_speed;
  simulation_->state.characters_unsettled = true;
  return absl::OkStatus();
}

absl::Status World::SetCharacterState(BodyId id, const CharacterState& state) {
  const absl::StatusOr<uint32_t> index =
      internal::FindCharacter(simulation_->state, id);
  if (!index.ok()) return index.status();
  if (absl::Status status = Validate(state); !status.ok()) return status;
  internal::SetCrouching(*simulation_, *index, state.crouching);
  WakeGroundOf(simulation_->state, simulation_->state.characters.at(*index));
  WakeGroundOf(simulation_->state, state);
  simulation_->state.characters.at(*index) = state;
  simulation_->state.characters_unsettled = true;
  return absl::OkStatus();
}

absl::StatusOr<CharacterState> World::GetCharacterState(BodyId id) const {
  const absl::StatusOr<uint32_t> index =
      internal::FindCharacter(simulation_->state, id);
  if (!index.ok()) return index.status();
  return simulation_->state.characters.at(*index);
}

std::span<const BodyId> World::changed_characters() const {
  return simulation_->state.changed_characters;
}

}  // namespace physd

#include "core/world/reactions.h"

#include <algorithm>
#include <tuple>
#include <variant>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "core/mechanics/characters/knockback.h"
#include "core/mechanics/reactions.h"
#include "core/world/characters.h"
#include "core/world/edits.h"

namespace physd::internal {

namespace {

void Kick(Simulation& simulation, uint32_t index, Vec3 kick) {
  State& state = simulation.state;
  const Body& body = state.bodies[index];
  if (body.dynamic())
    SetVelocities(simulation, index, body.linear + kick, body.angular);
  const auto character = state.characters.find(index);
  if (character == state.characters.end()) return;
  Launch(state, index, ToFloat(character->second.momentum) + kick);
  state.changed_characters.push_back(body.id);
}

void Disable(Simulation& simulation, uint32_t index, const Event& event) {
  BodyProperties properties = *simulation.state.body_details[index].properties;
  if (std::exchange(properties.disabled, true)) return;
  ChangeProperties(simulation, index, properties);
  simulation.state.events.push_back(event);
}

void Remove(Simulation& simulation, uint32_t index, const Action& action) {
  State& state = simulation.state;
  BodyRemoved removed = {action.body, action.cause};
  for (const uint32_t collider : state.bodies[index].colliders)
    removed.colliders.push_back(state.colliders[collider].id);
  for (const uint32_t joint : state.body_details[index].joints)
    removed.joints.push_back(state.joint_details[joint].id);
  DestroyBody(simulation, index);
  state.events.emplace_back(std::move(removed));
}

}  // namespace

void React(Simulation& simulation, size_t first_event) {
  const State& state = simulation.state;
  // A body that arrives with several colliders at once is kicked once.
  absl::flat_hash_set<std::tuple<ReactionEffect, ColliderId, BodyId>> done;
  for (const Action& action : DecideReactions(state, first_event)) {
    const uint32_t index = IndexOf(state.body_of_id, action.body);
    if (index == kNone ||
        !done.emplace(action.effect, action.cause, action.body).second)
      continue;
    if (action.effect == ReactionEffect::kNone)
      Kick(simulation, index, action.kick);
    if (simulation.structure_held) continue;
    if (action.effect == ReactionEffect::kDisable)
      Disable(simulation, index, BodyDisabled{action.body, action.cause});
    if (action.effect == ReactionEffect::kRemove)
      Remove(simulation, index, action);
  }
}

// A sweep may have brought it back.
void DisableLost(Simulation& simulation, uint32_t index, bool non_finite) {
  const Body& body = simulation.state.bodies[index];
  if (non_finite || (!simulation.structure_held &&
                     !InBounds(simulation.state.settings, body)))
    Disable(simulation, index, BodyLost{body.id, non_finite});
}

}  // namespace physd::internal

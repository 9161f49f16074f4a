#include "core/world/components.h"

#include <vector>

#include "core/state/body_pairs.h"
#include "core/state/waking.h"
#include "core/world/edits.h"

namespace physd::internal {
namespace {

template <typename Table>
void ListIf(bool wanted, uint32_t index, Table& table) {
  if (wanted) {
    table.try_emplace(index);
  } else {
    table.erase(index);
  }
}

void ListIfCharacter(State& state, uint32_t index,
                     const BodyProperties& properties) {
  if (const auto known = state.characters.find(index);
      known != state.characters.end())
    WakeGroundOf(state, known->second);
  ListIf(properties.character.has_value(), index, state.characters);
  state.characters_unsettled |= properties.character.has_value();
  if (!properties.character) state.components.foot_loads.erase(index);
}

// A new parent starts from where the body is.
void ListIfAttached(State& state, uint32_t index, const BodyProperties& old,
                    const BodyProperties& properties) {
  if (old.attachment == properties.attachment) return;
  Components& all = state.components;
  if (old.attachment) all.children.erase({old.attachment->parent, index});
  all.attachments.erase(index);
  if (!properties.attachment) return;
  all.children.emplace(properties.attachment->parent, index);
  all.attachments.try_emplace(index);
  state.targets.erase(index);
}

void List(State& state, uint32_t index, const BodyProperties& old,
          const BodyProperties& properties) {
  Components& all = state.components;
  ListIfCharacter(state, index, properties);
  ListIfAttached(state, index, old, properties);
  ListIf(properties.vehicle.has_value(), index, all.vehicles);
  if (properties.max_linear_speed || properties.max_angular_speed) {
    all.speed_limited.insert(index);
  } else {
    all.speed_limited.erase(index);
  }
}

// What rested on the body may now pass through it.
void Refilter(Simulation& simulation, uint32_t index) {
  State& state = simulation.state;
  for (const uint32_t collider : state.bodies[index].colliders) {
    WakeNeighbors(state, collider);
    state.colliders[collider].selective =
        IsSelective(*state.body_details[index].properties);
  }
  state.characters_unsettled = true;
  RevisitBody(simulation, index);
}

}  // namespace

void ListComponents(State& state, uint32_t index, const BodyProperties& old) {
  List(state, index, old, *state.body_details[index].properties);
}

void ForgetComponents(State& state, uint32_t index) {
  List(state, index, *state.body_details[index].properties, {});
  state.components.forces.erase(index);
  state.components.submersions.erase(index);
}

void RevisitSelection(Simulation& simulation, uint32_t index) {
  Refilter(simulation, index);
  RevisitFollowers(simulation, simulation.state.bodies[index].id);
}

// One whose parent has gone stops where it is.
void RevisitFollowers(Simulation& simulation, BodyId id) {
  State& state = simulation.state;
  std::vector<Follower> followers;
  AppendFollowers(state, id, followers);
  for (const auto& [index, parent] : followers) {
    Refilter(simulation, index);
    Wake(state, index);
    if (parent == kWorldBody)
      state.bodies[index].linear = state.bodies[index].angular = Vec3(0);
  }
}

void PlaceFollowers(Simulation& simulation,
                    std::span<const Follower> followers) {
  State& state = simulation.state;
  for (const Follower& follower : followers) {
    Body& body = state.bodies[follower.body];
    if (follower.parent == kWorldBody || body.disabled) continue;
    const Placement placement = PlacementOfFollower(state, follower);
    if (placement.center == body.center && placement.rotation == body.rotation)
      continue;
    NoteEdit(simulation, follower.body);
    static_cast<Placement&>(body) = placement;
    InvalidateBody(simulation, follower.body);
  }
}

}  // namespace physd::internal

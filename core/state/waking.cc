#include "core/state/waking.h"

#include <vector>

#include "core/base/assert.h"
#include "core/state/contact_graph.h"

namespace physd::internal {

namespace {

void TakeSlot(State& state, uint32_t index) {
  Body& body = state.bodies[index];
  PHYSD_ASSERT(!body.awake() && body.type != BodyType::kStatic);
  body.slot = state.awake_bodies.size();
  body.island = kNone;
  body.still_seconds = 0;
  state.asleep_on_request.erase(index);
  state.awake_bodies.push_back(index);
  for (const uint32_t collider : body.colliders) {
    for (const uint32_t contact : state.colliders[collider].contacts) {
      ListAsAwake(state, contact);
    }
  }
  if (!body.dynamic()) return;
  for (const uint32_t joint : state.body_details[index].joints)
    ListJoint(state, joint);
}

void WakeIfDynamic(State& state, uint32_t body) {
  if (state.bodies[body].dynamic()) Wake(state, body);
}

}  // namespace

void Wake(State& state, uint32_t body) {
  Body& record = state.bodies[body];
  record.still_seconds = 0;
  if (!state.sleep_requests.empty()) state.sleep_requests.erase(body);
  if (record.awake() || record.type == BodyType::kStatic) return;
  const uint32_t island = record.island;
  if (island == kNone) {
    TakeSlot(state, body);
    WakeJointed(state, body);
    return;
  }
  for (const uint32_t member : state.islands[island]) TakeSlot(state, member);
  state.islands.Remove(island);
}

void WakeNeighbors(State& state, uint32_t collider) {
  state.components.ground_edited |=
      state.colliders[collider].type != BodyType::kDynamic;
  for (const uint32_t index : state.colliders[collider].contacts) {
    const Contact& contact = state.contacts[index];
    if (contact.manifolds.empty() && !state.colliders[collider].medium)
      continue;
    WakeIfDynamic(state, contact.body_a);
    WakeIfDynamic(state, contact.body_b);
  }
}

void WakeJointed(State& state, uint32_t body) {
  for (const uint32_t index : state.body_details[body].joints) {
    WakeIfDynamic(state, state.joints[index].body_a);
    WakeIfDynamic(state, state.joints[index].body_b);
  }
  for (const UserConstraint& user : state.constraints) {
    if (user.body_a == body) WakeIfDynamic(state, user.body_b);
    if (user.body_b == body) WakeIfDynamic(state, user.body_a);
  }
}

void WakeGroundOf(State& state, const CharacterState& character) {
  WakeIfDynamic(state, state.BodyOrWorld(character.ground_body));
}

void ListJoint(State& state, uint32_t joint) {
  if (std::exchange(state.joints[joint].listed, true)) return;
  state.awake_joints.push_back(joint);
  state.joints_changed = true;
}

void ReleaseSlot(State& state, Body& body) {
  if (!body.awake()) return;
  state.bodies[SwapRemove(state.awake_bodies, body.slot)].slot = body.slot;
  body.slot = 0;
}

}  // namespace physd::internal

#include "core/world/edits.h"

#include <utility>

#include "core/dynamics/joints/joint_graph.h"
#include "core/mechanics/couplings.h"
#include "core/state/contact_graph.h"
#include "core/state/waking.h"
#include "core/world/body_setup.h"
#include "core/world/components.h"

namespace physd::internal {

void DefineCollider(Simulation& simulation, uint32_t collider,
                    ColliderDefinition definition) {
  definition.id = {};
  simulation.state.collider_definitions[collider] =
      simulation.shared_colliders.Share(definition);
}

void DefineJoint(Simulation& simulation, uint32_t joint,
                 JointDefinition definition) {
  if (auto* pulley = std::get_if<PulleyJoint>(&definition.kind);
      pulley != nullptr && !pulley->length)
    pulley->length = TautLength(simulation.state, definition);
  simulation.state.joint_details[joint] = {
      std::exchange(definition.id, {}),
      std::exchange(definition.body_a, {}),
      std::exchange(definition.body_b, {}),
      std::exchange(definition.frame_a, {}),
      std::exchange(definition.frame_b, {}),
      simulation.shared_joints.Share(definition)};
}

uint32_t CreateCollider(Simulation& simulation, uint32_t body,
                        const ColliderDefinition& definition) {
  State& state = simulation.state;
  const uint32_t index = state.colliders.Add();
  state.collider_bounds.resize(state.colliders.end());
  const ColliderId id = definition.id != ColliderId{}
                            ? definition.id
                            : ColliderId{simulation.next_collider_id++};
  DefineCollider(simulation, state.collider_definitions.Add(), definition);
  state.collider_of_id.emplace(id, index);
  state.colliders[index].id = id;
  state.colliders[index].body = body;
  state.colliders[index].fresh = !simulation.rebuilding;
  if (!simulation.rebuilding) state.fresh_colliders.push_back(index);
  simulation.history.NoteAddition(state, index);
  state.components.ground_edited |= !state.bodies[body].dynamic();
  state.bodies[body].colliders.push_back(index);
  ApplyColliderDefinition(state, index);
  return index;
}

void DestroyCollider(Simulation& simulation, uint32_t collider) {
  State& state = simulation.state;
  const Collider& record = state.colliders[collider];
  WakeNeighbors(state, collider);
  while (!record.contacts.empty())
    DestroyContact(state, record.contacts.back(), EndReason::kRemoved);
  simulation.broad_phase.Remove(collider);
  if (record.sensor) --state.sensor_count;
  if (record.reacts) --state.reaction_count;
  if (record.medium) --state.components.medium_count;
  state.characters_unsettled = true;
  simulation.history.NoteEdit(state, collider);
  state.collider_of_id.erase(state.colliders[collider].id);
  state.colliders.Remove(collider);
  state.collider_bounds[collider] = {};
  state.collider_definitions.Remove(collider);
}

void DestroyBody(Simulation& simulation, uint32_t index) {
  State& state = simulation.state;
  Wake(state, index);
  WakeJointed(state, index);
  std::erase_if(state.constraints, [&](const UserConstraint& user) {
    return user.body_a == index || user.body_b == index;
  });
  ForgetComponents(state, index);
  const std::vector<uint32_t>& joints = state.body_details[index].joints;
  while (!joints.empty()) DestroyJoint(simulation, joints.back());
  for (const uint32_t collider : state.bodies[index].colliders)
    DestroyCollider(simulation, collider);
  ReleaseSlot(state, state.bodies[index]);
  state.targets.erase(index);
  state.lifts.erase(index);
  simulation.stale_masses.erase(index);
  const BodyId id = state.bodies[index].id;
  state.body_of_id.erase(id);
  state.bodies.Remove(index);
  state.body_details.Remove(index);
  RevisitFollowers(simulation, id);
}

void DestroyJoint(Simulation& simulation, uint32_t joint) {
  State& state = simulation.state;
  DetachJoint(state, joint);
  RevisitJointed(simulation, joint);
  state.joint_of_id.erase(state.joint_details[joint].id);
  state.joints.Remove(joint);
  state.joint_details.Remove(joint);
}

void RevisitJointed(Simulation& simulation, uint32_t joint) {
  State& state = simulation.state;
  const Body& a = state.bodies[state.joints[joint].body_a];
  const Body& b = state.bodies[state.joints[joint].body_b];
  // Either side would do, and a level's ground has many neighbours.
  const auto cost = [](const Body& body) {
    return std::pair(body.type, body.colliders.size());
  };
  RevisitBody(simulation, cost(a) < cost(b) ? state.joints[joint].body_a
                                            : state.joints[joint].body_b);
}

void RevisitBody(Simulation& simulation, uint32_t body) {
  State& state = simulation.state;
  for (const uint32_t collider : state.bodies[body].colliders) {
    DropUnfitContacts(state, collider);
    simulation.broad_phase.Revisit(collider);
  }
}

void NoteEdit(Simulation& simulation, uint32_t body) {
  for (const uint32_t collider : simulation.state.bodies[body].colliders)
    simulation.history.NoteEdit(simulation.state, collider);
}

void DropUnfitContacts(State& state, uint32_t collider) {
  const auto& contacts = state.colliders[collider].contacts;
  for (size_t i = contacts.size(); i-- > 0;) {
    const Contact& contact = state.contacts[contacts[i]];
    const Collider& a = state.colliders[contact.collider_a];
    const Collider& b = state.colliders[contact.collider_b];
    if (MayMeet(state, a, b) &&
        contact.overlap_only == IsOverlapOnly(state, a, b) &&
        contact.sensor == (a.sensor || b.sensor))
      continue;
    DestroyContact(state, contacts[i], EndReason::kFiltered);
  }
}

void InvalidateCollider(Simulation& simulation, uint32_t collider) {
  State& state = simulation.state;
  WakeNeighbors(state, collider);
  DropUnfitContacts(state, collider);
  for (const uint32_t contact : state.colliders[collider].contacts)
    RefreshContact(state, contact);
  simulation.broad_phase.Update(state, collider);
}

void UpdateMassIfStale(Simulation& simulation, uint32_t body) {
  if (simulation.stale_masses.erase(body) == 0) return;
  ApplyMass(simulation.state, body);
  ApplyProperties(simulation.state, body);
  InvalidateBody(simulation, body);
}

void UpdateStaleMasses(Simulation& simulation) {
  const auto& stale = simulation.stale_masses;
  while (!stale.empty()) UpdateMassIfStale(simulation, *stale.begin());
}

void InvalidateBody(Simulation& simulation, uint32_t body) {
  State& state = simulation.state;
  Wake(state, body);
  WakeJointed(state, body);
  for (const uint32_t collider : state.bodies[body].colliders)
    InvalidateCollider(simulation, collider);
  for (const uint32_t joint : state.body_details[body].joints)
    RefreshJoint(state, joint);
}

}  // namespace physd::internal

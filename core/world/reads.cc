// Reading a world.
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <tuple>
#include <vector>

#include "core/base/sort.h"
#include "core/collision/contact_events.h"
#include "core/dynamics/joints/joint_state.h"
#include "core/queries/queries.h"
#include "core/state/contact_graph.h"
#include "core/world/body_setup.h"
#include "core/world/edits.h"
#include "physd/world.h"

namespace physd {

namespace {

using internal::IndexOf;
using internal::kNone;
using internal::State;
using internal::Unknown;

template <typename Id>
std::vector<Id> SortedIds(const absl::flat_hash_map<Id, uint32_t>& indices) {
  std::vector<Id> ids;
  ids.reserve(indices.size());
  for (const auto& [id, index] : indices) ids.push_back(id);
  internal::Sort(ids);
  return ids;
}

// Returns read(index) for the record that has the id.
template <typename Id, typename Read>
auto ReadById(const absl::flat_hash_map<Id, uint32_t>& indices, Id id,
              Read read) -> absl::StatusOr<decltype(read(0))> {
  const uint32_t index = IndexOf(indices, id);
  if (index == kNone) return Unknown(id);
  return read(index);
}

internal::Queried ViewAt(const internal::Simulation& simulation,
                         std::optional<double> tick) {
  return {simulation.state, simulation.broad_phase, simulation.history, tick};
}

void AddTouch(const State& state, uint32_t index, std::vector<Touch>& touches) {
  const internal::Contact& contact = state.contacts[index];
  if (contact.touching) touches.push_back(DescribeContact(state, contact));
}

std::vector<Touch> InOrder(std::vector<Touch> touches) {
  internal::Sort(touches, {}, [](const Touch& touch) {
    const ColliderPair& pair = touch.pair;
    return std::tuple(pair.body_a, pair.body_b, pair.collider_a,
                      pair.collider_b);
  });
  return touches;
}

uint64_t HashOf(const BodyState& body) {
  const auto& [position, rotation] = body.pose;
  const Vector3& linear = body.linear_velocity;
  const Vector3& angular = body.angular_velocity;
  const std::array values = {position.x, position.y,
                             position.z, rotation.x,
                             rotation.y, rotation.z,
                             rotation.w, linear.x,
                             linear.y,   linear.z,
                             angular.x,  angular.y,
                             angular.z,  body.sleeping ? 1.0 : 0.0};
  return XXH3_64bits_withSeed(values.data(), sizeof(values),
                              static_cast<uint64_t>(body.id));
}

}  // namespace

void World::ForEachMovedBody(
    absl::FunctionRef<void(const BodyState&)> visit) const {
  const State& state = simulation_->state;
  for (const uint32_t index : simulation_->moved_bodies) {
    const internal::Body& body = state.bodies[index];
    if (body.last_step == state.tick) visit(body.GetState());
  }
}

// A sum, so that the order of the bodies does not matter.
uint64_t World::StateHash() const {
  const State& state = simulation_->state;
  uint64_t hash = 0;
  for (uint32_t i = 0; i < state.bodies.end(); ++i) {
    if (state.bodies[i].id != BodyId{})
      hash += HashOf(state.bodies[i].GetState());
  }
  return hash;
}

bool World::Contains(BodyId id) const {
  return simulation_->state.body_of_id.contains(id);
}
bool World::Contains(ColliderId id) const {
  return simulation_->state.collider_of_id.contains(id);
}
bool World::Contains(JointId id) const {
  return simulation_->state.joint_of_id.contains(id);
}
int World::body_count() const { return simulation_->state.body_of_id.size(); }
int World::awake_body_count() const {
  return simulation_->state.awake_bodies.size() - 1;
}
int World::collider_count() const {
  return simulation_->state.collider_of_id.size();
}
int World::joint_count() const { return simulation_->state.joint_of_id.size(); }
std::vector<BodyId> World::BodyIds() const {
  return SortedIds(simulation_->state.body_of_id);
}
std::vector<JointId> World::JointIds() const {
  return SortedIds(simulation_->state.joint_of_id);
}

std::vector<BodyId> World::BodiesPutToSleep() const {
  const State& state = simulation_->state;
  std::vector<BodyId> ids;
  for (const auto* bodies : {&state.sleep_requests, &state.asleep_on_request}) {
    for (const uint32_t body : *bodies) ids.push_back(state.bodies[body].id);
  }
  internal::Sort(ids);
  return ids;
}

absl::StatusOr<BodyDefinition> World::GetBody(BodyId id) const {
  const State& state = simulation_->state;
  return ReadById(state.body_of_id, id, [&](uint32_t index) {
    const BodyState now = state.bodies[index].GetState();
    BodyDefinition body = {id, now.pose, now.linear_velocity,
                           now.angular_velocity,
                           *state.body_details[index].properties};
    for (const uint32_t collider : state.bodies[index].colliders) {
      body.colliders.push_back(state.DefinitionOf(collider));
    }
    return body;
  });
}

absl::StatusOr<BodyProperties> World::GetProperties(BodyId id) const {
  const State& state = simulation_->state;
  return ReadById(state.body_of_id, id, [&](uint32_t index) {
    return *state.body_details[index].properties;
  });
}

const BodyProperties* World::FindProperties(BodyId id) const {
  const State& state = simulation_->state;
  return state.body_details[state.BodyOrWorld(id)].properties.get();
}

absl::StatusOr<BodyState> World::GetState(BodyId id) const {
  const State& state = simulation_->state;
  return ReadById(state.body_of_id, id, [&](uint32_t index) {
    return state.bodies[index].GetState();
  });
}

absl::StatusOr<MassProperties> World::GetMass(BodyId id) const {
  const State& state = simulation_->state;
  return ReadById(state.body_of_id, id,
                  [&](uint32_t index) { return ComputeMass(state, index); });
}

absl::StatusOr<std::vector<JointId>> World::GetJointsOf(BodyId id) const {
  const State& state = simulation_->state;
  return ReadById(state.body_of_id, id, [&](uint32_t index) {
    std::vector<JointId> ids;
    for (const uint32_t joint : state.body_details[index].joints)
      ids.push_back(state.joint_details[joint].id);
    internal::Sort(ids);
    return ids;
  });
}

absl::StatusOr<ColliderDefinition> World::GetCollider(ColliderId id) const {
  const State& state = simulation_->state;
  return ReadById(state.collider_of_id, id,
                  [&](uint32_t index) { return state.DefinitionOf(index); });
}

absl::StatusOr<BodyId> World::GetBodyOf(ColliderId id) const {
  const State& state = simulation_->state;
  return ReadById(state.collider_of_id, id, [&](uint32_t index) {
    return state.bodies[state.colliders[index].body].id;
  });
}

absl::StatusOr<JointDefinition> World::GetJoint(JointId id) const {
  const State& state = simulation_->state;
  return ReadById(state.joint_of_id, id, [&](uint32_t index) {
    return state.joint_details[index].Definition();
  });
}

absl::StatusOr<JointLoad> World::GetJointLoad(JointId id) const {
  const State& state = simulation_->state;
  return ReadById(state.joint_of_id, id, [&](uint32_t index) {
    return JointLoad{internal::ToPublic(state.joints[index].force),
                     internal::ToPublic(state.joints[index].torque)};
  });
}

absl::StatusOr<JointState> World::GetJointState(JointId id) const {
  const State& state = simulation_->state;
  return ReadById(state.joint_of_id, id,
                  [&](uint32_t index) { return MeasureJoint(state, index); });
}

std::vector<Touch> World::Touches() const {
  std::vector<Touch> touches;
  for (uint32_t i = 0; i < simulation_->state.contacts.end(); ++i)
    AddTouch(simulation_->state, i, touches);
  return InOrder(std::move(touches));
}

std::vector<ColliderPair> World::TouchingPairs() const {
  const State& state = simulation_->state;
  std::vector<ColliderPair> pairs;
  for (uint32_t i = 0; i < state.contacts.end(); ++i) {
    const internal::Contact& contact = state.contacts[i];
    if (contact.touching)
      pairs.push_back(PairOf(state, contact.collider_a, contact.collider_b));
  }
  return pairs;
}

absl::StatusOr<std::vector<Touch>> World::TouchesOf(
    BodyId id, std::optional<double> at_tick) const {
  const State& state = simulation_->state;
  if (absl::Status status = ViewAt(*simulation_, at_tick).CheckTick();
      !status.ok())
    return status;
  const uint32_t index = state.BodyOrWorld(id);
  if (index == internal::kWorldBody && !at_tick) return Unknown(id);
  std::vector<Touch> touches;
  for (const uint32_t collider : state.bodies[index].colliders) {
    for (const uint32_t contact : state.colliders[collider].contacts)
      AddTouch(state, contact, touches);
  }
  if (at_tick)
    simulation_->touch_log.Rewind(id, *at_tick, state.events, touches);
  return InOrder(std::move(touches));
}

std::optional<KinematicTarget> World::FindKinematicTarget(BodyId id) const {
  const State& state = simulation_->state;
  const auto found = state.targets.find(state.BodyOrWorld(id));
  return found == state.targets.end() ? std::nullopt
                                      : std::optional(found->second);
}

absl::StatusOr<std::vector<QueryHit>> World::Query(
    const RayCast& query, std::optional<double> at_tick) const {
  return RunQuery(ViewAt(*simulation_, at_tick), query);
}

absl::StatusOr<std::vector<QueryHit>> World::Query(
    const ShapeCast& query, std::optional<double> at_tick) const {
  return RunQuery(ViewAt(*simulation_, at_tick), query);
}

absl::StatusOr<std::vector<QueryHit>> World::Query(
    const Overlap& query, std::optional<double> at_tick) const {
  return RunQuery(ViewAt(*simulation_, at_tick), query);
}

absl::StatusOr<std::vector<QueryHit>> World::Query(
    const ClosestPoint& query, std::optional<double> at_tick) const {
  return RunQuery(ViewAt(*simulation_, at_tick), query);
}

void World::ForEachBodyNear(
    const Vector3& center, const Vector3& half_extents, double distance,
    absl::FunctionRef<void(BodyId, double gap)> visit) const {
  internal::ForEachBodyNear(ViewAt(*simulation_, {}),
                            internal::ToDouble(center),
                            internal::ToFloat(half_extents), distance, visit);
}

}  // namespace physd

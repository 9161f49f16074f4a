#include <algorithm>
#include <utility>

#include "core/dynamics/joints/joint_graph.h"
#include "core/state/waking.h"
#include "core/world/edits.h"
#include "physd/errors.h"
#include "physd/validation.h"
#include "physd/world.h"

namespace physd {

namespace {

using internal::IndexOf;
using internal::kNone;
using internal::State;
using internal::Unknown;

absl::Status CheckBodies(const State& state, BodyId a, BodyId b) {
  if (a != BodyId{} && !state.body_of_id.contains(a))
    return Unknown(a, "body_a");
  if (b != BodyId{} && !state.body_of_id.contains(b))
    return Unknown(b, "body_b");
  return absl::OkStatus();
}

absl::Status CheckJoint(const State& state, const JointDefinition& definition) {
  absl::Status status = Validate(definition);
  status.Update(CheckBodies(state, definition.body_a, definition.body_b));
  return status;
}

void WakeBoth(State& state, uint32_t a, uint32_t b) {
  for (const uint32_t body : {a, b}) {
    if (state.bodies[body].dynamic()) Wake(state, body);
  }
}

}  // namespace

absl::StatusOr<JointId> World::AddJoint(const JointDefinition& definition) {
  State& state = simulation_->state;
  absl::Status status = CheckJoint(state, definition);
  status.Update(internal::CheckNewId(state.joint_of_id, definition.id,
                                     simulation_->created_with.next_joint_id));
  status.Update(internal::CheckIdsLeft<JointId>(
      simulation_->next_joint_id, definition.id == JointId{} ? 1 : 0));
  if (!status.ok()) return status;
  const uint32_t index = state.joints.Add();
  DefineJoint(*simulation_, state.joint_details.Add(), definition);
  internal::JointDetails& stored = state.joint_details[index];
  if (stored.id == JointId{}) stored.id = JointId{simulation_->next_joint_id++};
  state.joint_of_id.emplace(stored.id, index);
  AttachJoint(state, index);
  RevisitJointed(*simulation_, index);
  return stored.id;
}

absl::Status World::RemoveJoint(JointId id) {
  const uint32_t index = IndexOf(simulation_->state.joint_of_id, id);
  if (index == kNone) return Unknown(id);
  DestroyJoint(*simulation_, index);
  return absl::OkStatus();
}

absl::Status World::UpdateJoint(const JointDefinition& definition) {
  State& state = simulation_->state;
  const uint32_t index = IndexOf(state.joint_of_id, definition.id);
  if (index == kNone) return Unknown(definition.id);
  if (absl::Status status = CheckJoint(state, definition); !status.ok())
    return status;
  const internal::JointDetails& stored = state.joint_details[index];
  internal::Joint& joint = state.joints[index];
  const bool same_bodies =
      stored.body_a == definition.body_a && stored.body_b == definition.body_b;
  if (same_bodies &&
      stored.rest->collide_connected == definition.collide_connected) {
    DefineJoint(*simulation_, index, definition);
    RefreshJoint(state, index);
    WakeBoth(state, joint.body_a, joint.body_b);
    return absl::OkStatus();
  }
  DetachJoint(state, index);
  RevisitJointed(*simulation_, index);
  if (!same_bodies) joint.parts.clear();
  DefineJoint(*simulation_, index, definition);
  AttachJoint(state, index);
  RevisitJointed(*simulation_, index);
  return absl::OkStatus();
}

absl::Status World::AddConstraint(std::shared_ptr<Constraint> constraint) {
  State& state = simulation_->state;
  if (constraint == nullptr)
    return AtField("constraint",
                   absl::InvalidArgumentError("must not be null"));
  const auto [a, b] = constraint->bodies();
  if (absl::Status status = CheckBodies(state, a, b); !status.ok())
    return status;
  state.constraints.push_back(
      {std::move(constraint), state.BodyOrWorld(a), state.BodyOrWorld(b)});
  WakeBoth(state, state.BodyOrWorld(a), state.BodyOrWorld(b));
  return absl::OkStatus();
}

absl::Status World::RemoveConstraint(const Constraint& constraint) {
  State& state = simulation_->state;
  const auto found = std::ranges::find_if(
      state.constraints, [&](const internal::UserConstraint& user) {
        return user.constraint.get() == &constraint;
      });
  if (found == state.constraints.end())
    return AtField("constraint", absl::NotFoundError("is not in this world"));
  WakeBoth(state, found->body_a, found->body_b);
  state.constraints.erase(found);
  return absl::OkStatus();
}

}  // namespace physd

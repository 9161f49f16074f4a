#include "core/mechanics/attachments.h"

#include <algorithm>

#include "core/dynamics/kinematic_targets.h"
#include "core/state/poses.h"
#include "core/state/waking.h"

namespace physd::internal {
namespace {

Placement PlacementAtOffset(const Body& child, const Body& parent,
                            const Placement& of_parent, const Pose& offset,
                            bool planar) {
  const Quat rotation =
      normalize(of_parent.rotation * ToFloat(offset.rotation));
  const DVec3 origin = of_parent.center +
                       Rotate(of_parent.rotation,
                              ToDouble(offset.position) - parent.local_center);
  const DVec3 center = clamp(origin + Rotate(rotation, child.local_center),
                             -2 * kLargestCoordinate, 2 * kLargestCoordinate);
  return {rotation, center * DVec3(1, 1, planar ? 0 : 1)};
}

Pose OffsetFrom(const Body& parent, const Body& child) {
  const Quat to_parent = conjugate(parent.rotation);
  const DVec3 position =
      Rotate(to_parent, ToDouble(child.GetPose().position) - parent.center) +
      parent.local_center;
  return {ToPublic(clamp(position, -kLargestCoordinate, kLargestCoordinate)),
          ToPublic(normalize(to_parent * child.rotation))};
}

// The offset moves evenly to its target.
Pose OffsetAfterStep(const AttachmentState& attachment) {
  if (attachment.ticks <= 1)
    return attachment.ticks == 1 ? attachment.target : *attachment.offset;
  const Quat from = ToFloat(attachment.offset->rotation);
  const Vec3 turn =
      ShortestTurn(ToFloat(attachment.target.rotation) * conjugate(from));
  return {ToPublic(mix(ToDouble(attachment.offset->position),
                       ToDouble(attachment.target.position),
                       1.0 / attachment.ticks)),
          ToPublic(normalize(
              RotationFromVector(turn / static_cast<float>(attachment.ticks)) *
              from))};
}

}  // namespace

// In a ring of attachments, the search would come back to where it began.
void AppendFollowers(const State& state, BodyId id,
                     std::vector<Follower>& followers) {
  const auto append_children = [&](BodyId parent) {
    const auto& children = state.components.children;
    for (auto child = children.lower_bound({parent, 0});
         child != children.end() && child->first == parent; ++child) {
      if (state.bodies[child->second].id != id)
        followers.push_back({child->second, state.BodyOrWorld(parent)});
    }
  };
  size_t next = followers.size();
  for (append_children(id); next < followers.size(); ++next)
    append_children(state.bodies[followers[next].body].id);
}

Placement PlacementOfFollower(State& state, const Follower& follower) {
  const Body& child = state.bodies[follower.body];
  const Body& parent = state.bodies[follower.parent];
  std::optional<Pose>& offset =
      state.components.attachments.at(follower.body).offset;
  if (!offset) {
    offset = OffsetFrom(parent, child);
    state.components.changed.attachments.push_back(child.id);
  }
  return PlacementAtOffset(child, parent, parent, *offset,
                           state.settings.planar);
}

// A ring has no parent that is not attached itself, so it is never listed.
void Attachments::Begin(const State& state) {
  followers_.clear();
  BodyId last{};
  for (const auto& [parent, child] : state.components.children) {
    if (std::exchange(last, parent) != parent &&
        !state.components.attachments.contains(state.BodyOrWorld(parent)))
      AppendFollowers(state, parent, followers_);
  }
  std::erase_if(followers_, [&](const Follower& follower) {
    return follower.parent == kWorldBody ||
           state.bodies[follower.body].disabled;
  });
}

void Attachments::Aim(State& state, BroadPhase& broad_phase) const {
  for (const auto& [index, parent_index] : followers_) {
    Body& child = state.bodies[index];
    const Body& parent = state.bodies[parent_index];
    const AttachmentState& attachment = state.components.attachments.at(index);
    if (!parent.awake() && attachment.ticks == 0) {
      child.linear = child.angular = Vec3(0);
      continue;
    }
    if (!child.awake()) Wake(state, index);
    const Placement goal = PlacementAtOffset(
        child, parent, PlacementAfterStep(state.tuning, parent),
        OffsetAfterStep(attachment), state.settings.planar);
    AimAt(goal, state.settings.tick_rate_hz, child);
    broad_phase.Follow(state, child, Bounds(), 0);
  }
  broad_phase.ApplyMoves(state);
}

void Attachments::CatchUp(State& state) const {
  for (const auto& [index, parent] : followers_) {
    if (state.bodies[parent].awake() && !state.bodies[index].awake())
      Wake(state, index);
  }
}

void Attachments::End(State& state, BroadPhase& broad_phase,
                      absl::btree_map<uint32_t, uint32_t>& carriers) const {
  for (const Follower& follower : followers_) {
    Body& child = state.bodies[follower.body];
    if (!child.awake()) continue;
    const Body& parent = state.bodies[follower.parent];
    AttachmentState& attachment =
        state.components.attachments.at(follower.body);
    const bool moves = attachment.ticks > 0;
    if (moves) {
      attachment.offset = OffsetAfterStep(attachment);
      if (--attachment.ticks == 0) attachment.target = {};
      state.components.changed.attachments.push_back(child.id);
    }
    static_cast<Placement&>(child) = PlacementOfFollower(state, follower);
    if (!moves) {
      child.linear =
          LimitSpeed(parent.VelocityAt(child.center - parent.center)) *
          child.free_linear();
      child.angular = parent.angular;
      const auto ridden = carriers.find(follower.parent);
      const uint32_t carrier =
          ridden == carriers.end() ? follower.parent : ridden->second;
      carriers[follower.body] = carrier;
    }
    broad_phase.Follow(state, child, Bounds(), 0);
  }
}

}  // namespace physd::internal

#include "server/frames/interest_filter.h"

#include <algorithm>
#include <variant>

#include "physd/validation.h"
#include "server/base/errors.h"
#include "server/codec/vectors.h"

namespace physd::server {
namespace {

constexpr int kMostListedBodies = 100'000;

absl::Status CheckExtent(const char* field, double size) {
  return CheckRange(field, size, 0, 1e9);
}

std::pair<ColliderId, ColliderId> KeyOf(const ColliderPair& pair) {
  return {pair.collider_a, pair.collider_b};
}

template <typename Set>
auto Sorted(const Set& set) {
  std::vector<typename Set::key_type> ids(set.begin(), set.end());
  std::ranges::sort(ids);
  return ids;
}

// Notes `id` as changed if it is seen now or was before.
template <typename Id>
void SetSeen(Id id, bool visible, absl::flat_hash_set<Id>& all,
             IdSet<Id>& changed) {
  if (visible) all.insert(id);
  if (visible || all.erase(id) > 0) changed.insert(id);
}

}  // namespace

absl::Status CheckInterest(const v1::Interest& interest) {
  const v1::Region& region = interest.region();
  absl::Status status = ValidatePoint(Read(region.center()), "region.center");
  status.Update(
      CheckExtent("region.half_extents.x", region.half_extents().x()));
  status.Update(
      CheckExtent("region.half_extents.y", region.half_extents().y()));
  status.Update(
      CheckExtent("region.half_extents.z", region.half_extents().z()));
  status.Update(CheckExtent("region.radius", region.radius()));
  status.Update(CheckExtent("region.margin", region.margin()));
  status.Update(CheckRange("min_impulse", interest.min_impulse(), 0, 1e30));
  if (interest.bodies_size() <= kMostListedBodies) return status;
  return InvalidField("bodies", "takes at most ", kMostListedBodies,
                      " ids, but has ", interest.bodies_size());
}

InterestFilter::InterestFilter(const Model& model, const v1::Interest& interest)
    : model_(model),
      interest_(interest),
      selects_(interest.has_layers() || !interest.bodies().empty()) {
  for (const uint64_t id : interest.bodies()) listed_.insert(BodyId{id});
  if (interest.has_region()) region_.emplace(model.world(), interest.region());
  Changes all;
  if (selects_ || !region_) {
    for (const BodyId id : model.BodyIds()) all.bodies.insert(id);
  }
  Follow(std::make_shared<TickChanges>(model, all));
}

std::vector<BodyId> InterestFilter::BodyIds() const { return Sorted(bodies_); }

std::vector<JointId> InterestFilter::JointIds() const {
  return Sorted(joints_);
}

// At least one body of each pair is seen. If both are, the first lists it.
std::vector<Touch> InterestFilter::Touches() const {
  std::vector<Touch> touches;
  for (const BodyId id : bodies_) {
    const std::vector<Touch> of_body = *model_.world().TouchesOf(id);
    for (const Touch& touch : of_body) {
      if ((touch.pair.body_a == id || !Sees(touch.pair.body_a)) &&
          touches_.contains(KeyOf(touch.pair)))
        touches.push_back(touch);
    }
  }
  std::ranges::sort(touches, {},
                    [](const Touch& touch) { return KeyOf(touch.pair); });
  return touches;
}

// A body that has gone may have come within the same tick.
bool InterestFilter::WasNear(BodyId id, const Vector3& point) const {
  return Sees(id) || IsNear(id) || region_->went().contains(id) ||
         (!model_.world().Contains(id) && region_->Contains(point));
}

// What is seen is near, and that is the quicker to ask.
bool InterestFilter::Covers(const ColliderPair& pair) const {
  const auto near = [&](BodyId id) { return Sees(id) || IsNear(id); };
  return near(pair.body_a) && near(pair.body_b) &&
         (IsSelected(pair.body_a) || IsSelected(pair.body_b));
}

// A collider that has gone may have been in any layer.
bool InterestFilter::Passes(const Touch& touch) const {
  const auto in_layers = [&](ColliderId id) {
    const absl::StatusOr<ColliderDefinition> collider =
        model_.world().GetCollider(id);
    return !collider.ok() ||
           (collider->filter.layers & interest_.event_layers()) != 0;
  };
  const ColliderPair& pair = touch.pair;
  const auto wanted = [&](BodyId id) {
    return IsSelected(id) || (listed_.contains(id) && !interest_.has_layers());
  };
  return (pair.sensor || touch.impulse >= interest_.min_impulse()) &&
         WasNear(pair.body_a, touch.point) &&
         WasNear(pair.body_b, touch.point) &&
         (wanted(pair.body_a) || wanted(pair.body_b)) &&
         (!interest_.has_event_layers() || in_layers(pair.collider_a) ||
          in_layers(pair.collider_b));
}

bool InterestFilter::Passes(const Event& event) {
  return std::visit(
      [&]<typename Kind>(const Kind& kind) {
        if constexpr (std::is_same_v<Kind, CollisionStarted>) {
          return Passes(static_cast<const Touch&>(kind)) &&
                 touches_.insert(KeyOf(kind.pair)).second;
        } else if constexpr (std::is_same_v<Kind, CollisionEnded>) {
          return touches_.erase(KeyOf(kind.pair)) > 0;
        } else if constexpr (std::is_same_v<Kind, Impact>) {
          return Passes(static_cast<const Touch&>(kind));
        } else if constexpr (std::is_same_v<Kind, JointBroken>) {
          return Sees(kind.joint);
        } else if constexpr (std::is_same_v<Kind, DeepOverlap>) {
          return Covers(kind.pair);
        } else {
          return Sees(kind.body);
        }
      },
      event);
}

Changes InterestFilter::Follow(const std::shared_ptr<TickChanges>& tick) {
  tick_ = tick;
  const Changes& changes = tick->changes();
  Tables& tables = tick->tables();
  Changes seen = {.settings = changes.settings, .shapes = changes.shapes};
  if (selects_) {
    for (const BodyId id : changes.bodies) Select(id, tables.bodies);
  }
  if (region_) region_->Update(tables.bodies, tables.scratch);
  // A body that has gone stays selected for its last events.
  FollowEvents(changes, tables, seen);
  if (selects_) {
    for (const BodyId id : changes.bodies) {
      if (!model_.world().Contains(id)) selected_.erase(id);
    }
  }
  for (const BodyId id :
       FollowBodies(FindCrossers(changes, tables.bodies), seen)) {
    FollowAttached(id, seen);
    FollowPairs(id, seen);
  }
  for (const auto& [id, body] : tables.colliders)
    SetSeen(id, Sees(body), colliders_, seen.colliders);
  for (const auto& joint : tables.joints) FollowJoint(joint, seen);
  for (const ComponentOfBody& component : changes.component_states) {
    if (Sees(component.body)) seen.component_states.insert(component);
  }
  for (const BodyId id : changes.teleported) {
    if (Sees(id)) seen.teleported.insert(id);
  }
  for (const auto& field : changes.height_fields) {
    if (Sees(field.first)) seen.height_fields.insert(field);
  }
  FollowMotion(tables.bodies, seen);
  return seen;
}

void InterestFilter::Select(BodyId id, ChangedBodies& changed) {
  if ((!listed_.empty() && !listed_.contains(id)) ||
      !model_.world().Contains(id))
    return;
  if (!interest_.has_layers() ||
      (changed.LayersOf(id) & interest_.layers()) != 0) {
    selected_.insert(id);
  } else {
    selected_.erase(id);
  }
}

// Most events are far from a region, and one look at `near` tells.
void InterestFilter::FollowEvents(const Changes& changes, const Tables& tables,
                                  Changes& seen) {
  if (changes.events.empty()) return;
  // By row. The last is for kNoRow.
  std::vector<uint8_t> near(tables.bodies.rows().size() + 1, region_ ? 0 : 1);
  const auto at = [&](uint32_t row) -> uint8_t& {
    return near[std::min<size_t>(row, near.size() - 1)];
  };
  at(ChangedBodies::kNoRow) = 1;
  if (region_) {
    for (const RegionTracker::Member& member : region_->members())
      at(member.row) = 1;
    for (const BodyId id : region_->went()) at(tables.bodies.Find(id)) = 1;
  }
  for (size_t i = 0; i < changes.events.size(); ++i) {
    if (at(tables.event_rows[i]) == 0) continue;
    const Event* physical = std::get_if<Event>(&changes.events[i].what);
    if (physical == nullptr || Passes(*physical)) seen.Add(changes.events[i]);
  }
}

IdSet<BodyId> InterestFilter::FindCrossers(const Changes& changes,
                                           const ChangedBodies& changed) const {
  if (!region_) return changes.bodies;
  IdSet<BodyId> crossers = region_->came();
  crossers.Merge(region_->went());
  if (changes.bodies.empty()) return crossers;
  for (const auto& [id, row, inside] : region_->members()) {
    if (row != ChangedBodies::kNoRow && changed.rows()[row].edited)
      crossers.insert(id);
  }
  return crossers;
}

std::vector<BodyId> InterestFilter::FollowBodies(const IdSet<BodyId>& crossers,
                                                 Changes& seen) {
  std::vector<BodyId> crossed;
  for (const BodyId id : crossers) {
    const bool exists = model_.world().Contains(id);
    const bool visible = exists && IsNear(id) && IsSelected(id);
    const bool crosses = visible != Sees(id);
    SetSeen(id, visible, bodies_, seen.bodies);
    if (crosses && visible) seen.entered.insert(id);
    if (exists && (crosses || (region_ && (region_->came().contains(id) ||
                                           region_->went().contains(id)))))
      crossed.push_back(id);
  }
  return crossed;
}

void InterestFilter::FollowAttached(BodyId id, Changes& seen) {
  const World& world = model_.world();
  for (const ColliderId collider : model_.CollidersOf(id))
    SetSeen(collider, Sees(id), colliders_, seen.colliders);
  const std::vector<JointId> joints = *world.GetJointsOf(id);
  for (const JointId joint : joints)
    FollowJoint(TickChanges::ChangedJoint::Of(world, joint), seen);
}

void InterestFilter::FollowJoint(const TickChanges::ChangedJoint& joint,
                                 Changes& seen) {
  const auto holds = [&](BodyId body) {
    return body == BodyId{} || Sees(body);
  };
  SetSeen(joint.id, joint.exists && holds(joint.body_a) && holds(joint.body_b),
          joints_, seen.joints);
}

// The events have been followed, so each pair that it has still touches.
void InterestFilter::FollowPairs(BodyId id, Changes& seen) {
  const World& world = model_.world();
  const std::vector<Touch> touches = *world.TouchesOf(id);
  for (const Touch& touch : touches) {
    if (!Covers(touch.pair)) {
      if (touches_.erase(KeyOf(touch.pair)) > 0)
        seen.Add(SyntheticEvent(world.tick(), PairLeft{touch.pair}));
    } else if (Passes(Event(CollisionStarted{touch}))) {
      seen.Add(SyntheticEvent(world.tick(), CollisionStarted{touch}));
    }
  }
}

// The rows of the changed bodies that it sees, in order; kNoRow may be among
// them.
template <typename Visit>
void InterestFilter::ForEachSeenRow(const ChangedBodies& changed,
                                    Visit visit) const {
  if (region_) {
    for (const RegionTracker::Member& member : region_->members()) {
      if (IsSelected(member.id)) visit(member.row);
    }
  } else if (bodies_.size() < changed.rows().size() / 4) {
    for (const BodyId id : BodyIds()) visit(changed.Find(id));
  } else {
    for (uint32_t row = 0; row < changed.rows().size(); ++row) {
      if (Sees(changed.rows()[row].pose.id)) visit(row);
    }
  }
}

void InterestFilter::FollowMotion(const ChangedBodies& changed, Changes& seen) {
  const std::span<const ChangedBodies::Row> rows = changed.rows();
  poses_.resize(std::min(bodies_.size(), rows.size()));
  auto next = poses_.begin();
  bool stepped = false;
  ForEachSeenRow(changed, [&](uint32_t index) {
    if (index == ChangedBodies::kNoRow || !rows[index].moved()) return;
    const ChangedBodies::Row& row = rows[index];
    *next++ = &row.pose;
    if (row.listed) seen.moved.insert(row.pose.id);
    stepped |= row.stepped;
  });
  poses_.erase(next, poses_.end());
  seen.stepped = stepped;
}

}  // namespace physd::server

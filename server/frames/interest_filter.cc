#include "server/frames/interest_filter.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <variant>

#include "absl/strings/str_cat.h"
#include "physd/validation.h"
#include "server/base/errors.h"
#include "server/codec/vectors.h"

namespace physd::server {

namespace {

constexpr int kMostListedBodies = 100'000;

absl::Status CheckSize(const char* field, double size) {
  return CheckRange(field, size, 0, 1e9);
}

InterestFilter::PairKey KeyOf(const ColliderPair& pair) {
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
             std::set<Id>& changed) {
  if (visible) all.insert(id);
  if (visible || all.erase(id) > 0) changed.insert(id);
}

}  // namespace

absl::Status CheckInterest(const v1::Interest& interest) {
  const v1::Region& region = interest.region();
  absl::Status status = ValidatePoint(Read(region.center()), "region.center");
  status.Update(CheckSize("region.half_extents.x", region.half_extents().x()));
  status.Update(CheckSize("region.half_extents.y", region.half_extents().y()));
  status.Update(CheckSize("region.half_extents.z", region.half_extents().z()));
  status.Update(CheckSize("region.radius", region.radius()));
  status.Update(CheckSize("region.margin", region.margin()));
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
  Changes all;
  if (selects_ || !interest.has_region())
    all.bodies.insert(model.BodyIds().begin(), model.BodyIds().end());
  Follow(all, {});
}

std::vector<BodyId> InterestFilter::BodyIds() const { return Sorted(bodies_); }

std::vector<JointId> InterestFilter::JointIds() const {
  return Sorted(joints_);
}

// A body that has gone may have come within the same tick.
bool InterestFilter::WasNear(BodyId id, const Vector3& point) const {
  if (IsNear(id) || was_near_.contains(id)) return true;
  if (model_.world().Contains(id) || !center_) return false;
  const Vector3 half = Read(interest_.region().half_extents());
  const auto gap = [](double offset, double size) {
    return std::max(0.0, std::abs(offset) - size);
  };
  return std::hypot(gap(point.x - center_->x, half.x),
                    gap(point.y - center_->y, half.y),
                    gap(point.z - center_->z, half.z)) <=
         interest_.region().radius();
}

void InterestFilter::Select(BodyId id) {
  const auto in_layers = [&](const ColliderDefinition& collider) {
    return (collider.filter.layers & interest_.layers()) != 0;
  };
  const bool selected =
      (listed_.empty() || listed_.contains(id)) &&
      (!interest_.has_layers() ||
       std::ranges::any_of(model_.world().GetBody(id)->colliders, in_layers));
  if (selected) {
    selected_.insert(id);
  } else {
    selected_.erase(id);
  }
}

void InterestFilter::FindNear() {
  const v1::Region& region = interest_.region();
  const World& world = model_.world();
  const Vector3 offset = Read(region.center());
  if (region.follow() == 0) {
    center_ = offset;
  } else if (world.Contains(BodyId{region.follow()})) {
    const Vector3 at = world.GetState(BodyId{region.follow()})->pose.position;
    center_ = {at.x + offset.x, at.y + offset.y, at.z + offset.z};
  }
  was_near_.swap(near_);
  near_.clear();
  if (!center_) return;
  world.ForEachBodyNear(*center_, Read(region.half_extents()),
                        region.radius() + region.margin(),
                        [&](BodyId id, double gap) {
                          if (gap <= region.radius() || was_near_.contains(id))
                            near_.insert(id);
                        });
}

bool InterestFilter::Covers(const ColliderPair& pair) const {
  return IsNear(pair.body_a) && IsNear(pair.body_b) &&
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
                 touches_.emplace(KeyOf(kind.pair), kind).second;
        } else if constexpr (std::is_same_v<Kind, CollisionEnded>) {
          return touches_.erase(KeyOf(kind.pair)) > 0;
        } else if constexpr (std::is_same_v<Kind, Impact>) {
          return Passes(static_cast<const Touch&>(kind));
        } else if constexpr (std::is_same_v<Kind, JointBroken>) {
          return Sees(kind.joint);
        } else if constexpr (std::is_same_v<Kind, DeepOverlap>) {
          return Covers(kind.pair);
        } else if constexpr (std::is_same_v<Kind, BodyLost> ||
                             std::is_same_v<Kind, CharacterCrushed>) {
          return Sees(kind.body);
        } else {
          return Sees(kind.body) || Sees(kind.cause);
        }
      },
      event);
}

// The bodies that may have come or gone, in order of id.
std::vector<BodyId> InterestFilter::FindCrossers(const Changes& changes) const {
  std::vector<BodyId> crossers(changes.bodies.begin(), changes.bodies.end());
  for (const BodyId id : near_) {
    if (!was_near_.contains(id)) crossers.push_back(id);
  }
  for (const BodyId id : was_near_) {
    if (!near_.contains(id)) crossers.push_back(id);
  }
  std::ranges::sort(crossers);
  crossers.erase(std::unique(crossers.begin(), crossers.end()), crossers.end());
  return crossers;
}

void InterestFilter::FollowContents(const Changes& changes,
                                    const std::vector<BodyId>& crossers,
                                    Changes& seen) {
  const World& world = model_.world();
  std::set<ColliderId> colliders = changes.colliders;
  std::set<JointId> joints = changes.joints;
  for (const BodyId id : crossers) {
    const bool visible = world.Contains(id) && IsNear(id) && IsSelected(id);
    const bool crosses = visible != Sees(id);
    SetSeen(id, visible, bodies_, seen.bodies);
    if (!crosses || !world.Contains(id)) continue;
    if (visible) seen.entered.insert(id);
    for (const ColliderId collider : model_.CollidersOf(id))
      colliders.insert(collider);
    const std::vector<JointId> attached = *world.GetJointsOf(id);
    joints.insert(attached.begin(), attached.end());
  }
  for (const ColliderId id : colliders)
    SetSeen(id, world.Contains(id) && Sees(*world.GetBodyOf(id)), colliders_,
            seen.colliders);
  const auto holds = [&](BodyId body) {
    return body == BodyId{} || Sees(body);
  };
  for (const JointId id : joints) {
    const absl::StatusOr<JointDefinition> joint = world.GetJoint(id);
    SetSeen(id, joint.ok() && holds(joint->body_a) && holds(joint->body_b),
            joints_, seen.joints);
  }
}

void InterestFilter::FollowPairs(const std::vector<BodyId>& crossers,
                                 Changes& seen) {
  const World& world = model_.world();
  if (!crossers.empty()) {
    std::erase_if(touches_, [&](const auto& entry) {
      if (Covers(entry.second.pair)) return false;
      seen.Add({world.tick(), PairLeft{entry.second.pair}});
      return true;
    });
  }
  for (const BodyId id : crossers) {
    if (!seen.entered.contains(id) &&
        (!near_.contains(id) || was_near_.contains(id)))
      continue;
    const std::vector<Touch> touches = *world.TouchesOf(id);
    for (const Touch& touch : touches) {
      if (Covers(touch.pair) && Passes(Event(CollisionStarted{touch})))
        seen.Add({world.tick(), CollisionStarted{touch}});
    }
  }
}

void InterestFilter::FollowMotion(const Changes& changes,
                                  const BodySet& stepped, Changes& seen) const {
  const BodySet* fewer = stepped.size() < bodies_.size() ? &stepped : &bodies_;
  const BodySet* more = fewer == &stepped ? &bodies_ : &stepped;
  for (const BodyId id : *fewer) {
    if (more->contains(id)) seen.moved.insert(id);
  }
  for (const BodyId id : changes.moved) {
    if (Sees(id)) seen.moved.insert(id);
  }
  for (const BodyId id : changes.component_states) {
    if (Sees(id)) seen.component_states.insert(id);
  }
}

Changes InterestFilter::Follow(const Changes& changes, const BodySet& stepped) {
  Changes seen = {.settings = changes.settings, .shapes = changes.shapes};
  for (const BodyId id : changes.bodies) {
    if (selects_ && model_.world().Contains(id)) Select(id);
  }
  if (interest_.has_region()) FindNear();
  for (const TimedEvent& event : changes.events) {
    const Event* physical = std::get_if<Event>(&event.what);
    if (physical == nullptr || Passes(*physical)) seen.Add(event);
  }
  for (const BodyId id : changes.bodies) {
    if (!model_.world().Contains(id)) selected_.erase(id);
  }
  const std::vector<BodyId> crossers = FindCrossers(changes);
  FollowContents(changes, crossers, seen);
  FollowPairs(crossers, seen);
  FollowMotion(changes, stepped, seen);
  return seen;
}

}  // namespace physd::server

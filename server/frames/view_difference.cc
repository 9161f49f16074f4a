#include "server/frames/view_difference.h"

#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"

namespace physd::server {
namespace {

template <typename Id>
bool Shows(const View& view, Id id) {
  return view.filter == nullptr || view.filter->Sees(id);
}

std::vector<Touch> TouchesIn(const World& world, const View& view) {
  if (!view.has_collisions) return {};
  return view.filter == nullptr ? world.Touches() : view.filter->Touches();
}

// Those of `touches` that `others` lacks.
std::vector<Touch> Without(std::vector<Touch> touches,
                           const std::vector<Touch>& others) {
  absl::flat_hash_set<std::pair<ColliderId, ColliderId>> pairs;
  for (const Touch& other : others)
    pairs.emplace(other.pair.collider_a, other.pair.collider_b);
  std::erase_if(touches, [&](const Touch& touch) {
    return pairs.contains({touch.pair.collider_a, touch.pair.collider_b});
  });
  return touches;
}

// Notes what `view` has and `other` lacks.
void AddOwnItems(const Model& model, const View& view, const View& other,
                 Changes& changes) {
  if (other.filter == nullptr) return;
  for (const BodyId id :
       view.filter ? view.filter->BodyIds() : model.BodyIds()) {
    if (Shows(other, id)) continue;
    changes.bodies.insert(id);
    for (const ColliderId collider : model.CollidersOf(id))
      changes.colliders.insert(collider);
  }
  for (const JointId id :
       view.filter ? view.filter->JointIds() : model.JointIds()) {
    if (!Shows(other, id)) changes.joints.insert(id);
  }
}

}  // namespace

Changes ViewDifference(const Model& model, const View& from, const View& to) {
  const World& world = model.world();
  Changes changes;
  AddOwnItems(model, to, from, changes);
  changes.entered = changes.bodies;
  AddOwnItems(model, from, to, changes);
  if ((to.has_poses && !from.has_poses) ||
      (to.has_states && !from.has_states)) {
    for (const BodyId id : to.filter ? to.filter->BodyIds() : model.BodyIds())
      changes.bodies.insert(id);
  }
  const std::vector<Touch> before = TouchesIn(world, from);
  const std::vector<Touch> after = TouchesIn(world, to);
  for (const Touch& touch : Without(before, after))
    changes.Add(SyntheticEvent(world.tick(), PairLeft{touch.pair}));
  for (const Touch& touch : Without(after, before))
    changes.Add(SyntheticEvent(world.tick(), CollisionStarted{touch}));
  return changes;
}

}  // namespace physd::server

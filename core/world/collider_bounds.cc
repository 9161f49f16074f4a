// The tight bounds of colliders. Those of the broad phase are grown.
#include <vector>

#include "core/world/edits.h"
#include "physd/world.h"

namespace physd {
namespace internal {
namespace {

// It is filled in place. A copy of doubles that were just stored would stall.
void AppendTightBounds(const State& state, uint32_t index,
                       std::vector<ColliderBounds>& list) {
  const Collider& collider = state.colliders[index];
  const Body& body = state.bodies[collider.body];
  ColliderBounds& added = list.emplace_back();
  PlacedShape placed;
  collider.Place(body, body.center, placed);
  const Bounds bounds = placed.GetBounds();
  added.body = body.id;
  added.low = ToPublic(body.center + DVec3(bounds.low));
  added.high = ToPublic(body.center + DVec3(bounds.high));
}

}  // namespace
}  // namespace internal

void World::AppendBounds(BodyId id, std::vector<ColliderBounds>& bounds) const {
  const internal::State& state = simulation_->state;
  for (const uint32_t collider : state.bodies[state.BodyOrWorld(id)].colliders)
    internal::AppendTightBounds(state, collider, bounds);
}

void World::AppendBoundsNear(const Vector3& center, const Vector3& half_extents,
                             std::vector<ColliderBounds>& bounds) const {
  using internal::Vec3;
  const internal::BroadPhase& broad_phase = simulation_->broad_phase;
  const Vec3 offset = internal::ToDouble(center) - broad_phase.origin();
  const Vec3 half = internal::ToFloat(half_extents);
  // The second term covers the rounding to floats.
  const auto searched =
      internal::Bounds::Around(offset, half + 4e-7F * (abs(offset) + half));
  for (const BodyType type :
       {BodyType::kStatic, BodyType::kKinematic, BodyType::kDynamic}) {
    broad_phase.tree(type).ForEachOverlap(searched, [&](uint32_t collider) {
      internal::AppendTightBounds(simulation_->state, collider, bounds);
    });
  }
}

}  // namespace physd

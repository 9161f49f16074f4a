// The tight bounds of colliders. Those of the broad phase are grown.
#include <vector>

#include "core/world/edits.h"
#include "physd/world.h"

namespace physd {
namespace internal {
namespace {

ColliderBounds TightBoundsOf(const State& state, uint32_t index) {
  const Collider& collider = state.colliders[index];
  const Body& body = state.bodies[collider.body];
  const Bounds bounds = collider.Place(body, body.center).GetBounds();
  return {body.id, ToPublic(body.center + DVec3(bounds.low)),
          ToPublic(body.center + DVec3(bounds.high))};
}

}  // namespace
}  // namespace internal

void World::AppendBounds(BodyId id, std::vector<ColliderBounds>& bounds) const {
  const internal::State& state = simulation_->state;
  for (const uint32_t collider : state.bodies[state.BodyOrWorld(id)].colliders)
    bounds.push_back(internal::TightBoundsOf(state, collider));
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
      bounds.push_back(internal::TightBoundsOf(simulation_->state, collider));
    });
  }
}

}  // namespace physd

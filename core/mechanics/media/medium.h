// What water and fields share. Both are sensors, so their contacts say which
// bodies are near them.
#ifndef PHYSD_CORE_MECHANICS_MEDIA_MEDIUM_H_
#define PHYSD_CORE_MECHANICS_MEDIA_MEDIUM_H_

#include "core/geometry/surface.h"
#include "core/mechanics/loads.h"

namespace physd::internal {

// Calls visit(medium) for each collider with water or a field whose bounds
// overlap those of `collider`.
template <typename Visit>
void ForEachMediumNear(const State& state, uint32_t collider, Visit visit) {
  for (const uint32_t index : state.colliders[collider].contacts) {
    const Contact& contact = state.contacts[index];
    const uint32_t other = contact.collider_a + contact.collider_b - collider;
    if (state.colliders[other].medium) visit(other);
  }
}

// A medium as seen from `origin`, at the time for which loads are measured.
struct PlacedMedium {
  PlacedMedium(const State& state, uint32_t collider, const DVec3& origin) {
    const Body& body = state.bodies[state.colliders[collider].body];
    const Placement placement = PlacementForLoads(state.tuning, body);
    shape = state.colliders[collider].Place(placement, origin);
    velocity = body.VelocityAt(origin - placement.center);
  }

  // In world axes, of a current or a wind in the collider's frame.
  Vec3 Flow(const Vector3& local) const {
    return velocity + shape.rotation * ToFloat(local);
  }

  PlacedShape shape;
  // Of its body, at the origin.
  Vec3 velocity;
};

// A fluid's hold on one collider.
struct Drag {
  // The fluid's velocity.
  Vec3 flow;
  // From the body's centre of mass to where it acts.
  Vec3 arm;
  // Force per speed.
  float linear = 0;
  // Force per speed squared and facing area.
  float quadratic = 0;
};

// Each of the shape's axes has its own facing area, so a keel resists sideways.
void AddDrag(const Drag& drag, const Body& body, const PlacedShape& shape,
             Load& load);

}  // namespace physd::internal

#endif  // PHYSD_CORE_MECHANICS_MEDIA_MEDIUM_H_

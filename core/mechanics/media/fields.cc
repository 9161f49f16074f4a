#include "core/mechanics/media/fields.h"

#include <algorithm>

#include "absl/container/inlined_vector.h"
#include "core/base/sort.h"
#include "core/mechanics/media/medium.h"

namespace physd::internal {
namespace {

// Gravity falls with the square of the distance outside a uniform planet, and
// in proportion to it towards the middle.
Vec3 RadialAcceleration(const Field& field, const PlacedShape& shape) {
  const double distance = length(shape.position);
  double strength = field.radial_acceleration;
  if (field.planet_radius) {
    const double radii = distance / *field.planet_radius;
    strength *= radii > 1 ? 1 / (radii * radii) : radii;
  }
  return distance > 0 ? shape.position * (strength / distance) : DVec3(0);
}

void AddAir(const State& state, const Body& body, const Placement& placement,
            const Air& air, Vec3 flow, Load& load) {
  for (const uint32_t index : body.colliders) {
    const Collider& collider = state.colliders[index];
    if (collider.sensor) continue;
    const PlacedShape shape = collider.Place(placement, placement.center);
    AddDrag({.flow = flow,
             .arm = Vec3(shape.position) +
                    shape.rotation * SurfaceOf(*collider.shape).centroid,
             .quadratic =
                 static_cast<float>(air.density * air.drag_coefficient / 2)},
            body, shape, load);
  }
}

}  // namespace

FieldEffect AddFields(const State& state, uint32_t body,
                      const Placement& placement, Load& load) {
  const Body& record = state.bodies[body];
  absl::InlinedVector<uint32_t, 4> fields;
  for (const uint32_t collider : record.colliders) {
    ForEachMediumNear(state, collider, [&](uint32_t medium) {
      if (state.collider_definitions[medium]->field) fields.push_back(medium);
    });
  }
  Sort(fields);
  fields.erase(std::unique(fields.begin(), fields.end()), fields.end());
  FieldEffect effect;
  for (const uint32_t index : fields) {
    const Field& field = *state.collider_definitions[index]->field;
    const PlacedMedium medium(state, index, placement.center);
    if (!medium.shape.Contains(Vec3(0))) continue;
    const Vec3 radial = RadialAcceleration(field, medium.shape);
    effect.acceleration +=
        radial + medium.shape.rotation * ToFloat(field.acceleration);
    if (field.planet_radius && field.radial_acceleration > 0)
      effect.of_planets += radial;
    if (!field.air) continue;
    AddAir(state, record, placement, *field.air, medium.Flow(field.air->wind),
           load);
    effect.windy |= medium.Flow(field.air->wind) != Vec3(0);
  }
  return effect;
}

}  // namespace physd::internal

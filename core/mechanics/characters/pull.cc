#include "core/mechanics/characters/pull.h"

#include "core/math/rotation.h"
#include "core/mechanics/media/fields.h"

namespace physd::internal {
namespace {

// One implicit step, as for a body, so that a light character is stable too.
Vec3 AccelerationBy(const Load& air, const Body& body, float mass,
                    float seconds) {
  if (mass == 0) return Vec3(0);
  const float slope = air.drag[0].x() + air.drag[1].y() + air.drag[2].z();
  return (air.force - air.drag * body.linear) / (mass + slope * seconds);
}

}  // namespace

Pull PullOn(const State& state, uint32_t body) {
  const Tuning& tuning = state.tuning;
  const BodyProperties& properties = *state.body_details[body].properties;
  const float scale = properties.gravity_scale;
  const float of_world = length(tuning.gravity);
  Pull pull = {.up = tuning.Up(),
               .weightless = of_world * scale == 0,
               .down = of_world * scale};
  if (state.components.medium_count == 0) return pull;
  const Body& record = state.bodies[body];
  Load air;
  const FieldEffect fields = AddFields(state, body, record, air);
  Vec3 more = fields.acceleration * scale +
              AccelerationBy(air, record, properties.character->mass,
                             tuning.step_seconds);
  if (length(fields.of_planets) > of_world) {
    pull = {.up = normalize(-fields.of_planets),
            .on_planet = true,
            .weightless = scale == 0};
    more += tuning.gravity * scale;
  }
  more = LimitSpeed(more) * record.free_linear();
  pull.down -= dot(more, pull.up);
  pull.level = Across(more, pull.up);
  return pull;
}

// From exactly upside down it rolls about z, as a planar character must.
Quat Upright(Quat rotation, Vec3 up) {
  const Vec3 own = rotation * UnitAlong(1);
  const Vec3 axis = NormalizeOr(cross(own, up), rotation * UnitAlong(2));
  return RotationFromVector(axis * AngleBetween(own, up)) * rotation;
}

}  // namespace physd::internal

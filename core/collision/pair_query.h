#ifndef PHYSD_CORE_COLLISION_PAIR_QUERY_H_
#define PHYSD_CORE_COLLISION_PAIR_QUERY_H_

#include "core/collision/collide.h"
#include "core/state/state.h"

namespace physd::internal {

inline Motion Predict(const Tuning& tuning, const Body& body,
                      const DVec3& origin) {
  if (body.type == BodyType::kStatic) return {};
  return {body.center - origin, body.linear * tuning.step_seconds,
          body.acceleration * tuning.fall_per_acceleration,
          body.angular * tuning.step_seconds};
}

// Sides a and b of a pair, as they lie and as the step is forecast to move
// them.
inline CollisionQuery QueryFor(const State& state, const Collider& of_a,
                               const Collider& of_b, float least_margin) {
  const Tuning& tuning = state.tuning;
  const Body& a = state.bodies[of_a.body];
  const Body& b = state.bodies[of_b.body];
  return {.a = of_a.Place(a, b.center),
          .b = of_b.Place(b, b.center),
          .motion = {Predict(tuning, a, b.center), Predict(tuning, b, b.center),
                     of_b.reach},
          .length_unit = tuning.length_unit,
          .least_margin = least_margin,
          .margin_limit = std::max(
              std::max(least_margin, kLeastMargin * tuning.length_unit),
              std::min(a.margin_limit, b.margin_limit)),
          .level = !a.dynamic()};
}

}  // namespace physd::internal

#endif  // PHYSD_CORE_COLLISION_PAIR_QUERY_H_

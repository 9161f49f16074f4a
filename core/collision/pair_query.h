#ifndef PHYSD_CORE_COLLISION_PAIR_QUERY_H_
#define PHYSD_CORE_COLLISION_PAIR_QUERY_H_

#include <array>
#include <cstddef>

#include "core/collision/collide.h"
#include "core/state/state.h"

namespace physd::internal {

// A ball's spin moves no part of its surface, and nor does a roller's. Leaving
// out the part t of a turn along the axis, while it tilts by u, misplaces the
// axis by about t u / 2, so that is done only while this is small.
inline Vec3 TurnThatMatters(const Collider& collider, const PlacedShape& placed,
                            Vec3 turn, float tolerance) {
  if (collider.symmetry != Symmetry::kAboutY)
    return collider.SurfaceTurn(turn, placed.rotation);
  const Vec3 tilt = collider.SurfaceTurn(turn, placed.rotation);
  const float squared = LengthSquared(tilt);
  if (squared < Square(kRoundingShare)) return Vec3(0);
  return squared * LengthSquared(turn - tilt) * Square(collider.reach) <
                 Square(2 * tolerance)
             ? tilt
             : turn;
}

inline Motion Predict(const Tuning& tuning, const Body& body,
                      const Collider& collider, const PlacedShape& placed,
                      const DVec3& origin) {
  if (body.type == BodyType::kStatic) return {};
  return {body.center - origin, body.linear * tuning.step_seconds,
          body.acceleration * tuning.fall_per_acceleration,
          TurnThatMatters(collider, placed, body.angular * tuning.step_seconds,
                          tuning.near_gap)};
}

// Sides a and b of a pair, as they lie and as the step is forecast to move
// them.
inline void SetQuery(const State& state, const Collider& of_a,
                     const Collider& of_b, float least_margin,
                     CollisionQuery& query) {
  const Tuning& tuning = state.tuning;
  const Body& a = state.bodies[of_a.body];
  const Body& b = state.bodies[of_b.body];
  of_a.Place(a, b.center, query.a);
  of_b.Place(b, b.center, query.b);
  query.motion.a = Predict(tuning, a, of_a, query.a, b.center);
  query.motion.b = Predict(tuning, b, of_b, query.b, b.center);
  query.motion.reach = of_b.reach;
  query.length_unit = tuning.length_unit;
  query.least_margin = least_margin;
  query.margin_limit =
      std::max(std::max(least_margin, kLeastMargin * tuning.length_unit),
               std::min(a.margin_limit, b.margin_limit));
  query.level = !a.dynamic();
}

// Calls visit(i, query) for each i below `count`, having called set(i, query)
// one turn earlier. Making a query is a long chain of arithmetic, which the
// processor can then overlap with the pair before.
template <typename Set, typename Visit>
void ForEachQuery(size_t count, Set set, Visit visit) {
  std::array<CollisionQuery, 2> queries;
  for (size_t i = 0; i <= count; ++i) {
    if (i < count) set(i, queries[i % 2]);
    if (i > 0) visit(i - 1, queries[(i - 1) % 2]);
  }
}

}  // namespace physd::internal

#endif  // PHYSD_CORE_COLLISION_PAIR_QUERY_H_

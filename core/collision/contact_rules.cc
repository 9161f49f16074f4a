#include "core/collision/contact_rules.h"

#include <algorithm>

#include "core/base/tolerances.h"
#include "core/collision/sweeps/first_hit.h"
#include "core/state/contact_graph.h"
#include "core/state/strain.h"

namespace physd::internal {

namespace {

void ApplyOneWay(const State& state, const CollisionQuery& query,
                 Contact& contact, Collision& collision) {
  const bool inside =
      std::ranges::any_of(collision.patches, [&](const Patch& patch) {
        return patch.LeastSeparation() < -state.tuning.contact_tolerance;
      });
  // A restored touch has no manifold yet, but was held.
  const bool held = !contact.manifolds.empty() || contact.settling_steps > 0;
  contact.passing = inside && (contact.passing || !held);
  collision.patches.EraseIf([&](const Patch& patch) {
    return contact.passing ||
           !IsOnHeldSide(*state.collider_definitions[contact.collider_a],
                         query.a, patch.normal) ||
           !IsOnHeldSide(*state.collider_definitions[contact.collider_b],
                         query.b, -patch.normal);
  });
}

void LeaveToSweep(const State& state, const CollisionQuery& query,
                  uint32_t collider, const Body& other, Collision& collision) {
  const Collider& own = state.colliders[collider];
  if (!state.bodies[own.body].swept) return;
  const SweptCcd& options = *state.body_details[own.body].properties->swept_ccd;
  const Vec3 travel = query.motion.Travel();
  const float rate = 1 / state.tuning.step_seconds;
  if (options.max_impacts == 0 ||
      (other.dynamic() && !options.include_dynamic) ||
      !ReachesThresholds(
          options, length(travel) * rate,
          length(query.motion.b.turn - query.motion.a.turn) * rate)) {
    return;
  }
  // Twice as deep as a sweep allows, so that the sweep is sure to see it. A
  // body that merely rests must keep its contact, however hard gravity pulls.
  const float depth = 2 * kSweepDepthShare * own.shape->convex.inner_radius;
  collision.reusable &= collision.patches.EraseIf([&](const Patch& patch) {
    const float closing = -std::max(dot(travel, patch.normal),
                                    dot(query.motion.Velocity(), patch.normal));
    return closing > std::max(0.0F, patch.LeastSeparation()) + depth;
  }) == 0;
}

// A character presses on its ground with its weight alone. A contact would add
// the unbounded force of a kinematic body, and squeeze a loose block away.
bool WeighsOn(const State& state, uint32_t body, uint32_t collider) {
  return state.characters.at(body).ground_collider ==
             state.colliders[collider].id &&
         state.body_details[body].properties->character->mass > 0;
}

// A manifold may lie on several materials, and then has the mean of its
// points'.
Material MaterialOf(const State& state, const CollisionQuery& query,
                    const Contact& contact, const Manifold& manifold) {
  const ColliderDefinition& a = *state.collider_definitions[contact.collider_a];
  const ColliderDefinition& b = *state.collider_definitions[contact.collider_b];
  Material mean = Material::Between(a, b);
  if (!query.a.shape->HasMaterials() && !query.b.shape->HasMaterials())
    return mean;
  Vec3 sum(0);
  for (int i = 0; i < manifold.point_count; ++i) {
    const Vec3 point = manifold.arm_b + manifold.tangent * manifold.u[i] +
                       cross(manifold.normal, manifold.tangent) * manifold.v[i];
    const Material here = Material::Between(a, b, query.a.MaterialNear(point),
                                            query.b.MaterialNear(point));
    sum += Vec3(here.friction, here.static_friction, here.restitution) /
           manifold.point_count;
  }
  return {sum.x(), sum.y(), sum.z(), mean.rolling_resistance};
}

bool FilterKeeps(const State& state, PendingContact& pending) {
  bool kept = true;
  state.RunUserCode([&] { kept = state.hooks.contact_filter(pending); });
  return kept;
}

// The user sees the pair in order of body ids.
bool AskFilter(const State& state, const Contact& contact, Manifold& manifold) {
  const Body& b = state.bodies[contact.body_b];
  const ColliderPair pair =
      PairOf(state, contact.collider_a, contact.collider_b);
  const float side = pair.body_b == b.id ? 1 : -1;
  PendingContact pending = {pair,
                            ToPublic(b.center + DVec3(Vec3(manifold.arm_b))),
                            ToPublic(manifold.normal * side),
                            manifold.LeastSeparation(),
                            manifold.friction,
                            manifold.static_friction,
                            manifold.restitution,
                            ToPublic(manifold.surface_velocity * side)};
  manifold.flags |= Manifold::kFiltered;
  if (!FilterKeeps(state, pending)) return false;
  const auto bounded = [](double value, double most) {
    return value > 0 ? std::min(value, most) : 0;
  };
  manifold.friction = bounded(pending.friction, kLargestFriction);
  manifold.static_friction = bounded(pending.static_friction, kLargestFriction);
  manifold.restitution = bounded(pending.restitution, 1);
  const Vec3 velocity = ToFloat(pending.surface_velocity) * side;
  manifold.surface_velocity =
      length(velocity) <= kLargestSpeed ? velocity : Vec3(0);
  if (manifold.surface_velocity != Vec3(0))
    manifold.flags |= Manifold::kConveys;
  return true;
}

}  // namespace

Material MaterialAt(const State& state, uint32_t first, uint32_t second,
                    const DVec3& point) {
  return Material::Between(
      *state.collider_definitions[first], *state.collider_definitions[second],
      state.MaterialNear(first, point), state.MaterialNear(second, point));
}

bool FilterKeepsHit(const State& state, uint32_t own, uint32_t other,
                    const DVec3& point, Vec3 normal) {
  if (!state.hooks.contact_filter) return true;
  const ColliderPair pair = PairOf(state, other, own);
  const Material material = MaterialAt(state, own, other, point);
  PendingContact pending = {
      pair,
      ToPublic(point),
      ToPublic(pair.collider_b == state.colliders[own].id ? normal : -normal),
      0,
      material.friction,
      material.static_friction,
      material.restitution};
  return FilterKeeps(state, pending);
}

void DropPatches(const State& state, const CollisionQuery& query,
                 Contact& contact, Collision& collision) {
  if (contact.one_way) ApplyOneWay(state, query, contact, collision);
  const Body& a = state.bodies[contact.body_a];
  const Body& b = state.bodies[contact.body_b];
  if ((a.character && WeighsOn(state, contact.body_a, contact.collider_b)) ||
      (b.character && WeighsOn(state, contact.body_b, contact.collider_a)))
    collision.patches.EraseIf([](const Patch& /*patch*/) { return true; });
  if (!a.swept && !b.swept) return;
  LeaveToSweep(state, query, contact.collider_a, b, collision);
  LeaveToSweep(state, query, contact.collider_b, a, collision);
}

bool ApplyRules(const State& state, const CollisionQuery& query,
                const Contact& contact, Manifold& manifold) {
  const Body& a = state.bodies[contact.body_a];
  const Body& b = state.bodies[contact.body_b];
  const Material material = MaterialOf(state, query, contact, manifold);
  manifold.dominance = ResponseOf(b, a) - ResponseOf(a, b);
  manifold.flags = contact.flags & ~Manifold::kResistsRolling;
  manifold.surface_velocity = {};
  if (a.gyroscopic || b.gyroscopic) manifold.flags |= Manifold::kGyroscopic;
  if (AreUneven(a, b)) manifold.flags |= Manifold::kUneven;
  manifold.friction = material.friction;
  manifold.static_friction = material.static_friction;
  manifold.restitution = material.restitution;
  const bool a_rolls = manifold.rolling_radius_b == 0 && a.dynamic();
  manifold.rolling_resistance =
      material.rolling_resistance *
      (a_rolls ? manifold.rolling_radius_a : manifold.rolling_radius_b);
  if (contact.flags & Manifold::kConveys) {
    manifold.surface_velocity =
        query.a.rotation *
            ToFloat(state.collider_definitions[contact.collider_a]
                        ->surface_velocity) -
        query.b.rotation *
            ToFloat(state.collider_definitions[contact.collider_b]
                        ->surface_velocity);
  }
  if (state.hooks.contact_filter && !AskFilter(state, contact, manifold))
    return false;
  if (manifold.restitution > 0) manifold.flags |= Manifold::kBounces;
  if (manifold.rolling_resistance > 0) {
    manifold.flags |= Manifold::kResistsRolling;
  } else {
    // Its block may solve rolling for other lanes, and must find none here.
    manifold.rolling_impulse = {};
  }
  return true;
}

}  // namespace physd::internal

#include "core/collision/contact_events.h"

#include <algorithm>
#include <vector>

#include "core/base/prefetch.h"
#include "core/base/tolerances.h"
#include "core/collision/sensors.h"
#include "core/state/contact_graph.h"

namespace physd::internal {

namespace {

Touch DescribeManifold(const State& state, const Contact& contact,
                       const Manifold& manifold) {
  Vec3 moment(0);
  for (int i = 0; i < manifold.point_count; ++i) {
    moment +=
        manifold.normal_impulse[i] * Vec3(manifold.u[i], manifold.v[i], 1);
  }
  Vec3 arm = manifold.arm_b;
  if (moment.z() > 0) {
    arm += (manifold.tangent * moment.x() +
            cross(manifold.normal, manifold.tangent) * moment.y()) /
           moment.z();
  }
  const Vec3 normal = manifold.turn * manifold.normal;
  Touch touch = MakeTouch(
      state, contact.collider_a, contact.collider_b,
      state.bodies[contact.body_b].center + DVec3(manifold.turn * arm), normal);
  touch.impulse = manifold.total_impulse + 0.0;
  touch.approach_speed = manifold.approach_speed + 0.0;
  return touch;
}

// A touch that moves from one manifold to another, as over a mesh, goes on.
bool Touches(const Tuning& tuning, Contact& contact) {
  if (std::ranges::any_of(contact.manifolds, &Manifold::touching)) return true;
  if (!contact.touching) return false;
  for (Manifold& manifold : contact.manifolds) {
    manifold.touching = manifold.last_separation < PartingGap(tuning, contact);
  }
  return std::ranges::any_of(contact.manifolds, &Manifold::touching);
}

bool IsImpact(const State& state, const Contact& contact,
              double approach_speed) {
  return (contact.flags & Manifold::kReportsImpacts) &&
         approach_speed > state.tuning.restitution_threshold;
}

// Returns whether there is an event.
bool UpdateTouch(const State& state, Contact& contact, Event& event) {
  const bool touched =
      std::exchange(contact.touching, Touches(state.tuning, contact));
  if (contact.touching && !touched) {
    event = CollisionStarted{DescribeContact(state, contact)};
  } else if (touched && !contact.touching) {
    contact.settling_steps = 0;
    event =
        CollisionEnded{PairOf(state, contact.collider_a, contact.collider_b)};
  } else {
    if (!touched) return false;
    const Manifold& hardest = *std::ranges::max_element(
        contact.manifolds, {}, &Manifold::approach_speed);
    if (!IsImpact(state, contact, hardest.approach_speed)) return false;
    event = Impact{DescribeManifold(state, contact, hardest)};
  }
  return true;
}

float DepthOf(const Contact& contact) {
  float depth = 0;
  for (const Manifold& manifold : contact.manifolds) {
    depth = std::max(depth, -manifold.LeastSeparation());
  }
  return depth;
}

void ReportDeepOverlap(State& state, uint32_t collider) {
  for (const uint32_t index : state.colliders[collider].contacts) {
    const Contact& contact = state.contacts[index];
    const uint32_t other = contact.collider_a + contact.collider_b - collider;
    const float depth = DepthOf(contact);
    if (state.colliders[other].fresh ||
        depth <= kDeepOverlapShare * contact.size)
      continue;
    state.events.emplace_back(
        DeepOverlap{PairOf(state, collider, other), depth});
    return;
  }
}

}  // namespace

Touch MakeTouch(const State& state, uint32_t first, uint32_t second,
                const DVec3& point, Vec3 normal) {
  const ColliderPair pair = PairOf(state, first, second);
  const bool in_order = pair.collider_a == state.colliders[first].id;
  return {pair, state.MaterialNear(in_order ? first : second, point),
          state.MaterialNear(in_order ? second : first, point), ToPublic(point),
          ToPublic(in_order ? normal : -normal)};
}

Touch DescribeContact(const State& state, const Contact& contact) {
  if (contact.manifolds.empty()) return DescribeOverlap(state, contact);
  Touch touch = DescribeManifold(
      state, contact,
      *std::ranges::max_element(
          contact.manifolds, {}, [](const Manifold& manifold) {
            return std::pair(manifold.total_impulse, -manifold.last_separation);
          }));
  touch.impulse = 0;
  for (const Manifold& manifold : contact.manifolds) {
    touch.impulse += manifold.total_impulse;
    touch.approach_speed =
        std::max<double>(touch.approach_speed, manifold.approach_speed);
  }
  return touch;
}

// Each contact gets a place among the events, and those that stay empty are
// then closed up.
void ReportTouches(State& state, std::span<const uint32_t> contacts,
                   WorkerGroup& workers) {
  const size_t first = state.events.size();
  state.events.resize(first + contacts.size());
  std::vector<uint8_t> filled(contacts.size());
  workers.ForEach(
      contacts.size(), 64, [&](size_t begin, size_t end, int /*worker*/) {
        for (size_t i = begin; i < end; ++i) {
          if (i + 4 < end) Prefetch<6>(state.contacts[contacts[i + 4]]);
          filled[i] = UpdateTouch(state, state.contacts[contacts[i]],
                                  state.events[first + i])
                          ? 1
                          : 0;
        }
      });
  size_t kept = std::ranges::find(filled, 0) - filled.begin();
  for (size_t i = kept; i < filled.size(); ++i) {
    if (filled[i] != 0) state.events[first + kept++] = state.events[first + i];
  }
  state.events.resize(first + kept);
}

void ReportSweepImpact(State& state, BroadPhase& broad_phase,
                       const SweepImpact& impact) {
  const SweepHit& hit = impact.hit;
  Touch touch = MakeTouch(state, hit.other_collider, hit.own_collider,
                          hit.point, hit.normal);
  touch.impulse = impact.impulse;
  touch.approach_speed = impact.approach_speed;
  const auto& contacts = state.colliders[hit.own_collider].contacts;
  const auto* found = std::ranges::find_if(contacts, [&](uint32_t index) {
    return state.contacts[index].collider_a == hit.other_collider ||
           state.contacts[index].collider_b == hit.other_collider;
  });
  if (found == contacts.end() &&
      !state.BoundsOverlap(hit.own_collider, hit.other_collider)) {
    state.events.emplace_back(CollisionStarted{touch});
    state.events.emplace_back(CollisionEnded{touch.pair});
    return;
  }
  const uint32_t index =
      found != contacts.end()
          ? *found
          : ForceContact(state, broad_phase, hit.own_collider,
                         hit.other_collider);
  Contact& contact = state.contacts[index];
  if (!std::exchange(contact.touching, true)) {
    state.events.emplace_back(CollisionStarted{touch});
  } else if (IsImpact(state, contact, touch.approach_speed)) {
    state.events.emplace_back(Impact{touch});
  }
  // So that the next step looks at the touch again.
  for (Manifold& manifold : contact.manifolds) manifold.touching = true;
  contact.stale = true;
  ListAsAwake(state, index);
}

void ReportDeepOverlaps(State& state) {
  for (const uint32_t collider : state.fresh_colliders) {
    if (std::exchange(state.colliders[collider].fresh, false))
      ReportDeepOverlap(state, collider);
  }
  state.fresh_colliders.clear();
}

}  // namespace physd::internal

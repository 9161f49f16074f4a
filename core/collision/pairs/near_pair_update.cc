#include "core/collision/pairs/near_pair_update.h"

#include <algorithm>
#include <array>

#include "core/base/prefetch.h"
#include "core/base/scratch.h"
#include "core/collision/contact_update.h"
#include "core/collision/pair_query.h"
#include "core/collision/sweeps/guard.h"
#include "core/state/contact_graph.h"

namespace physd::internal {

namespace {

// A quick bound is taken if it is likely to last for this many steps. Otherwise
// a better axis is worth its cost.
constexpr float kStepsToLast = 2;

float RoomFor(const Tuning& tuning, float gap) {
  return gap - kNearPairGapShare * tuning.least_margin;
}

// Tries the proxies' boxes, which have the margin and the swing in them.
bool SeparateByBounds(const Tuning& tuning, const Proxy* proxies,
                      NearPair& pair) {
  const Proxy& a = proxies[pair.collider_a];
  const Proxy& b = proxies[pair.collider_b];
  const Vec3 travel = Vec3(b.travel) - a.travel;
  const Vec3 above = b.start.low - a.start.high;
  const Vec3 below = a.start.low - b.start.high;
  const Vec3 gaps = max(above, below);
  const Vec3 ends =
      max(above + min(travel, Vec3(0)), below - max(travel, Vec3(0)));
  const int axis = LargestAxis(ends);
  if (!(ends[axis] > 0)) return false;
  pair.SetRoom(proxies, UnitAlong(axis) * SignOf(above[axis]),
               RoomFor(tuning, gaps[axis] + tuning.least_margin));
  return true;
}

// The farthest that a convex shape reaches along the unit `direction`.
float ExtentOf(const PlacedShape& placed, Vec3 direction) {
  return placed.shape->convex.Extent(direction * placed.rotation) +
         dot(Vec3(placed.position), direction);
}

// Tries one axis, with a support point of each convex shape.
bool SeparateAlong(const State& state, const CollisionQuery& query,
                   const Proxy* proxies, Vec3 axis, NearPair& pair) {
  const Proxy& a = proxies[pair.collider_a];
  const Proxy& b = proxies[pair.collider_b];
  const float gap = -ExtentOf(query.b, -axis) - ExtentOf(query.a, axis);
  const float closing =
      std::max(0.0F, dot(Vec3(a.travel) - b.travel, axis)) + a.swing + b.swing;
  if (!(gap > query.least_margin + kStepsToLast * closing)) return false;
  pair.SetRoom(proxies, axis, RoomFor(state.tuning, gap));
  return true;
}

// It stops at the first, since a body that skims the ground asks in every step.
bool HasElementWithin(const Mesh& mesh, const Bounds& bounds, float gap) {
  float limit = gap;
  mesh.FindNearest(bounds, limit,
                   [&](const NearItems& /*near*/) { limit = -1; });
  return limit < 0;
}

// Tries a box round b that has room to spare, and that no element may be in.
bool SeparateFromMesh(const State& state, const CollisionQuery& query,
                      const Proxy* proxies, NearPair& pair) {
  const Proxy& a = proxies[pair.collider_a];
  const Proxy& b = proxies[pair.collider_b];
  const float motion = length(Vec3(b.travel) - a.travel) + a.swing + b.swing;
  const float gap = 2 * query.least_margin + 2 * kStepsToLast * motion;

  if (HasElementWithin(*query.a.shape->mesh,
                       query.a.ToLocal(query.b.GetBounds()), gap))
    return false;
  pair.SetRoom(proxies, Vec3(0), RoomFor(state.tuning, gap));
  return true;
}

bool SeparateQuickly(const State& state, const CollisionQuery& query,
                     const Proxy* proxies, NearPair& pair) {
  if (query.b.shape->kind != ShapeKind::kConvex) return false;
  if (query.a.shape->kind == ShapeKind::kMesh)
    return SeparateFromMesh(state, query, proxies, pair);
  if (query.a.shape->kind != ShapeKind::kConvex) return false;
  const Vec3 centers = Vec3(proxies[pair.collider_b].position) -
                       proxies[pair.collider_a].position;
  return SeparateAlong(
      state, query, proxies,
      pair.has_axis ? Vec3(pair.axis) : NormalizeOr(centers, UnitAlong(1)),
      pair);
}

}  // namespace

NearPair NearPairOf(const State& state, const Proxy* proxies,
                    const Contact& contact) {
  NearPair pair = {contact.collider_a, contact.collider_b};
  pair.SetRoom(proxies, contact.axis, RoomFor(state.tuning, contact.clearance));
  pair.SetSimplex(contact.hint());
  return pair;
}

void NearPairUpdater::Promote(const State& state, const PairFinder& finder,
                              const CollisionQuery& query, uint32_t place,
                              Worker& worker) {
  const NearPair& pair = finder.near_pairs()[place];
  worker.places.push_back(place);
  // A search that was put off may have left a pair that an edit has undone.
  if (!finder.AreNear(pair.collider_a, pair.collider_b) &&
      !MayBeNearPair(state, pair.collider_a, pair.collider_b))
    return;
  Contact* draft = nullptr;
  // A user's filter is asked on the stepping thread, and in order.
  if (worker.drafts.size() < kMostDrafts && !state.hooks.contact_filter) {
    worker.drafts.reserve(kMostDrafts);
    draft = &worker.drafts.emplace_back();
    InitContact(state, pair.collider_a, pair.collider_b, *draft);
    TakeCollision(state, query, worker.scratch, kNone, *draft);
  }
  worker.promotions.push_back({pair.collider_a, pair.collider_b, place, draft});
}

void NearPairUpdater::Measure(const State& state, BroadPhase& broad_phase,
                              const CollisionQuery& query, uint32_t place,
                              Worker& worker) {
  const Proxy* proxies = broad_phase.proxies();
  NearPair& pair = broad_phase.pairs().near_pairs()[place];
  const Collider& of_a = state.colliders[pair.collider_a];
  const Collider& of_b = state.colliders[pair.collider_b];
  const Body& a = state.bodies[of_a.body];
  const Body& b = state.bodies[of_b.body];

  if (SeparateQuickly(state, query, proxies, pair)) return;
  Collision& collision = worker.scratch;
  if (of_a.shape->mesh || of_b.shape->mesh) pair.has_axis = 0;
  collision.hint = pair.hint();
  Collide(query, collision);
  if (!collision.patches.empty())
    return Promote(state, broad_phase.pairs(), query, place, worker);
  pair.SetRoom(proxies, collision.hint.normal,
               RoomFor(state.tuning, collision.clearance));
  pair.SetSimplex(collision.hint);

  if (query.level && b.awake()) worker.near_level.push_back(pair.collider_b);
  if (query.level && Intrudes(state, a, proxies[pair.collider_a], b,
                              pair.collider_b, collision.clearance))
    worker.intruded.push_back(of_b.body);
}

// Each pass asks for the records that the next will read.
void NearPairUpdater::UpdateChunk(const State& state, BroadPhase& broad_phase,
                                  size_t begin, size_t end, Worker& worker) {
  const std::span pairs =
      broad_phase.pairs().near_pairs().subspan(begin, end - begin);
  constexpr size_t kAhead = 4;
  std::array<uint32_t, kChunk> due;
  size_t count = 0;
  for (const uint32_t i : std::span(due).first(
           FindDuePairs(pairs, broad_phase.proxies(), due.data()))) {
    NearPair& pair = pairs[i];
    // A pair that sleeps is measured once, since an edit may have made it.
    if (!(broad_phase.IsAwake(pair.collider_b) ||
          broad_phase.IsAwake(pair.collider_a) || pair.is_new()) ||
        SeparateByBounds(state.tuning, broad_phase.proxies(), pair))
      continue;
    due[count++] = i;
    Prefetch<2>(state.colliders[pair.collider_a]);
    Prefetch<2>(state.colliders[pair.collider_b]);
  }
  ForEachQuery(
      count,
      [&](size_t i, CollisionQuery& query) {
        if (i + kAhead < count) {
          const NearPair& later = pairs[due[i + kAhead]];
          Prefetch<2>(state.bodies[state.colliders[later.collider_a].body]);
          Prefetch<2>(state.bodies[state.colliders[later.collider_b].body]);
        }
        const NearPair& pair = pairs[due[i]];
        SetQuery(state, state.colliders[pair.collider_a],
                 state.colliders[pair.collider_b], state.tuning.least_margin,
                 query);
      },
      [&](size_t i, const CollisionQuery& query) {
        Measure(state, broad_phase, query, begin + due[i], worker);
      });
}

void NearPairUpdater::RemovePromoted(PairFinder& finder) {
  std::vector<uint32_t> places;
  workers_.Merge(&Worker::places, places);
  finder.Remove(places);
  workers_.ForEach([](Worker& worker) {
    // Only a burst fills the list, and its room is not kept.
    ClearScratch(worker.drafts,
                 worker.drafts.size() < kMostDrafts ? kMostDrafts : 0);
    ClearScratch(worker.promotions);
  });
  ClearScratch(promotions_);
}

void NearPairUpdater::Run(const State& state, BroadPhase& broad_phase,
                          WorkerGroup& workers,
                          std::vector<uint32_t>& intruded) {
  workers_.Fit(workers);
  workers.ForEach(broad_phase.pairs().near_pairs().size(), kChunk,
                  [&](size_t begin, size_t end, int worker) {
                    for (; begin < end; begin += kChunk)
                      UpdateChunk(state, broad_phase, begin,
                                  std::min(end, begin + kChunk),
                                  workers_[worker]);
                  });
  workers_.Merge(&Worker::promotions, promotions_, &Promotion::key);
  workers_.Gather(&Worker::intruded, intruded);
  workers_.ForEach([&](Worker& worker) {
    for (const uint32_t collider : worker.near_level)
      broad_phase.NoteNearLevel(collider);
    worker.near_level.clear();
  });
}

}  // namespace physd::internal

#include "core/collision/sensors.h"

#include <functional>
#include <optional>

#include "core/base/tolerances.h"
#include "core/collision/contact_events.h"
#include "core/geometry/mesh_volume.h"
#include "core/geometry/piece_pairs.h"
#include "core/geometry/separation.h"
#include "core/state/contact_graph.h"

namespace physd::internal {

namespace {

Touch TouchAt(const State& state, const Contact& contact, const DVec3& point,
              Vec3 normal) {
  const Body& a = state.bodies[contact.body_a];
  const Body& b = state.bodies[contact.body_b];
  Touch touch =
      MakeTouch(state, contact.collider_a, contact.collider_b, point, normal);
  touch.approach_speed = std::max(
      0.0F, dot(a.VelocityAt(point - a.center) - b.VelocityAt(point - b.center),
                normal));
  return touch;
}

// A closed mesh that is a sensor is a volume. What does not cross its surface
// is wholly inside or outside, so one point tells. `side` is 1 if the sensor is
// a.
std::optional<Separation> FindEnclosed(const PlacedShape& sensor,
                                       const PlacedShape& other, float side) {
  if (!sensor.shape->mesh || other.shape->kind == ShapeKind::kPlane)
    return std::nullopt;
  const DVec3 point =
      other.position + DVec3(other.rotation * other.shape->inner.position);
  if (!Encloses(*sensor.shape->mesh,
                (point - sensor.position) * sensor.rotation.Precise()))
    return std::nullopt;
  const Vec3 outward = Vec3(point - sensor.position) -
                       sensor.rotation * sensor.shape->bounds.center();
  return Separation{NormalizeOr(outward, UnitAlong(1)) * side, 0, point};
}

std::optional<Touch> FindCrossing(const State& state, const Paths& paths,
                                  const Contact& contact) {
  const float tolerance =
      std::min(kCastGap * state.tuning.length_unit, 0.1F * contact.size);
  std::optional<Touch> crossing;
  ForEachPairSegment(
      state.colliders[contact.collider_a], paths.Of(state, contact.body_a),
      state.colliders[contact.collider_b], paths.Of(state, contact.body_b),
      [&](const PairSegment& segment) {
        if (segment.Distance() <
            contact.size * (segment.end - segment.begin) * kCrossingShare)
          return false;
        segment.ForEachPiecePair(0, [&](const Piece& a, const Piece& b) {
          if (crossing) return;
          const auto hit = Cast(a.convex, b.convex, segment.motion,
                                FindSeparation(a.convex, b.convex),
                                -2 * tolerance, tolerance);
          if (!hit || hit->separation.distance >= 0) return;
          crossing = TouchAt(
              state, contact,
              segment.WorldPoint(hit->time, hit->separation.point),
              segment.WorldDirection(hit->time, hit->separation.normal));
        });
        return crossing.has_value();
      });
  return crossing;
}

}  // namespace

std::optional<Separation> FindDeepest(const State& state,
                                      const Contact& contact, float limit) {
  const Body& b = state.bodies[contact.body_b];
  const Collider& of_a = state.colliders[contact.collider_a];
  const Collider& of_b = state.colliders[contact.collider_b];
  const PlacedShape shape_a =
      of_a.Place(state.bodies[contact.body_a], b.center);
  const PlacedShape shape_b = of_b.Place(b, b.center);
  std::optional<Separation> deepest;
  ForEachPiecePair(shape_a, shape_b, PairMotion(), limit,
                   [&](const Piece& first, const Piece& second) {
                     const Separation found =
                         FindSeparation(first.convex, second.convex, limit);
                     if (found.distance < (deepest ? deepest->distance : limit))
                       deepest = found;
                   });
  if (deepest && deepest->distance < 0) return deepest;
  if (const auto inside =
          of_a.sensor ? FindEnclosed(shape_a, shape_b, 1) : std::nullopt)
    return inside;
  if (const auto inside =
          of_b.sensor ? FindEnclosed(shape_b, shape_a, -1) : std::nullopt)
    return inside;
  return deepest;
}

Touch DescribeOverlap(const State& state, const Contact& contact) {
  const Body& b = state.bodies[contact.body_b];
  // An edit, or a bounce within the step, can have left the pair apart.
  const Separation found =
      FindDeepest(state, contact, b.extent + state.tuning.least_margin)
          .value_or(Separation{
              NormalizeOr(b.center - state.bodies[contact.body_a].center,
                          {0, 1, 0}),
              0, Vec3(0)});
  return TouchAt(state, contact, b.center + DVec3(found.point), found.normal);
}

void SensorUpdater::Update(State& state, const Paths& paths, uint32_t index,
                           std::vector<Change>& changes) {
  Contact& contact = state.contacts[index];
  const Body& b = state.bodies[contact.body_b];
  if (!std::exchange(contact.stale, false) &&
      !state.bodies[contact.body_a].awake() && !b.awake()) {
    changes.push_back({index, Change::kAsleep});
    return;
  }
  const auto found = FindDeepest(
      state, contact, contact.touching ? PartingGap(state.tuning, contact) : 0);
  if (found && !contact.touching) {
    changes.push_back({index, Change::kEntered,
                       TouchAt(state, contact, b.center + DVec3(found->point),
                               found->normal)});
  }
  if (found) return;
  if (contact.touching) {
    changes.push_back({index, Change::kLeft});
  } else if (const auto crossing = FindCrossing(state, paths, contact)) {
    changes.push_back({index, Change::kCrossed, *crossing});
  }
  if (!state.BoundsOverlap(contact.collider_a, contact.collider_b)) {
    changes.push_back({index, Change::kApart});
  }
}

void SensorUpdater::Apply(State& state, const Change& change) {
  Contact& contact = state.contacts[change.contact];
  if (change.kind == Change::kEntered || change.kind == Change::kCrossed) {
    contact.touching = true;
    state.events.emplace_back(CollisionStarted{change.touch});
  }
  if (change.kind == Change::kLeft || change.kind == Change::kCrossed) {
    contact.touching = false;
    contact.settling_steps = 0;
    state.events.emplace_back(
        CollisionEnded{PairOf(state, contact.collider_a, contact.collider_b)});
  }
  if (change.kind == Change::kApart)
    DestroyContact(state, change.contact, EndReason::kSeparated);
  if (change.kind == Change::kAsleep) ListAsAsleep(state, change.contact);
}

void SensorUpdater::Run(State& state, const Paths& paths,
                        WorkerGroup& workers) {
  workers_.Fit(workers);
  workers.ForEach(state.awake_overlaps.size(), 32,
                  [&](size_t begin, size_t end, int worker) {
                    for (size_t i = begin; i < end; ++i)
                      Update(state, paths, state.awake_overlaps[i].contact,
                             workers_[worker]);
                  });
  changes_.clear();
  workers_.Merge(std::identity(), changes_, &Change::key);
  for (const Change& change : changes_) Apply(state, change);
}

}  // namespace physd::internal

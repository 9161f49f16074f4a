#include "core/world/raised_ground.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "core/base/sort.h"
#include "core/collision/sweeps/guard_cast.h"
#include "core/geometry/mesh_volume.h"
#include "core/queries/probes.h"
#include "core/state/body_pairs.h"
#include "core/state/waking.h"
#include "core/world/edits.h"

namespace physd::internal {

namespace {

// The heights of a shape's surfaces along the vertical through the origin, from
// the top down. Of a solid only the top counts.
std::vector<double> SurfaceHeights(PlacedShape shape, Vec3 up) {
  const double top = length(shape.position) + 1 +
                     (shape.shape->kind == ShapeKind::kPlane
                          ? 0
                          : length(shape.shape->bounds.center()) +
                                length(shape.shape->bounds.half_extents()));
  shape.position -= DVec3(up) * top;
  std::vector<double> heights;
  if (shape.shape->mesh) {
    for (const Crossing& crossing : FindCrossings(
             *shape.shape->mesh, shape.LocalOrigin(), -up * shape.rotation))
      heights.push_back(top - crossing.distance);
  } else if (const auto hit = CastProbe(
                 Convex::Point(Vec3(0), shape.shape->convex.planar, 0), -up,
                 kHuge, shape)) {
    heights.push_back(top - hit->distance);
  }
  return heights;
}

float PendingLift(const State& state, uint32_t body) {
  const auto found = state.lifts.find(body);
  return found == state.lifts.end() ? 0 : found->second;
}

// How much farther the collider must be lifted. Ground that has gone farther
// than it is wide was taken away, rather than raised.
float LiftFor(const State& state, const FormerGround& before,
              const Collider& own) {
  const Vec3 up = state.tuning.Up();
  const Body& body = state.bodies[own.body];
  const Collider& ground = state.colliders[before.collider];
  const DVec3 inner = body.center + DVec3(body.rotation * GuardArm(own));
  const DVec3 origin = inner + DVec3(up * PendingLift(state, own.body));
  const std::vector<double> old =
      SurfaceHeights(before.form.Place(before.placement, origin), up);
  const auto under =
      std::ranges::find_if(old, [](double height) { return height < 0; });
  if (under == old.end()) return 0;
  const std::vector<double> now =
      SurfaceHeights(ground.Place(state.bodies[ground.body], origin), up);
  if (now.size() != old.size()) return 0;
  const double surface = now[under - old.begin()];
  const double rise = surface - *under;
  if (rise > 2 * MaxComponent(ground.shape->bounds.half_extents())) return 0;
  const PlacedShape placed = own.Place(body, inner);
  const float lowest = own.shape->mesh
                           ? dot(placed.GetBounds().center(), up) -
                                 dot(placed.GetBounds().half_extents(), abs(up))
                           : -placed.Whole().convex.Extent(-up);
  return std::min(rise, surface - lowest);
}

// Lifts the body, and all that rests on it.
void AddLift(State& state, uint32_t first, float height) {
  std::vector<uint32_t> pending = {first};
  while (!pending.empty()) {
    const uint32_t index = pending.back();
    pending.pop_back();
    if (PendingLift(state, index) >= height) continue;
    state.lifts[index] = height;
    Wake(state, index);
    for (const uint32_t collider : state.bodies[index].colliders) {
      for (const uint32_t found : state.colliders[collider].contacts) {
        const Contact& contact = state.contacts[found];
        const uint32_t other = contact.body_a + contact.body_b - index;
        const Vec3 way = state.tuning.Up() * (other == contact.body_b ? 1 : -1);
        const auto bears = [&](const Manifold& manifold) {
          return manifold.touching &&
                 dot(manifold.turn * manifold.normal, way) > kGentleCosine;
        };
        if (state.bodies[other].dynamic() &&
            std::ranges::any_of(contact.manifolds, bears))
          pending.push_back(other);
      }
    }
  }
}

}  // namespace

FormerGround::FormerGround(const State& state, uint32_t index)
    : collider(index),
      definition(state.collider_definitions[index]),
      form(state.colliders[index]),
      placement(state.bodies[state.colliders[index].body]),
      bounds(state.collider_bounds[index]) {}

void NoteRaisedGround(Simulation& simulation, const FormerGround& before,
                      const std::optional<Bounds>& part) {
  State& state = simulation.state;
  const Collider& ground = state.colliders[before.collider];
  if (ground.sensor || before.form.sensor || state.settings.collision_only)
    return;
  Bounds region = state.collider_bounds[before.collider];
  region.Add(before.bounds);
  std::vector<std::pair<uint32_t, float>> lifts;
  const auto visit = [&](uint32_t index) {
    const Collider& own = state.colliders[index];
    const Body& body = state.bodies[own.body];
    if ((!body.dynamic() && !body.character) || own.body == ground.body ||
        own.sensor || own.shape->kind == ShapeKind::kPlane ||
        !FiltersMatch(own.filter, ground.filter) ||
        AreKeptApart(state, own, ground))
      return;
    if (const float lift = LiftFor(state, before, own); lift > 0)
      lifts.emplace_back(own.body, PendingLift(state, own.body) + lift);
  };
  for (const BodyType type : {BodyType::kDynamic, BodyType::kKinematic})
    simulation.broad_phase.tree(type).ForEachOverlap(part.value_or(region),
                                                     visit);
  Sort(lifts);
  for (const auto& [body, height] : lifts) AddLift(state, body, height);
}

void LiftBodies(Simulation& simulation) {
  State& state = simulation.state;
  for (const auto& [index, height] : std::exchange(state.lifts, {})) {
    Body& body = state.bodies[index];
    if (body.type == BodyType::kStatic) continue;
    for (const uint32_t collider : body.colliders)
      simulation.history.NoteEdit(state, collider);
    body.center += DVec3(state.tuning.Up() * body.free_linear() * height);
    InvalidateBody(simulation, index);
  }
}

}  // namespace physd::internal

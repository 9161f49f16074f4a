// Explosions, with an impulse for each unit of facing area, as in Box3D.
#include <algorithm>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/base/sort.h"
#include "core/geometry/immersion.h"
#include "core/geometry/surface.h"
#include "core/queries/queries.h"
#include "core/world/edits.h"
#include "physd/validation.h"
#include "physd/world.h"

namespace physd {
namespace internal {
namespace {

// A body's share of a blast.
struct BlastLoad {
  Vec3 impulse{0};
  Vec3 torque{0};
  float distance = kHuge;
  // Of its colliders that are in range: their facing area, and what is not
  // shielded.
  float area = 0;
  float exposed_area = 0;
};

class BlastWave {
 public:
  BlastWave(const Simulation& simulation, const Blast& blast)
      : simulation_(simulation),
        state_(simulation.state),
        blast_(blast),
        center_(ToDouble(blast.center) *
                DVec3(1, 1, state_.settings.planar ? 0 : 1)),
        excluded_(blast.excluded_bodies.begin(), blast.excluded_bodies.end()) {}

  // By body.
  absl::btree_map<uint32_t, BlastLoad> FindLoads() const {
    const ClosestPoint near = {ToPublic(center_),
                               blast_.radius + blast_.falloff,
                               1 << 20,
                               {.mask = blast_.mask, .exclude_static = true}};
    const std::vector<QueryHit> hits = *RunQuery(View(), near);
    absl::btree_map<uint32_t, BlastLoad> loads;
    for (const QueryHit& hit : hits) {
      const Collider& collider =
          state_.colliders[state_.collider_of_id.at(hit.collider)];
      if (!excluded_.contains(hit.body) &&
          collider.shape->kind != ShapeKind::kPlane)
        Strike(collider, std::max(0.0, hit.distance), loads[collider.body]);
    }
    absl::erase_if(loads, [](const auto& entry) {
      return !(entry.second.exposed_area > 0);
    });
    return loads;
  }

 private:
  Queried View() const {
    return {state_, simulation_.broad_phase, simulation_.history};
  }

  // The ray runs towards the blast and stops just short, since a rocket bursts
  // on the very surface of a wall.
  bool IsShielded(const Collider& target, Vec3 point) const {
    const float distance = length(point) - state_.tuning.least_margin;
    if (blast_.through_walls || !(distance > 0)) return false;
    const RayCast ray = {ToPublic(center_ + DVec3(point)),
                         ToPublic(-point),
                         distance,
                         1 << 20,
                         {.mask = blast_.mask, .exclude_dynamic = true}};
    const QueryResult hits = RunQuery(View(), ray);
    return hits.ok() && std::ranges::any_of(*hits, [&](const QueryHit& hit) {
             const uint32_t index = state_.body_of_id.at(hit.body);
             return index != target.body && !state_.bodies[index].character &&
                    !state_.components.attachments.contains(index) &&
                    !excluded_.contains(hit.body);
           });
  }

  // The shape's middle, and points most of the way from there to each of its
  // sides.
  std::vector<Vec3> SamplesOf(const PlacedShape& shape) const {
    constexpr float kReachShare = 0.7F;
    const Vec3 middle =
        Vec3(shape.position) +
        shape.rotation * (shape.shape->mesh ? shape.shape->bounds.center()
                                            : shape.shape->convex.center);
    std::vector<Vec3> points = {middle};
    for (int i = 0; i < (state_.settings.planar ? 4 : 6); ++i) {
      const Vec3 way = shape.rotation[i / 2] * (i % 2 == 0 ? 1 : -1);
      points.push_back(middle + way * (kReachShare * (ExtentAlong(shape, way) -
                                                      dot(middle, way))));
    }
    return points;
  }

  // The impulse acts at the middle of what is in sight, so a body that is half
  // hidden turns.
  void Strike(const Collider& collider, float distance, BlastLoad& load) const {
    const Body& body = state_.bodies[collider.body];
    const PlacedShape shape = collider.Place(body, center_);
    std::vector<Vec3> points = SamplesOf(shape);
    const Vec3 outward = NormalizeOr(points[0], state_.tuning.Up());
    const float area = FacingArea(*collider.shape, outward * shape.rotation);
    const float area_each = area / static_cast<float>(points.size());
    std::erase_if(points,
                  [&](Vec3 point) { return IsShielded(collider, point); });
    const double strength =
        distance <= blast_.radius || blast_.falloff == 0
            ? 1
            : std::max(0.0, 1 - (distance - blast_.radius) / blast_.falloff);
    const Vec3 impulse =
        outward * static_cast<float>(
                      std::clamp(blast_.impulse_per_area * strength * area_each,
                                 -kLargestForce, kLargestForce));
    load.area += area;
    for (const Vec3 point : points) {
      load.impulse += impulse;
      load.torque += cross(point - Vec3(body.center - center_), impulse);
      load.distance = std::min(load.distance, distance);
      load.exposed_area += area_each;
    }
  }

  const Simulation& simulation_;
  const State& state_;
  const Blast& blast_;
  DVec3 center_;
  absl::flat_hash_set<BodyId> excluded_;
};

}  // namespace
}  // namespace internal

absl::StatusOr<std::vector<BlastHit>> World::ApplyBlast(const Blast& blast) {
  if (absl::Status status = Validate(blast); !status.ok()) return status;
  UpdateStaleMasses(*simulation_);
  std::vector<BlastHit> hits;
  for (const auto& [index, load] :
       internal::BlastWave(*simulation_, blast).FindLoads()) {
    hits.push_back({simulation_->state.bodies[index].id,
                    internal::ToPublic(load.impulse), load.distance,
                    std::min(1.0F, load.exposed_area / load.area)});
    if (load.impulse != internal::Vec3(0))
      Push(*simulation_, index, load.impulse, load.torque);
  }
  internal::Sort(hits, {}, [](const BlastHit& hit) {
    return std::pair(hit.distance, hit.body);
  });
  return hits;
}

}  // namespace physd

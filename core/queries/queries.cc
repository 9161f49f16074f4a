#include "core/queries/queries.h"

#include <algorithm>
#include <optional>

#include "absl/container/inlined_vector.h"
#include "absl/strings/str_cat.h"
#include "core/base/field_checks.h"
#include "core/base/sort.h"
#include "core/base/tolerances.h"
#include "core/geometry/tree_searches.h"
#include "core/queries/probes.h"
#include "core/queries/rays.h"
#include "core/state/body_pairs.h"
#include "physd/errors.h"

namespace physd::internal {

namespace {

constexpr int kMostHits = 1 << 20;

// What all four kinds of query come down to.
struct Probe {
  Probe(size_t most_hits, const QueryFilter& its_filter)
      : max_hits(most_hits), filter(its_filter) {}

  DVec3 origin{0};
  // Absent for a ray.
  std::optional<Convex> convex;
  // Absent for a probe that stays where it is.
  std::optional<Vec3> direction;
  float limit = 0;
  size_t max_hits;
  const QueryFilter& filter;
};

bool IsNearer(const QueryHit& a, const QueryHit& b) {
  return std::pair(a.distance, a.collider) < std::pair(b.distance, b.collider);
}

class Search {
 public:
  Search(const Queried& world, const Probe& probe)
      : world_(world),
        probe_(probe),
        limit_(probe.limit),
        bounds_(probe.convex ? probe.convex->GetBounds()
                             : Bounds{Vec3(0), Vec3(0)}),
        excluded_(probe.filter.excluded_bodies.begin(),
                  probe.filter.excluded_bodies.end()),
        groups_(probe.filter.excluded_groups) {
    Sort(excluded_);
    Sort(groups_);
  }

  std::vector<QueryHit> Run() {
    for (const BodyType type :
         {BodyType::kStatic, BodyType::kKinematic, BodyType::kDynamic}) {
      if (Excludes(type)) continue;
      SearchTree(world_.broad_phase.tree(type), world_.broad_phase.origin(),
                 [&](uint32_t collider) { TestPresent(collider); });
    }
    if (world_.tick)
      SearchTree(
          world_.history.tree(), world_.history.origin(),
          [&](uint32_t track) { TestPast(world_.history.track(track)); });
    std::ranges::sort_heap(hits_, IsNearer);
    return std::move(hits_);
  }

 private:
  bool Excludes(BodyType type) const {
    const QueryFilter& filter = probe_.filter;
    return type == BodyType::kStatic      ? filter.exclude_static
           : type == BodyType::kKinematic ? filter.exclude_kinematic
                                          : filter.exclude_dynamic;
  }

  template <typename Visit>
  void SearchTree(const Bvh& tree, const DVec3& origin, Visit visit) {
    if (tree.empty()) return;
    const Vec3 offset = probe_.origin - origin;
    const Bounds bounds =
        bounds_.Shifted(offset).Grown(kRoundingShare * abs(offset));
    const auto visit_leaf = [&](const NearItems& near) {
      near.ForEach(limit_,
                   [&](uint32_t item, float /*bound*/) { visit(item); });
    };
    const TreeSearches<Bvh>& searches = TreeSearches<Bvh>::Best();
    probe_.direction
        ? searches.cast(tree, {bounds, *probe_.direction}, limit_, visit_leaf)
        : searches.nearest(tree, bounds, limit_, visit_leaf);
  }

  bool Admits(const ColliderForm& collider, BodyId body) const {
    return (collider.filter.layers & probe_.filter.mask) != 0 &&
           (!collider.sensor || probe_.filter.include_sensors) &&
           !std::ranges::binary_search(excluded_, body) && !IsPassedOver(body);
  }

  // By the present's groups and rules, so a body that is gone has none.
  bool IsPassedOver(BodyId id) const {
    const QueryFilter& filter = probe_.filter;
    if (filter.as_body == BodyId{} && groups_.empty()) return false;
    const State& state = world_.state;
    const uint32_t body = state.BodyOrWorld(id);
    if (id == filter.as_body || body == kWorldBody) return id == filter.as_body;
    const uint32_t group = state.body_details[body].properties->group;
    const uint32_t own = state.BodyOrWorld(filter.as_body);
    return (group != 0 && std::ranges::binary_search(groups_, group)) ||
           (own != kWorldBody && AreKeptApart(state, own, body));
  }

  void TestPresent(uint32_t index) {
    if (world_.tick && !world_.history.IsUnchanged(index, *world_.tick)) return;
    const Collider& collider = world_.state.colliders[index];
    const Body& body = world_.state.bodies[collider.body];
    if (Admits(collider, body.id)) Test(collider, body.id, body);
  }

  void TestPast(const Track& track) {
    const double tick = *world_.tick;
    if (tick < static_cast<double>(track.begin) ||
        tick >= static_cast<double>(track.end) || Excludes(track.type) ||
        !Admits(track.form, track.body))
      return;
    Test(track.form, track.body, track.At(tick));
  }

  void Test(const ColliderForm& collider, BodyId body,
            const Placement& placement) {
    const PlacedShape shape = collider.Place(placement, probe_.origin);
    const auto hit =
        !probe_.convex ? CastRay(*probe_.direction, limit_, shape)
        : probe_.direction
            ? CastProbe(*probe_.convex, *probe_.direction, limit_, shape)
            : MeasureProbe(*probe_.convex, limit_, shape);
    if (!hit) return;
    QueryHit found = {body, collider.id, ToPublic(probe_.origin + hit->point),
                      ToPublic(hit->normal), hit->distance};
    if (const std::optional<Mesh>& mesh = collider.shape->mesh) {
      found.triangle = hit->element;
      found.material = mesh->MaterialOfIndex(hit->element);
    }
    Keep(found);
  }

  void Keep(const QueryHit& hit) {
    if (hits_.size() == probe_.max_hits) {
      if (!IsNearer(hit, hits_[0])) return;
      std::ranges::pop_heap(hits_, IsNearer);
      hits_.pop_back();
    }
    hits_.push_back(hit);
    std::ranges::push_heap(hits_, IsNearer);
    if (hits_.size() == probe_.max_hits)
      limit_ = std::max(0.0, hits_[0].distance);
  }

  const Queried& world_;
  const Probe& probe_;
  float limit_;
  Bounds bounds_;
  absl::InlinedVector<BodyId, 8> excluded_;
  std::vector<uint32_t> groups_;
  // A heap, the farthest first.
  std::vector<QueryHit> hits_;
};

// Checks a query's fields while it turns them into a probe.
class ProbeBuilder {
 public:
  ProbeBuilder(const State& state, int max_hits, const QueryFilter& filter)
      : state_(state), probe_(max_hits, filter) {
    checks_.Range("max_hits", max_hits, 1, kMostHits);
  }

  ProbeBuilder& From(std::string_view field, const Vector3& point) {
    checks_.Range(field, point, -kLargestCoordinate, kLargestCoordinate);
    probe_.origin = InWorld(point);
    return *this;
  }

  ProbeBuilder& WithPoint() {
    // Its size is only a scale for tolerances.
    probe_.convex = Convex::Point(Vec3(0), state_.settings.planar, kHuge);
    return *this;
  }

  ProbeBuilder& With(const Shape& shape, const Pose& pose) {
    const bool convex = shape && shape.data().kind == ShapeKind::kConvex;
    checks_.Require("shape", convex, "must be a convex shape")
        .Rotation("pose.rotation", pose.rotation);
    if (!checks_.status().ok()) return *this;
    checks_.Require("shape",
                    shape.data().convex.planar == state_.settings.planar,
                    "must be planar if and only if the world is");
    const Quat rotation = ToFloat(pose.rotation);
    checks_.Require("pose.rotation",
                    !state_.settings.planar || IsAboutZ(rotation),
                    "must be about z in a planar world");
    probe_.convex = shape.data().convex.Transformed({mat3_cast(rotation)});
    return From("pose.position", pose.position);
  }

  ProbeBuilder& Along(const Vector3& direction) {
    const double size = length(InWorld(direction));
    checks_.Range("direction", direction, -1e100, 1e100)
        .Require("direction", size > 0, "must not be zero");
    probe_.direction = InWorld(direction) / size;
    return *this;
  }

  ProbeBuilder& UpTo(const std::optional<double>& distance) {
    checks_.Range("max_distance", distance, 0, kHuge);
    probe_.limit = std::min(distance.value_or(kHuge), 8 * kLargestCoordinate);
    return *this;
  }

  QueryResult Run(const Queried& world) const {
    if (!checks_.status().ok()) return checks_.status();
    if (absl::Status status = world.CheckTick(); !status.ok()) return status;
    return Search(world, probe_).Run();
  }

 private:
  DVec3 InWorld(const Vector3& v) const {
    return {v.x, v.y, state_.settings.planar ? 0 : v.z};
  }

  const State& state_;
  Probe probe_;
  FieldChecks checks_;
};

}  // namespace

QueryResult RunQuery(const Queried& world, const RayCast& query) {
  return ProbeBuilder(world.state, query.max_hits, query.filter)
      .From("origin", query.origin)
      .Along(query.direction)
      .UpTo(query.max_distance)
      .Run(world);
}

QueryResult RunQuery(const Queried& world, const ShapeCast& query) {
  return ProbeBuilder(world.state, query.max_hits, query.filter)
      .With(query.shape, query.pose)
      .Along(query.direction)
      .UpTo(query.max_distance)
      .Run(world);
}

QueryResult RunQuery(const Queried& world, const Overlap& query) {
  return ProbeBuilder(world.state, query.max_hits, query.filter)
      .With(query.shape, query.pose)
      .Run(world);
}

QueryResult RunQuery(const Queried& world, const ClosestPoint& query) {
  return ProbeBuilder(world.state, query.max_hits, query.filter)
      .WithPoint()
      .From("point", query.point)
      .UpTo(query.max_distance)
      .Run(world);
}

absl::Status Queried::CheckTick() const {
  if (!tick) return absl::OkStatus();
  if (std::isnan(*tick))
    return AtField("at_tick", absl::InvalidArgumentError("must be a number"));
  if (!history.enabled())
    return AtField("at_tick",
                   absl::OutOfRangeError(
                       "the world keeps no history; set history_seconds"));
  if (*tick >= static_cast<double>(history.oldest_tick()) &&
      *tick <= static_cast<double>(state.tick))
    return absl::OkStatus();
  return AtField("at_tick",
                 absl::OutOfRangeError(absl::StrCat(
                     "must be from ", history.oldest_tick(), " to ", state.tick,
                     ", but is ", std::to_string(*tick))));
}

void ForEachBodyNear(const Queried& world, const DVec3& center,
                     Vec3 half_extents, float distance,
                     absl::FunctionRef<void(BodyId, double)> visit) {
  const Vec3 offset = center - world.broad_phase.origin();
  const Bounds searched = Bounds::Around(
      offset, half_extents + Vec3(distance) + 4e-7F * abs(offset));
  for (const BodyType type :
       {BodyType::kStatic, BodyType::kKinematic, BodyType::kDynamic}) {
    world.broad_phase.tree(type).ForEachOverlap(searched, [&](uint32_t index) {
      const Collider& collider = world.state.colliders[index];
      const Body& body = world.state.bodies[collider.body];
      const float gap = collider.Place(body, center)
                            .GetBounds()
                            .Grown(half_extents)
                            .DistanceTo(Vec3(0));
      if (gap <= distance) visit(body.id, gap);
    });
  }
}

}  // namespace physd::internal

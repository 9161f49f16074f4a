#include "core/queries/queries.h"

#include <algorithm>
#include <optional>

#include "core/math/field_checks.h"
#include "core/math/tolerances.h"
#include "core/queries/probes.h"

namespace physd::internal {

namespace {

constexpr int kMostHits = 1 << 20;

// What all four kinds of query come down to.
struct Probe {
  DVec3 origin;
  Convex convex;
  // Absent for a probe that stays where it is.
  std::optional<Vec3> direction;
  float limit;
  size_t max_hits;
  const QueryFilter& filter;
};

bool IsNearer(const QueryHit& a, const QueryHit& b) {
  return std::pair(a.distance, a.collider) < std::pair(b.distance, b.collider);
}

class Search {
 public:
  Search(const State& state, const Probe& probe)
      : state_(state),
        probe_(probe),
        limit_(probe.limit),
        excluded_(probe.filter.excluded_bodies) {
    std::ranges::sort(excluded_);
  }

  std::vector<QueryHit> Run(const BroadPhase& broad_phase) {
    const Bounds own = probe_.convex.GetBounds();
    const Vec3 center =
        Vec3(probe_.origin - broad_phase.origin()) + own.center();
    const Vec3 half = own.half_extents() + 4e-7F * abs(center);
    const auto measure = [&](const Bounds& bounds) {
      return probe_.direction
                 ? bounds.Grown(half).EntryOf(center, *probe_.direction)
                 : bounds.Grown(half).DistanceTo(center);
    };
    const auto search = [&](BodyType type) {
      broad_phase.tree(type).Search(measure, limit_,
                                    [&](uint32_t collider) { Test(collider); });
    };
    if (!probe_.filter.exclude_static) search(BodyType::kStatic);
    if (!probe_.filter.exclude_kinematic) search(BodyType::kKinematic);
    if (!probe_.filter.exclude_dynamic) search(BodyType::kDynamic);
    std::ranges::sort_heap(hits_, IsNearer);
    return std::move(hits_);
  }

 private:
  void Test(uint32_t index) {
    const Collider& collider = state_.colliders[index];
    const Body& body = state_.bodies[collider.body];
    if ((collider.filter.layers & probe_.filter.mask) == 0 ||
        (collider.sensor && !probe_.filter.include_sensors) ||
        std::ranges::binary_search(excluded_, body.id)) {
      return;
    }
    const PlacedShape shape = collider.Place(body, probe_.origin);
    const auto hit =
        probe_.direction
            ? CastProbe(probe_.convex, *probe_.direction, limit_, shape)
            : MeasureProbe(probe_.convex, limit_, shape);
    if (!hit) return;
    Keep({body.id, state_.colliders[index].id,
          ToPublic(probe_.origin + hit->point), ToPublic(hit->normal),
          hit->distance,
          collider.shape->kind == ShapeKind::kMesh ? std::optional(hit->element)
                                                   : std::nullopt});
  }

  void Keep(const QueryHit& hit) {
    hits_.push_back(hit);
    std::ranges::push_heap(hits_, IsNearer);
    if (hits_.size() > probe_.max_hits) {
      std::ranges::pop_heap(hits_, IsNearer);
      hits_.pop_back();
    }
    if (hits_.size() == probe_.max_hits)
      limit_ = std::max(0.0, hits_[0].distance);
  }

  const State& state_;
  const Probe& probe_;
  float limit_;
  std::vector<BodyId> excluded_;
  // A heap, the farthest first.
  std::vector<QueryHit> hits_;
};

// Checks a query's fields while it turns them into a probe.
class ProbeBuilder {
 public:
  ProbeBuilder(const State& state, int max_hits, const QueryFilter& filter)
      : state_(state),
        probe_{DVec3(0), {.planar = state.settings.planar}, {},
               0,        static_cast<size_t>(max_hits),     filter} {
    checks_.Range("max_hits", max_hits, 1, kMostHits);
    // Only a scale for tolerances.
    probe_.convex.inner_radius = kHuge;
  }

  ProbeBuilder& From(std::string_view field, const Vector3& point) {
    checks_.Range(field, point, -kLargestCoordinate, kLargestCoordinate);
    probe_.origin = InWorld(point);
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

  QueryResult Run(const BroadPhase& broad_phase) const {
    if (!checks_.status().ok()) return checks_.status();
    return Search(state_, probe_).Run(broad_phase);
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

QueryResult RunQuery(const State& state, const BroadPhase& broad_phase,
                     const RayCast& query) {
  return ProbeBuilder(state, query.max_hits, query.filter)
      .From("origin", query.origin)
      .Along(query.direction)
      .UpTo(query.max_distance)
      .Run(broad_phase);
}

QueryResult RunQuery(const State& state, const BroadPhase& broad_phase,
                     const ShapeCast& query) {
  return ProbeBuilder(state, query.max_hits, query.filter)
      .With(query.shape, query.pose)
      .Along(query.direction)
      .UpTo(query.max_distance)
      .Run(broad_phase);
}

QueryResult RunQuery(const State& state, const BroadPhase& broad_phase,
                     const Overlap& query) {
  return ProbeBuilder(state, query.max_hits, query.filter)
      .With(query.shape, query.pose)
      .Run(broad_phase);
}

QueryResult RunQuery(const State& state, const BroadPhase& broad_phase,
                     const ClosestPoint& query) {
  return ProbeBuilder(state, query.max_hits, query.filter)
      .From("point", query.point)
      .UpTo(query.max_distance)
      .Run(broad_phase);
}

}  // namespace physd::internal

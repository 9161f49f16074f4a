#include "core/queries/probes.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "core/base/tolerances.h"
#include "core/geometry/capsule_triangles.h"
#include "core/geometry/separation.h"
#include "core/geometry/time_of_impact.h"

namespace physd::internal {

namespace {

// A cast stops this near, as a share of the size of what it works on.
constexpr float kCastPrecision = 2e-6F;

bool IsRay(const Convex& probe) {
  return probe.kind == ConvexKind::kPoint && probe.radius == 0;
}

ProbeHit RayHit(Vec3 direction, float distance, Vec3 normal) {
  return {distance, DVec3(direction) * static_cast<double>(distance), normal};
}

std::optional<ProbeHit> CastOnPiece(const Convex& probe, Vec3 direction,
                                    const Piece& piece) {
  const Convex& convex = piece.convex;
  const Bounds bounds = convex.GetBounds();
  const float span = length(bounds.center()) + length(bounds.half_extents()) +
                     length(probe.GetBounds().half_extents()) +
                     length(probe.center);
  const float tolerance = kCastPrecision * span;
  const auto hit = Cast(convex, probe, {.b = {.travel = direction * span}},
                        FindSeparation(convex, probe), 0, tolerance);
  if (!hit || hit->separation.distance > 100 * tolerance) return std::nullopt;
  if (IsRay(probe) && hit->separation.distance < -tolerance && hit->time == 0) {
    return RayHit(direction, 0, -direction);
  }
  return ProbeHit{hit->time * span, hit->separation.PointOnA(),
                  hit->separation.normal};
}

// Starts again from `skipped` along the way, where floats are precise.
template <typename GetPiece>
std::optional<ProbeHit> CastFrom(const Convex& probe, Vec3 direction,
                                 float skipped, PlacedShape shape,
                                 GetPiece get_piece) {
  const DVec3 shift = DVec3(direction) * static_cast<double>(skipped);
  shape.position -= shift;
  std::optional<ProbeHit> hit = CastOnPiece(probe, direction, get_piece(shape));
  if (hit) {
    hit->distance += skipped;
    hit->point += shift;
  }
  return hit;
}

ProbeHit MeasurePlane(const Convex& probe, const PlacedShape& plane) {
  const Vec3 up = plane.rotation[1] * plane.shape->plane_side;
  const DVec3 lowest = probe.Support(-up) - up * probe.radius;
  const double height = dot(lowest - plane.position, DVec3(up));
  return {static_cast<float>(height), lowest - DVec3(up) * height, up};
}

std::optional<ProbeHit> CastOnPlane(const Convex& probe, Vec3 direction,
                                    const PlacedShape& plane) {
  ProbeHit hit = MeasurePlane(probe, plane);
  const float fall = -dot(hit.normal, direction);
  if (hit.distance < 0)
    return IsRay(probe) ? RayHit(direction, 0, -direction)
                        : ProbeHit{0, hit.point, hit.normal};
  if (fall <= 0) return std::nullopt;
  hit.distance /= fall;
  hit.point += DVec3(Across(direction, hit.normal) * hit.distance);
  return hit;
}

// The nearest hit on a mesh. In a tie, the element with the lowest index wins.
class NearestHit {
 public:
  NearestHit(const Mesh& mesh, float limit) : mesh_(mesh), limit_(limit) {}

  // How far a search need go.
  const float& limit() const { return limit_; }
  const std::optional<ProbeHit>& hit() const { return hit_; }

  void Offer(const std::optional<ProbeHit>& hit, uint32_t element) {
    if (!hit || hit->distance > limit_) return;
    const uint32_t index = mesh_.IndexOf(element);
    if (hit_ && std::pair(hit_->distance, hit_->element) <
                    std::pair(hit->distance, index))
      return;
    hit_ = hit;
    hit_->element = index;
    limit_ = std::max(0.0F, hit->distance);
  }

 private:
  const Mesh& mesh_;
  float limit_;
  std::optional<ProbeHit> hit_;
};

// Casts a probe against the leaves of a mesh that a search reaches.
class MeshCast {
 public:
  MeshCast(const Convex& probe, Vec3 direction, float limit,
           const PlacedShape& shape)
      : probe_(probe),
        direction_(direction),
        shape_(shape),
        best_(*shape.shape->mesh, limit) {}

  const NearestHit& best() const { return best_; }

  void operator()(const NearItems& near) {
    if (CapsuleBatch::Suits(probe_) && CastOnBatch(near)) return;
    near.ForEach(best_.limit(), [&](uint32_t element, float skipped) {
      CastOnElement(element, skipped);
    });
  }

 private:
  void CastOnElement(uint32_t element, float skipped) {
    best_.Offer(CastFrom(probe_, direction_, skipped, shape_,
                         [&](const PlacedShape& near) {
                           return Piece(MeshView(near).Element(element));
                         }),
                element);
  }

  // Returns false if the triangles are too large for the kernels.
  bool CastOnBatch(const NearItems& near) {
    float skipped = kHuge;
    for (uint32_t left = near.slots; left != 0; left &= left - 1)
      skipped = std::min(skipped, near.distances[std::countr_zero(left)]);
    const DVec3 shift = DVec3(direction_) * static_cast<double>(skipped);
    const MeshView view(
        {shape_.shape, shape_.rotation, shape_.position - shift});
    const CapsuleBatch batch(near, view);
    if (!batch.Resolves(probe_)) return false;
    const CapsuleKernels& kernels = CapsuleKernels::Best();
    CapsuleGaps gaps;
    // Only the general cast knows the way out of a deep overlap.
    const uint32_t deep =
        kernels.measure(probe_, batch, -0.5F * probe_.radius, gaps);
    const CapsuleCast cast = {
        direction_, best_.limit() - skipped, 0,
        kCastPrecision * (probe_.radius + MaxComponent(batch.reach))};
    for (uint32_t hits =
             kernels.advance(probe_, batch, cast, batch.lanes(), gaps);
         hits != 0; hits &= hits - 1) {
      const int lane = std::countr_zero(hits);
      if (deep >> lane & 1) {
        CastOnElement(batch.elements[lane], skipped);
        continue;
      }
      const Separation found = gaps.At(lane);
      best_.Offer(ProbeHit{skipped + gaps.time[lane],
                           shift + DVec3(found.PointOnA()), found.normal},
                  batch.elements[lane]);
    }
    return true;
  }

  const Convex& probe_;
  Vec3 direction_;
  const PlacedShape& shape_;
  NearestHit best_;
};

std::optional<ProbeHit> Within(const std::optional<ProbeHit>& hit,
                               float limit) {
  return hit && hit->distance <= limit ? hit : std::nullopt;
}

// In the shape's frame, with room for what the rotation loses.
Bounds LocalBounds(const Convex& probe, const PlacedShape& shape) {
  return shape.ToLocal(probe.GetBounds())
      .Grown(kRoundingShare * static_cast<float>(length(shape.position)));
}

}  // namespace

std::optional<ProbeHit> CastProbe(const Convex& probe, Vec3 direction,
                                  float limit, const PlacedShape& shape) {
  if (shape.shape->kind == ShapeKind::kPlane)
    return Within(CastOnPlane(probe, direction, shape), limit);
  const SweptBounds path = {LocalBounds(probe, shape),
                            direction * shape.rotation};
  if (shape.shape->kind == ShapeKind::kMesh) {
    MeshCast cast(probe, direction, limit, shape);
    shape.shape->mesh->Cast(path, cast.best().limit(),
                            [&](const NearItems& near) { cast(near); });
    return cast.best().hit();
  }
  const Bounds& bounds = shape.shape->bounds;
  const float skipped =
      path.EntryInto(bounds.Grown(1e-5F * bounds.perimeter()));
  if (skipped > limit) return std::nullopt;
  return Within(CastFrom(probe, direction, skipped, shape,
                         [](const PlacedShape& near) { return near.Whole(); }),
                limit);
}

std::optional<ProbeHit> MeasureProbe(const Convex& probe, float limit,
                                     const PlacedShape& shape) {
  const auto measure = [&](const Piece& piece) {
    const Separation found = FindSeparation(piece.convex, probe);
    return std::optional(
        ProbeHit{found.distance, found.PointOnA(), found.normal});
  };
  if (shape.shape->kind == ShapeKind::kPlane)
    return Within(MeasurePlane(probe, shape), limit);
  if (shape.shape->kind == ShapeKind::kConvex)
    return Within(measure(shape.Whole()), limit);
  MeshView view(shape);
  NearestHit best(*shape.shape->mesh, limit);
  shape.shape->mesh->FindNearest(
      LocalBounds(probe, shape), best.limit(), [&](const NearItems& near) {
        near.ForEach(best.limit(), [&](uint32_t element, float /*bound*/) {
          best.Offer(measure(view.Element(element)), element);
        });
      });
  return best.hit();
}

}  // namespace physd::internal

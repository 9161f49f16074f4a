// The kernels of capsule_triangles.h, with a triangle in each lane.
#include <algorithm>
#include <array>
#include <cstdint>

#include "core/base/tolerances.h"
#include "core/geometry/capsule_triangles.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/geometry/capsule_kernels.cc"
#include "hwy/foreach_target.h"
// This must follow foreach_target.h.
#include "core/math/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace physd::internal::HWY_NAMESPACE {
namespace {

constexpr uint32_t kAllLanes = (1U << kLanes) - 1;

HWY_INLINE Wide Share(Wide x) { return Smaller(Larger(x, Zeros()), Splat(1)); }

HWY_INLINE Mask MaskOf(uint32_t lanes) {
  const std::array<uint8_t, 8> bytes = {static_cast<uint8_t>(lanes),
                                        static_cast<uint8_t>(lanes >> 8)};
  return hn::LoadMaskBits(Tag(), bytes.data());
}

// Lanes past the end repeat the last triangle.
HWY_INLINE WideVector LoadCorner(const CapsuleBatch& batch, int corner,
                                 size_t first) {
  const size_t last = batch.count - 1;
  return LoadQuads([&](size_t lane) HWY_ATTR {
           return &batch.corners[corner][std::min(first + lane, last)];
         })
      .xyz;
}

// A point of the capsule's axis, as a share of the way along it, and the offset
// to it from the triangle.
struct Nearest {
  Wide share;
  WideVector offset;
  Wide squared;
};

// The capsule's axis against triangles. The nearest points are on one of the
// edges, unless the point of the axis that is nearest to the plane lies over
// the face.
class AxisAndTriangles {
 public:
  HWY_INLINE AxisAndTriangles(const Convex& capsule, const CapsuleBatch& batch,
                              size_t first)
      : radius_(Splat(capsule.radius)),
        start_(SplatVector(capsule.corners[0])),
        axis_(SplatVector(capsule.corners[1] - capsule.corners[0])),
        inverse_squared_(Reciprocal(Dot(axis_, axis_))) {
    for (int i = 0; i < 3; ++i) edges_[i].from = LoadCorner(batch, i, first);
    for (int i = 0; i < 3; ++i)
      edges_[i].span = edges_[(i + 1) % 3].from - edges_[i].from;
    normal_ = Cross(edges_[2].span, edges_[0].span);
    normal_ = normal_ * Reciprocal(hn::Sqrt(Dot(normal_, normal_)));
    climb_ = Dot(axis_, normal_);
    inverse_climb_ = climb_ * Reciprocal(climb_ * climb_);
    for (Edge& edge : edges_) {
      const WideVector common = Cross(edge.span, axis_);
      edge.to_share = Cross(axis_, common) * Reciprocal(Dot(common, common));
      edge.inward = Cross(normal_, edge.span);
      edge.along_axis = Dot(edge.span, axis_);
      edge.inverse_squared = Reciprocal(Dot(edge.span, edge.span));
    }
  }

  // Writes the gaps of the lanes in `mask`, with the capsule moved by `shift`.
  HWY_INLINE void Measure(const WideVector& shift, Mask mask,
                          WideVector& normal, Wide& distance,
                          WideVector& point) const {
    const WideVector start = start_ + shift;
    Nearest best = ToEdge(edges_[0], start);
    for (int i = 1; i < 3; ++i) {
      const Nearest other = ToEdge(edges_[i], start);
      const Mask nearer = other.squared < best.squared;
      best = {hn::IfThenElse(nearer, other.share, best.share),
              Select(nearer, other.offset, best.offset),
              Smaller(other.squared, best.squared)};
    }
    const Wide start_height = Dot(start - edges_[0].from, normal_);
    const Wide share = Share(hn::Neg(start_height) * inverse_climb_);
    const Wide height = Fused(share, climb_, start_height);
    const Mask over = IsOverFace(AddScaled(start, axis_, share));
    const Wide to_edge = hn::Sqrt(best.squared);
    const WideVector outward =
        Select(over, normal_ * hn::CopySign(Splat(1), height),
               best.offset * Reciprocal(to_edge));
    const WideVector on_axis =
        AddScaled(start, axis_, hn::IfThenElse(over, share, best.share));
    normal = Select(mask, outward, normal);
    distance = hn::IfThenElse(
        mask, hn::IfThenElse(over, hn::Abs(height), to_edge) - radius_,
        distance);
    point = Select(mask, SubtractScaled(on_axis, outward, radius_), point);
  }

 private:
  struct Edge {
    WideVector from;
    WideVector span;
    // Its dot product with the offset to the axis's start is the share of the
    // edge at which the two lines come nearest.
    WideVector to_share;
    WideVector inward;
    Wide along_axis;
    Wide inverse_squared;
  };

  // Clamps the lines' nearest point to the edge, finds the axis's nearest to
  // that, and the edge's nearest to that (Ericson, 2005, section 5.1.9).
  HWY_INLINE Nearest ToEdge(const Edge& edge, const WideVector& start) const {
    const WideVector offset = start - edge.from;
    const Wide guess = Share(Dot(offset, edge.to_share));
    const Wide on_axis =
        Share(Fused(guess, edge.along_axis, hn::Neg(Dot(offset, axis_))) *
              inverse_squared_);
    const Wide on_edge =
        Share(Fused(on_axis, edge.along_axis, Dot(offset, edge.span)) *
              edge.inverse_squared);
    const WideVector apart =
        SubtractScaled(AddScaled(offset, axis_, on_axis), edge.span, on_edge);
    return {on_axis, apart, Dot(apart, apart)};
  }

  HWY_INLINE Mask IsOverFace(const WideVector& point) const {
    const auto inside = [&](const Edge& edge) HWY_ATTR {
      return Dot(point - edge.from, edge.inward) > Zeros();
    };
    return hn::And(hn::And(inside(edges_[0]), inside(edges_[1])),
                   inside(edges_[2]));
  }

  Wide radius_;
  WideVector start_;
  WideVector axis_;
  Wide inverse_squared_;
  std::array<Edge, 3> edges_;
  WideVector normal_;
  // How far the axis rises over the plane, from its start to its end.
  Wide climb_;
  Wide inverse_climb_;
};

// One vector's worth of CapsuleGaps.
struct WideGaps {
  static HWY_INLINE WideGaps Load(const CapsuleGaps& gaps, size_t first) {
    const auto load = [&](const CapsuleGaps::Lanes& lanes)
                          HWY_ATTR { return hn::Load(Tag(), &lanes[first]); };
    return {load(gaps.time),
            load(gaps.distance),
            {load(gaps.normal[0]), load(gaps.normal[1]), load(gaps.normal[2])},
            {load(gaps.point[0]), load(gaps.point[1]), load(gaps.point[2])}};
  }

  HWY_INLINE void Store(size_t first, CapsuleGaps& gaps) const {
    const auto store = [&](const WideVector& v, auto& lanes) HWY_ATTR {
      hn::Store(v.x, Tag(), &lanes[0][first]);
      hn::Store(v.y, Tag(), &lanes[1][first]);
      hn::Store(v.z, Tag(), &lanes[2][first]);
    };
    hn::Store(time, Tag(), &gaps.time[first]);
    hn::Store(distance, Tag(), &gaps.distance[first]);
    store(normal, gaps.normal);
    store(point, gaps.point);
  }

  Wide time;
  Wide distance;
  WideVector normal;
  WideVector point;
};

HWY_FLATTEN uint32_t MeasureCapsule(const Convex& capsule,
                                    const CapsuleBatch& batch, float limit,
                                    CapsuleGaps& gaps) {
  uint32_t near = 0;
  for (size_t first = 0; first < static_cast<size_t>(batch.count);
       first += kLanes) {
    WideGaps wide = {Zeros(), Zeros(), ZeroVector(), ZeroVector()};
    AxisAndTriangles(capsule, batch, first)
        .Measure(ZeroVector(), hn::FirstN(Tag(), kLanes), wide.normal,
                 wide.distance, wide.point);
    wide.Store(first, gaps);
    near |= LanesIn(wide.distance <= Splat(limit)) << first;
  }
  return near & batch.lanes();
}

// One step of Newton's method. The distance between convex shapes is a convex
// function of a straight move, so the step never passes the target. Drops the
// lanes that cannot reach that from `hits`, and returns those that it has
// moved.
HWY_INLINE Mask StepForward(const CapsuleCast& cast, WideGaps& wide,
                            Mask& hits) {
  const Wide gap = wide.distance - Splat(cast.target);
  const Wide tolerance =
      Fused(wide.time, Splat(kRoundingShare * length(cast.travel)),
            Splat(cast.tolerance));
  const Mask open = hn::And(hits, gap > tolerance);
  const Wide closing = hn::Neg(Dot(SplatVector(cast.travel), wide.normal));
  const Wide next = wide.time + gap / closing;
  const Mask moved =
      hn::And(open, hn::And(closing > Zeros(), next <= Splat(cast.last_time)));
  hits = hn::Or(moved, hn::AndNot(open, hits));
  wide.time = hn::IfThenElse(moved, next, wide.time);
  return moved;
}

HWY_FLATTEN uint32_t AdvanceCapsule(const Convex& capsule,
                                    const CapsuleBatch& batch,
                                    const CapsuleCast& cast, uint32_t lanes,
                                    CapsuleGaps& gaps) {
  // A path that only grazes halves what is left in each step.
  constexpr int kMostSteps = 32;
  uint32_t reached = 0;
  for (size_t first = 0; lanes >> first != 0; first += kLanes) {
    Mask hits = MaskOf(lanes >> first & kAllLanes);
    WideGaps wide = WideGaps::Load(gaps, first);
    if (Mask moved = StepForward(cast, wide, hits);
        !hn::AllFalse(Tag(), moved)) {
      const AxisAndTriangles triangles(capsule, batch, first);
      for (int step = 1; !hn::AllFalse(Tag(), moved); ++step) {
        triangles.Measure(SplatVector(cast.travel) * wide.time, moved,
                          wide.normal, wide.distance, wide.point);
        if (step == kMostSteps) break;
        moved = StepForward(cast, wide, hits);
      }
      wide.Store(first, gaps);
    }
    reached |= LanesIn(hits) << first;
  }
  return reached;
}

const CapsuleKernels* GetCapsuleKernels() {
  static constexpr CapsuleKernels kKernels = {&MeasureCapsule, &AdvanceCapsule};
  return &kKernels;
}

}  // namespace
}  // namespace physd::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace physd::internal {

HWY_EXPORT(GetCapsuleKernels);

const CapsuleKernels& CapsuleKernels::Best() {
  return *HWY_DYNAMIC_DISPATCH(GetCapsuleKernels)();
}

}  // namespace physd::internal
#endif

// Casts points of a core at the planes of a block of triangles. A path is taken
// as two chords, which for a turn of t radians are within t^2 / 32 of the
// point's arm from the arc. Included once for each SIMD target.
#if defined(PHYSD_CORE_COLLISION_MESHES_POINT_CAST_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef PHYSD_CORE_COLLISION_MESHES_POINT_CAST_INL_H_
#undef PHYSD_CORE_COLLISION_MESHES_POINT_CAST_INL_H_
#else
#define PHYSD_CORE_COLLISION_MESHES_POINT_CAST_INL_H_
#endif

#include <array>

#include "core/collision/meshes/triangle_batch.h"
#include "core/collision/meshes/triangle_block-inl.h"

HWY_BEFORE_NAMESPACE();
namespace physd::internal::HWY_NAMESPACE {

HWY_INLINE WideVector Moved(const WideVector& point, const Transform& move) {
  WideVector moved = AddScaled(SplatVector(move.position),
                               SplatVector(move.rotation[0]), point.x);
  moved = AddScaled(moved, SplatVector(move.rotation[1]), point.y);
  return AddScaled(moved, SplatVector(move.rotation[2]), point.z);
}

class PointCast {
 public:
  // The time of a point that does not reach the plane in this step.
  static constexpr float kNever = 2;

  struct Path {
    WideVector hit;
    WideVector end;
  };

  // Whether a point with this time starts clear of the plane, and reaches it.
  static HWY_INLINE Mask Flies(Wide time) {
    return hn::And(time > Zeros(), time < Splat(kNever));
  }

  HWY_INLINE void Load(const BulkQuery& query, const WidePlane& face) {
    query_ = &query;
    later_ = {face.SeenAfter(query.path[0]), face.SeenAfter(query.path[1])};
  }

  // When the point comes within the resting gap, at which the solver takes it
  // to have arrived. `height` is its own at the start.
  HWY_INLINE Wide TimeOfHit(const WideVector& point, Wide height) const {
    const Wide resting = Splat(query_->resting_gap);
    const Wide gap = height - resting;
    const Wide halfway = later_[0].HeightOf(point) - resting;
    const Wide end = later_[1].HeightOf(point) - resting;
    const Mask early = halfway < Zeros();
    const Wide from = hn::IfThenElse(early, gap, halfway);
    const Wide time =
        Fused(from / (from - hn::IfThenElse(early, halfway, end)), Splat(0.5F),
              hn::IfThenZeroElse(early, Splat(0.5F)));
    return hn::IfThenZeroElse(
        gap <= Zeros(),
        hn::IfThenElse(hn::Or(early, end < Zeros()), time, Splat(kNever)));
  }

  HWY_INLINE Path PathOf(const WideVector& start, Wide time) const {
    const WideVector halfway = Moved(start, query_->path[0]);
    const WideVector end = Moved(start, query_->path[1]);
    return {
        AddScaled(halfway,
                  Select(time < Splat(0.5F), halfway - start, end - halfway),
                  Fused(time, Splat(2), Splat(-1))),
        end};
  }

 private:
  const BulkQuery* query_ = nullptr;
  // The face as the core sees it along BulkQuery::path.
  std::array<WidePlane, 2> later_;
};

}  // namespace physd::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

#ifndef PHYSD_CORE_GEOMETRY_QUANTIZER_H_
#define PHYSD_CORE_GEOMETRY_QUANTIZER_H_

#include "core/math/bounds.h"

namespace physd::internal {

// Rounds boxes outwards to a grid of 256 planes an axis, so that each side
// takes a byte. Plane i lies at origin + step * i.
class Quantizer {
 public:
  // A step has 16 significant bits, so its product with a byte is exact, and
  // a plane lies in the same place whether or not multiply-add is fused.
  explicit Quantizer(const Bounds& total)
      : origin_(total.low),
        step_(FromBits(
            (BitsOf(max((total.high - total.low) / 254, Vec3(1e-30F)).lanes) +
             0xFF) &
            ~0xFF)) {}

  Vec3 origin() const { return origin_; }
  Vec3 step() const { return step_; }

  // The planes at or below, and at or above, a point within the total bounds.
  // A comparison that holds gives -1.
  Int4 Below(Vec3 point) const {
    const Int4 plane = Estimate(point);
    return plane + (PlaceOf(plane) > point.lanes);
  }
  Int4 Above(Vec3 point) const {
    Int4 plane = Estimate(point);
    plane -= PlaceOf(plane) < point.lanes;
    return plane - (PlaceOf(plane) < point.lanes);
  }

 private:
  Int4 Estimate(Vec3 point) const {
    return __builtin_convertvector((point - origin_).lanes / step_.lanes, Int4);
  }
  Float4 PlaceOf(Int4 plane) const {
    return origin_.lanes + step_.lanes * __builtin_convertvector(plane, Float4);
  }

  Vec3 origin_;
  Vec3 step_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_GEOMETRY_QUANTIZER_H_

// A row of row_layout.h in SIMD lanes. Included once for each SIMD target.
#if defined(PHYSD_CORE_DYNAMICS_DIRECT_WIDE_ROW_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef PHYSD_CORE_DYNAMICS_DIRECT_WIDE_ROW_INL_H_
#undef PHYSD_CORE_DYNAMICS_DIRECT_WIDE_ROW_INL_H_
#else
#define PHYSD_CORE_DYNAMICS_DIRECT_WIDE_ROW_INL_H_
#endif

#include "core/dynamics/direct/row_layout.h"
#include "core/dynamics/wide_bodies-inl.h"

HWY_BEFORE_NAMESPACE();
namespace physd::internal::HWY_NAMESPACE {

struct WideRow : RowFields<Wide, WideVector> {
  // Makes it act along `axis` at the sides' arms, with `torque` on top.
  HWY_INLINE void Aim(const WideAnchor<Spatial>& a,
                      const WideAnchor<Spatial>& b, const WideVector& axis,
                      const WideVector& torque) {
    direction = axis;
    turn_a = AddCross(torque, a.arm, axis);
    turn_b = AddCross(torque, b.arm, axis);
  }
  HWY_INLINE void AimTorque(const WideVector& axis) {
    direction = ZeroVector();
    turn_a = turn_b = axis;
  }
};
static_assert(sizeof(WideRow) == kFieldsInRow * sizeof(Wide));

}  // namespace physd::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

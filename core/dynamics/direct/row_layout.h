// How the wide kernels hand constraints to the direct solver. They measure a
// block of joints or manifolds as always, and write its rows: each field of a
// row is a vector with one lane for each constraint of the block.
#ifndef PHYSD_CORE_DYNAMICS_DIRECT_ROW_LAYOUT_H_
#define PHYSD_CORE_DYNAMICS_DIRECT_ROW_LAYOUT_H_

#include <bit>
#include <cstddef>
#include <cstdint>

#include "core/state/joint.h"

namespace physd::internal {

enum class RowStage : uint8_t {
  // Before the first substep.
  kFirst,
  // After a substep has moved the bodies.
  kMoved,
  kLastMoved,
  // For reading only: the impulses that the next step is to start from.
  kLoads,
  kBounce,
};

// A row's speed is direction . (vb - va) + turn_b . wb - turn_a . wa.
template <typename Number, typename Vector>
struct RowFields {
  Vector direction, turn_a, turn_b;
  // The row aims at a speed of -bias, when it moves the bodies and when it
  // relaxes them afterwards.
  Number bias, relax_bias;
  // The same for the correction of positions, which leaves no velocity.
  Number correction_bias;
  // Speed per impulse, or zero if it is rigid.
  Number compliance;
  // The two bodies' own effective mass. A row with none is not there.
  Number mass;
  // The greatest impulse, or a coefficient of friction. A point of a manifold
  // and an end of a limit only push, and other rows pull as hard.
  Number high;
  Number impulse;
};
inline constexpr size_t kFieldsInRow = 16;

// A manifold's rows: four points, two of sliding, the twist, three of rolling.
inline constexpr size_t kSlidingRow = 4;
inline constexpr size_t kTwistRow = 6;
inline constexpr size_t kRollingRow = 7;
inline constexpr size_t kManifoldRows = 10;

// A joint's first row holds only the arms to its anchors, as `turn_a` and
// `turn_b`, and the free part of the gap between them as `direction`. Its
// `bias` is the joint's misfit: its worst error, over that at which it needs a
// correction. Its parts' rows follow. A limit has one for each end.
inline size_t RowsOfPart(const PartCode& code) {
  if (code.kind == PartKind::kLock) return std::popcount(code.axes);
  return code.kind == PartKind::kLimit ? 2 : 1;
}

}  // namespace physd::internal

#endif  // PHYSD_CORE_DYNAMICS_DIRECT_ROW_LAYOUT_H_

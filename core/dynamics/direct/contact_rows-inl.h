// A block of manifolds as rows for the direct solver. Included once for each
// SIMD target.
#if defined(PHYSD_CORE_DYNAMICS_DIRECT_CONTACT_ROWS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef PHYSD_CORE_DYNAMICS_DIRECT_CONTACT_ROWS_INL_H_
#undef PHYSD_CORE_DYNAMICS_DIRECT_CONTACT_ROWS_INL_H_
#else
#define PHYSD_CORE_DYNAMICS_DIRECT_CONTACT_ROWS_INL_H_
#endif

#include <array>

#include "core/dynamics/contact_gaps-inl.h"
#include "core/dynamics/direct/wide_row-inl.h"

HWY_BEFORE_NAMESPACE();
namespace physd::internal::HWY_NAMESPACE {

// A gap may close, and an overlap may not deepen. Only a correction pushes it
// out: as a bias, it would wedge a jammed body with a huge force. Returns the
// lanes that need one.
HWY_INLINE Mask WritePointBiases(const SolverContext& context,
                                 const ContactBlock<Spatial>& block,
                                 Wide separation, Wide least_gap,
                                 WideRow& row) {
  constexpr float kPushOutShare = 0.1F;
  const Tuning& tuning = context.state->tuning;
  const Wide rate = Splat(context.substep_rate);
  row.bias = Larger(separation, Zeros()) * rate;
  row.relax_bias = Larger(separation, least_gap) * rate;
  row.correction_bias = row.bias + Larger(Smaller(separation, Zeros()) * rate *
                                              Splat(kPushOutShare),
                                          Splat(-tuning.push_out_speed));
  const Wide allowed =
      Fused(hn::Abs(Dot(block.b.arm, block.normal)), Splat(kCorrectionShare),
            Splat(kRigidSlop * tuning.length_unit));
  return separation < hn::Neg(allowed);
}

HWY_INLINE void WritePointRows(const ContactBlock<Spatial>& block,
                               const ContactMasses<Spatial>& masses,
                               WideRow* rows) {
  for (int i = 0; i < block.header.point_count; ++i) {
    const WidePoint<Spatial>& point = block.points[i];
    WideRow& row = rows[i];
    row.Aim(block.a, block.b, block.normal,
            block.Axes().Tilting(Join(Splat(1), point.at)));
    row.compliance = Zeros();
    row.high = Splat(kHuge);
    row.mass = masses.points[i];
    row.impulse = point.impulse;
  }
}

HWY_INLINE void WriteFrictionRows(const ContactBlock<Spatial>& block,
                                  const ContactMasses<Spatial>& masses,
                                  WideRow* rows) {
  const auto fill = [](WideRow& row, Wide mass, Wide coefficient, Wide impulse)
                        PHYSD_INLINE_LAMBDA {
                          row.bias = row.relax_bias = Zeros();
                          row.compliance = Zeros();
                          row.mass = mass;
                          row.high = coefficient;
                          row.impulse = impulse;
                        };
  const WideVector2& impulse = block.sliding_impulse;
  // The rows of one friction must be alike in all but their directions.
  const Wide mass = Larger(masses.sliding.xx, masses.sliding.yy);
  rows[kSlidingRow].Aim(block.a, block.b, block.tangent, ZeroVector());
  fill(rows[kSlidingRow], mass, block.friction, impulse.x);
  rows[kSlidingRow + 1].Aim(block.a, block.b, block.Axes().bitangent,
                            ZeroVector());
  fill(rows[kSlidingRow + 1], mass, block.friction, impulse.y);
  rows[kTwistRow].AimTorque(block.normal);
  fill(rows[kTwistRow], masses.twist.mass, block.friction * block.twist.radius,
       block.twist.impulse);
  if ((block.header.flags & Manifold::kResistsRolling) == 0) return;
  const WideSymmetric& inverse = masses.b.angular;
  Wide trace = inverse.xx + inverse.yy + inverse.zz;
  if (!block.header.ground()) {
    const WideSymmetric& of_a = masses.a.angular;
    trace += of_a.xx + of_a.yy + of_a.zz;
  }
  for (int axis = 0; axis < 3; ++axis) {
    WideRow& row = rows[kRollingRow + axis];
    row.AimTorque(WideUnit(axis));
    fill(row, Reciprocal(trace), block.rolling_resistance,
         Dot(row.turn_b, block.rolling_impulse));
  }
}

// Friction holds a body where it is going to be, and carries it with a
// conveyor.
HWY_INLINE void WriteSlidingBiases(const SolverContext& context,
                                   ContactBlock<Spatial>& block,
                                   const WideVector& shift, WideRow* rows) {
  const WidePair pair =
      block.Pair(block.header, block.StoredMasses(context), *context.bodies);
  WideVector2 along =
      block.Axes().Flatten(pair.Lead(shift, 0.5F * context.substep_seconds));
  if (block.header.Has(Manifold::kConveys))
    along = along - block.surface_velocity;
  rows[kSlidingRow].bias = rows[kSlidingRow].relax_bias = along.x;
  rows[kSlidingRow + 1].bias = rows[kSlidingRow + 1].relax_bias = along.y;
}

HWY_INLINE bool WriteBounceBiases(const SolverContext& context,
                                  const ContactBlock<Spatial>& block,
                                  WideRow* rows) {
  if ((block.header.flags & Manifold::kBounces) == 0) return false;
  std::array<Wide, 4> biases;
  const Mask bounces = FindBounces(context, block, biases);
  for (int i = 0; i < block.header.point_count; ++i)
    rows[i].relax_bias = hn::IfThenElse(bounces, biases[i], rows[i].relax_bias);
  return !hn::AllFalse(
      Tag(), hn::And(bounces, hn::FirstN(Tag(), block.header.manifold_count)));
}

static bool WriteContactRows(RowStage stage, const SolverContext& context,
                             CacheLine* storage, CacheLine* row_storage) {
  auto& block = *reinterpret_cast<ContactBlock<Spatial>*>(storage);
  auto* rows = reinterpret_cast<WideRow*>(row_storage);
  if (stage == RowStage::kBounce)
    return WriteBounceBiases(context, block, rows);
  WideVector shift = ZeroVector();
  Wide least_gap = Zeros();
  if (stage == RowStage::kFirst) {
    WritePointRows(block, block.StoredMasses(context), rows);
    WriteFrictionRows(block, block.StoredMasses(context), rows);
  } else {
    least_gap = FollowGaps(context, block.header, block.Axes(),
                           stage == RowStage::kLastMoved, block, shift);
  }
  Mask deep = hn::FirstN(Tag(), 0);
  for (int i = 0; i < block.header.point_count; ++i) {
    deep = hn::Or(deep,
                  WritePointBiases(context, block, block.points[i].separation,
                                   least_gap, rows[i]));
  }
  WriteSlidingBiases(context, block, shift, rows);
  return !hn::AllFalse(Tag(), deep);
}

// A bounce's impulses count for events, and are no load to start a step from.
static void ReadContactRows(RowStage stage, const CacheLine* row_storage,
                            CacheLine* storage) {
  auto& block = *reinterpret_cast<ContactBlock<Spatial>*>(storage);
  const auto* rows = reinterpret_cast<const WideRow*>(row_storage);
  for (int i = 0; i < block.header.point_count; ++i) {
    if (stage != RowStage::kLoads)
      block.points[i].total_impulse += rows[i].impulse;
    if (stage != RowStage::kBounce) block.points[i].impulse = rows[i].impulse;
  }
  if (stage == RowStage::kBounce) return;
  block.sliding_impulse = {rows[kSlidingRow].impulse,
                           rows[kSlidingRow + 1].impulse};
  block.twist.impulse = rows[kTwistRow].impulse;
  if (block.header.flags & Manifold::kResistsRolling) {
    block.rolling_impulse = {rows[kRollingRow].impulse,
                             rows[kRollingRow + 1].impulse,
                             rows[kRollingRow + 2].impulse};
  }
}

}  // namespace physd::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

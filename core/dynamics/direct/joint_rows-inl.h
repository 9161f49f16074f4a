// A block of joints as rows for the direct solver. Included once for each SIMD
// target.
#if defined(PHYSD_CORE_DYNAMICS_DIRECT_JOINT_ROWS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef PHYSD_CORE_DYNAMICS_DIRECT_JOINT_ROWS_INL_H_
#undef PHYSD_CORE_DYNAMICS_DIRECT_JOINT_ROWS_INL_H_
#else
#define PHYSD_CORE_DYNAMICS_DIRECT_JOINT_ROWS_INL_H_
#endif

#include <array>
#include <span>

#include "core/dynamics/direct/wide_row-inl.h"
#include "core/dynamics/joints/joint_block-inl.h"

HWY_BEFORE_NAMESPACE();
namespace physd::internal::HWY_NAMESPACE {

// How fast the rows of a block would come apart if its bodies kept their
// velocities, because the anchors move on circles. These are mean speeds over a
// substep: half of it times the second derivative of the error.
//
// A move that cancels them follows the chords of those circles. With
// relaxation, that is Andersen's RATTLE (1983), under which a swing keeps its
// energy. A body that turns by a radian in a substep is beyond the formula, and
// is left to lose energy rather than risk gaining any.
struct Curvature {
  HWY_INLINE Curvature(const SolverContext& context,
                       const JointBlock<Spatial>& block) {
    const WidePair pair =
        block.Pair(*context.bodies, context.bodies->velocities);
    const WideVector& of_a = pair.AngularOfA();
    const WideVector& of_b = pair.AngularOfB();
    const Wide turn_squared = Larger(Dot(of_a, of_a), Dot(of_b, of_b)) *
                              Splat(Square(context.substep_seconds));
    half_seconds =
        Splat(0.5F * context.substep_seconds) *
        Smaller(Larger(Splat(2) - turn_squared - turn_squared, Zeros()),
                Splat(1));
    velocity = pair.Linear();
    linear = (Cross(of_b, Cross(of_b, block.b.arm)) -
              Cross(of_a, AddCross(velocity + velocity, of_a, block.a.arm))) *
             half_seconds;
    angular = Cross(of_b, of_a) * half_seconds;
  }

  // Along `axis` of a part. A distance grows with motion across it as well.
  HWY_INLINE Wide Of(const WidePart<Spatial>& part,
                     const WideVector& axis) const {
    const Wide along = Dot(axis, part.stored_code.linear() ? linear : angular);
    if (part.stored_code.measure != Measure::kDistance ||
        part.stored_code.axes != 7)
      return along;
    const WideVector across = Cross(velocity, axis);
    const Wide squared = Dot(across, across) * half_seconds;
    return hn::IfThenElse(
        squared * half_seconds < Splat(0.25F) * part.error.x * part.error.x,
        Fused(squared, Reciprocal(part.error.x), along), along);
  }

  Wide half_seconds;
  WideVector velocity, linear, angular;
};

// Writes the rows of one part.
class PartRowWriter {
 public:
  HWY_INLINE PartRowWriter(const SolverContext& context,
                           const JointBlock<Spatial>& block,
                           const Curvature& curvature,
                           const WidePart<Spatial>& part)
      : block_(block),
        curvature_(curvature),
        part_(part),
        response_(block.Response(part.stored_code)),
        rigid_(part.rigid > Zeros()),
        relative_compliance_(Splat(1) / part.share - Splat(1)),
        substep_rate_(Splat(context.substep_rate)) {
    const float unit = context.state->tuning.length_unit;
    const Wide violation = part.Violation(part.stored_code);
    const Wide inverse = Reciprocal(violation);
    const Wide allowed = part.stored_code.linear()
                             ? Fused(Splat(kCorrectionShare),
                                     Norm(block.a.arm) + Norm(block.b.arm),
                                     Splat(kRigidSlop * unit))
                             : Splat(kCorrectionShare);
    misfit_ = part.stored_code.kind == PartKind::kMotor
                  ? Zeros()
                  : hn::IfThenElseZero(rigid_, violation / allowed);
    const Wide closing = Splat(ClosingSpeed(context, part.stored_code));
    correction_rate_ = substep_rate_;
    const Mask far = violation * substep_rate_ > closing;
    if (hn::AllFalse(Tag(), far)) return;
    correction_rate_ = hn::IfThenElse(
        far,
        Smaller((closing + WhirlDrift(context, block,
                                      block.Pair(*context.bodies,
                                                 context.bodies->velocities),
                                      part.stored_code, part)) *
                    inverse,
                substep_rate_),
        substep_rate_);
  }

  // Its error, over that at which it needs a correction.
  HWY_INLINE Wide misfit() const { return misfit_; }

  // A soft lock's compliance is a matrix C. Its rows are made conjugate under
  // C, so that each has a compliance of its own.
  HWY_INLINE void WriteLock(const WideFrames<Spatial>& frames,
                            WideRow* rows) const {
    const int count = RowsOfPart(part_.stored_code);
    const int free = FirstOutside(part_.stored_code.axes);
    const bool any_soft = !hn::AllTrue(Tag(), rigid_);
    std::array<WideVector, 3> axes;
    for (int i = 0; i < count; ++i) {
      WideVector axis =
          count == 3 ? WideUnit(i) : AxisOf(frames.a, (free + 1 + i) % 3);
      for (int j = 0; any_soft && j < i; ++j) {
        const Wide coupling =
            relative_compliance_ * Dot(axis, response_ * axes[j]) +
            part_.compliance * Dot(axis, axes[j]);
        axis =
            Select(rigid_, axis,
                   SubtractScaled(axis, axes[j],
                                  coupling * Reciprocal(rows[j].compliance)));
      }
      axes[i] = axis;
      Write(axis, Splat(kHuge), Dot(axis, part_.impulse), rows[i]);
      SetBiases(Dot(axis, part_.error), curvature_.Of(part_, axis), rows[i]);
    }
  }

  HWY_INLINE void WriteLimit(WideRow* rows) const {
    const Wide value = part_.error.x;
    const Wide curvature = curvature_.Of(part_, part_.direction);
    WriteEnd(part_.direction, value - part_.low, curvature, part_.impulse.x,
             rows[0]);
    WriteEnd(ZeroVector() - part_.direction, part_.high - value,
             hn::Neg(curvature), hn::Neg(part_.impulse.x), rows[1]);
  }

  HWY_INLINE void WriteDrive(WideRow& row) const {
    Write(part_.direction, part_.max_impulse, part_.impulse.x, row);
    if (part_.stored_code.kind == PartKind::kMotor) {
      row.bias = row.relax_bias = hn::Neg(part_.motor_velocity);
      return;
    }
    SetBiases(part_.error.x - part_.low, curvature_.Of(part_, part_.direction),
              row);
    row.bias -= part_.target_velocity;
  }

 private:
  HWY_INLINE void Write(const WideVector& axis, Wide high, Wide impulse,
                        WideRow& row) const {
    part_.stored_code.linear() ? row.Aim(block_.a, block_.b, axis, ZeroVector())
                               : row.AimTorque(axis);
    const Wide response = Dot(axis, response_ * axis);
    row.mass = Reciprocal(response);
    row.compliance =
        hn::IfThenZeroElse(rigid_, Fused(relative_compliance_, response,
                                         part_.compliance * Dot(axis, axis)));
    row.high = high;
    row.impulse = impulse;
  }

  HWY_INLINE void SetBiases(Wide error, Wide curvature, WideRow& row) const {
    row.bias = hn::IfThenElse(rigid_, curvature, error * part_.bias_rate);
    row.relax_bias = Zeros();
    row.correction_bias = error * correction_rate_;
  }

  // Like a contact, an end lets a gap close.
  HWY_INLINE void WriteEnd(const WideVector& axis, Wide gap, Wide curvature,
                           Wide impulse, WideRow& row) const {
    Write(axis, Splat(kHuge), Larger(impulse, Zeros()), row);
    SetBiases(Smaller(gap, Zeros()), curvature, row);
    row.relax_bias = Larger(gap, Zeros()) * substep_rate_;
    row.bias += row.relax_bias;
    row.correction_bias += row.relax_bias;
  }

  const JointBlock<Spatial>& block_;
  const Curvature& curvature_;
  const WidePart<Spatial>& part_;
  WideSymmetric response_;
  Mask rigid_;
  Wide relative_compliance_;
  Wide substep_rate_;
  Wide correction_rate_;
  Wide misfit_;
};

static bool WriteJointRows(RowStage stage, const SolverContext& context,
                           CacheLine* storage, CacheLine* row_storage) {
  auto& block = *reinterpret_cast<JointBlock<Spatial>*>(storage);
  auto* row = reinterpret_cast<WideRow*>(row_storage);
  const bool moved = stage != RowStage::kFirst;
  const WideFrames<Spatial> frames =
      moved ? Follow(*context.bodies, block.header, block) : block.first_frames;
  row->direction = JointBlock<Spatial>::Slide(block.header, frames);
  row->turn_a = block.a.arm - row->direction;
  row->turn_b = block.b.arm;
  ++row;
  const Curvature curvature(context, block);
  const auto get_pair = [&]() PHYSD_INLINE_LAMBDA {
    return block.Pair(*context.bodies, context.bodies->velocities);
  };
  Wide misfit = Zeros();
  for (WidePart<Spatial>& part :
       std::span(&block.part(0), block.header.part_count)) {
    if (moved)
      UpdatePart(context, block, frames, get_pair, part.stored_code, part);
    const PartRowWriter writer(context, block, curvature, part);
    if (part.stored_code.lock()) {
      writer.WriteLock(frames, row);
    } else if (part.stored_code.kind == PartKind::kLimit) {
      writer.WriteLimit(row);
    } else {
      writer.WriteDrive(*row);
    }
    misfit = Larger(writer.misfit(), misfit);
    row += RowsOfPart(part.stored_code);
  }
  reinterpret_cast<WideRow*>(row_storage)->bias = misfit;
  return (LanesOutside(misfit < Splat(1)) &
          (block.pushed_a | block.pushed_b)) != 0;
}

static void ReadJointRows(RowStage stage, const CacheLine* row_storage,
                          CacheLine* storage) {
  auto& block = *reinterpret_cast<JointBlock<Spatial>*>(storage);
  const WideRow* row = reinterpret_cast<const WideRow*>(row_storage) + 1;
  for (WidePart<Spatial>& part :
       std::span(&block.part(0), block.header.part_count)) {
    const size_t count = RowsOfPart(part.stored_code);
    const WideVector load = part.impulse;
    if (part.stored_code.lock()) {
      part.impulse = ZeroVector();
      for (const WideRow& axis : std::span(row, count)) {
        part.impulse =
            AddScaled(part.impulse,
                      part.stored_code.linear() ? axis.direction : axis.turn_b,
                      axis.impulse);
      }
    } else {
      part.impulse.x =
          count == 2 ? row[0].impulse - row[1].impulse : row->impulse;
    }
    if (stage != RowStage::kLoads)
      block.total.Add(part.stored_code, part.WorldImpulse(part.stored_code));
    // A bounce is no load to start a step from.
    if (stage == RowStage::kBounce) part.impulse = load;
    row += count;
  }
}

}  // namespace physd::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

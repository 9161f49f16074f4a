// The passes over contacts, and the integration of positions.
#include <array>
#include <span>

#include "core/dynamics/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/dynamics/contact_kernels.cc"
#include "hwy/foreach_target.h"
// This must follow foreach_target.h.
#include "core/dynamics/contact_gaps-inl.h"
#include "core/dynamics/direct/contact_rows-inl.h"
#include "core/dynamics/narrow_blocks-inl.h"

HWY_BEFORE_NAMESPACE();
namespace physd::internal::HWY_NAMESPACE {
namespace {

// What a pass wants of a point: an opening speed of -bias, with `share` of the
// impulse which that needs.
struct Aim {
  Wide bias;
  Wide share;
};
using Aims = std::array<Aim, 4>;

// Solves a block's points one after another, and then pushes the bodies.
class PointSolver {
 public:
  HWY_INLINE PointSolver(const ContactBlock& block, WidePair& pair)
      : block_(block),
        pair_(pair),
        opening_(block.Opening(pair.Linear(), pair.Angular())) {}

  HWY_INLINE Wide Wanted(const WidePoint& point, const Aim& aim,
                         Wide impulse) const {
    return Larger(
        FusedMinus(point.mass, point.Of(opening_) + aim.bias, impulse) *
            aim.share,
        Zeros());
  }

  HWY_INLINE void Change(const WidePoint& point, Wide next, Wide& impulse) {
    const Wide change = next - impulse;
    impulse = next;
    opening_ = AddScaled(opening_, block_.Response(point), change);
    load_ = {load_.x + change, Fused(point.u, change, load_.y),
             Fused(point.v, change, load_.z)};
  }

  HWY_INLINE Wide added_load() const { return load_.x; }

  HWY_INLINE void Apply() {
    pair_.Apply(block_.normal * load_.x, block_.Tilting(load_));
  }

 private:
  const ContactBlock& block_;
  WidePair& pair_;
  WideVector opening_;
  WideVector load_ = ZeroVector();
};

// Returns the sum of the impulses. One round is enough for a steady load, but
// would tip a box that lands flat, so a manifold that is struck gets more.
HWY_INLINE Wide SolvePoints(const Tuning& tuning, const Aims& aims,
                            ContactBlock& block, WidePair& pair) {
  constexpr int kMostRounds = 8;
  PointSolver solver(block, pair);
  Wide before = Zeros();
  for (int i = 0; i < block.point_count; ++i) {
    WidePoint& point = block.points[i];
    before += point.impulse;
    solver.Change(point, solver.Wanted(point, aims[i], point.impulse),
                  point.impulse);
  }
  if (block.point_count > 1) {
    const Wide impact = hn::Abs(solver.added_load());
    const Wide steady = Smaller(
        Splat(kImpactLoadShare) * before,
        block.points[0].mass * Splat(kImpactSpeed * tuning.length_unit));
    Mask unsettled = hn::And(impact > steady,
                             block.first_separation[1] < Splat(0.5F * kFarGap));
    for (int round = 0; round < kMostRounds && !hn::AllFalse(Tag(), unsettled);
         ++round) {
      Wide changes = Zeros();
      for (int i = 0; i < block.point_count; ++i) {
        WidePoint& point = block.points[i];
        const Wide next = hn::IfThenElse(
            unsettled, solver.Wanted(point, aims[i], point.impulse),
            point.impulse);
        changes += hn::Abs(next - point.impulse);
        solver.Change(point, next, point.impulse);
      }
      unsettled = changes > Splat(kImpactResidualShare) * impact;
    }
  }
  solver.Apply();
  return Larger(before + solver.added_load(), Zeros());
}

HWY_INLINE void WarmStart(const SolverContext& context,
                          const ContactBlock& block) {
  WideVector load = ZeroVector();
  for (int i = 0; i < block.point_count; ++i) {
    const WidePoint& point = block.points[i];
    load = AddScaled(load, {Splat(1), point.u, point.v}, point.impulse);
  }
  const WideVector& friction = block.friction_impulse;
  WideVector torque = AddScaled(block.Tilting(load), block.normal, friction.z);
  if (block.flags & Manifold::kResistsRolling)
    torque = torque + block.rolling_impulse;
  WidePair pair(block.a, block.b, context.bodies->velocities.data());
  pair.Apply(
      AddScaled(AddScaled(block.normal * load.x, block.tangent, friction.x),
                block.Bitangent(), friction.y),
      torque);
  pair.Store();
}

// A point with a gap may close just that. One that overlaps is a soft spring.
HWY_INLINE void Solve(const SolverContext& context, ContactBlock& block) {
  const Tuning& tuning = context.state->tuning;
  const SoftConstraint& soft =
      block.ground ? context.ground_contact : context.contact;
  const Wide rate = Splat(1 / context.substep_seconds);
  const Wide share = Splat(soft.impulse_share());
  Aims aims;
  for (int i = 0; i < block.point_count; ++i) {
    const Wide separation = block.points[i].separation;
    const Mask apart = separation > Zeros();
    const Wide push = Larger(separation * Splat(soft.bias_rate),
                             Splat(-tuning.push_out_speed));
    aims[i] = {hn::IfThenElse(apart, separation * rate, push),
               hn::IfThenElse(apart, Splat(1), share)};
  }
  WidePair pair(block.a, block.b, context.bodies->velocities.data());
  SolvePoints(tuning, aims, block, pair);
  pair.Store();
}

HWY_INLINE void SolveFriction(const ContactBlock& block,
                              const WideVector& velocity, Wide load,
                              WideVector& impulse, WidePair& pair) {
  const WideVector bitangent = block.Bitangent();
  Wide slide_u = Dot(velocity, block.tangent);
  Wide slide_v = Dot(velocity, bitangent);
  if (block.flags & Manifold::kConveys) {
    slide_u -= block.surface_u;
    slide_v -= block.surface_v;
  }
  const Wide limit = block.friction * load;
  const Wide u = FusedMinus(block.mass_uu, slide_u,
                            FusedMinus(block.mass_uv, slide_v, impulse.x));
  const Wide v = FusedMinus(block.mass_uv, slide_u,
                            FusedMinus(block.mass_vv, slide_v, impulse.y));
  const Wide size = hn::Sqrt(Fused(u, u, v * v));
  const Wide share = limit / Larger(Larger(size, limit), Splat(1e-30F));
  // The twist must see what sliding friction has just done. If both answered
  // the same velocities, a patch that is off centre would never stop shaking.
  const Wide spin = Fused(block.twist_by_u, u * share - impulse.x,
                          Fused(block.twist_by_v, v * share - impulse.y,
                                Dot(pair.Angular(), block.normal)));
  const Wide twist = FusedMinus(block.twist_mass, spin, impulse.z);
  const WideVector next = {u * share, v * share,
                           Clamped(twist, limit * block.twist_radius)};
  const WideVector change = next - impulse;
  impulse = next;
  pair.Apply(AddScaled(block.tangent * change.x, bitangent, change.y),
             block.normal * change.z);
}

// A line search against the relative spin.
HWY_INLINE void ResistRolling(ContactBlock& block, Wide load, WidePair& pair) {
  const WideVector spin = pair.Angular();
  Wide response = Dot(spin, block.b.mass.angular * spin);
  if (!block.ground) response += Dot(spin, block.a.mass.angular * spin);
  const WideVector wanted = SubtractScaled(
      block.rolling_impulse, spin, Dot(spin, spin) * Reciprocal(response));
  const Wide limit = block.rolling_resistance * load;
  const Wide size = Larger(hn::Sqrt(Dot(wanted, wanted)), Splat(1e-30F));
  // A lane with no resistance must get none, even if `wanted` has overflowed.
  const WideVector next = Select(
      limit > Zeros(), wanted * (limit / Larger(size, limit)), ZeroVector());
  pair.ApplyTorque(next - block.rolling_impulse);
  block.rolling_impulse = next;
}

// A top's tip circles its centre, and a lever that lagged behind would topple
// it. So the arm of a gyroscopic body's corner turns with the body, while that
// takes it only a short way.
HWY_INLINE void FollowTip(const Delta* deltas, ContactBlock& block) {
  const WideVector& first = block.first_arm_b;
  const WideVector shift = Displacement(block.b.slots.Load(deltas).turn, first);
  const Wide most =
      block.follows_tip * Splat(Square(kMostTipShift)) * Dot(first, first);
  block.b.arm = Select(Dot(shift, shift) < most, first + shift, first);
}

HWY_INLINE void Relax(const SolverContext& context, bool last,
                      ContactBlock& block) {
  const Tuning& tuning = context.state->tuning;
  const Wide rate = Splat(1 / context.substep_seconds);
  WideVector shift;
  const bool has_tips = (block.flags & Manifold::kGyroscopic) != 0;
  if (has_tips) block.b.arm = block.first_arm_b;
  const Wide least_gap = FollowGaps(context, last, block, shift);
  if (has_tips) FollowTip(context.bodies->deltas.data(), block);
  Aims aims;
  for (int i = 0; i < block.point_count; ++i) {
    aims[i] = {Larger(block.points[i].separation, least_gap) * rate, Splat(1)};
  }
  WidePair pair(block.a, block.b, context.bodies->velocities.data());
  const Wide load = SolvePoints(tuning, aims, block, pair);
  for (int i = 0; i < block.point_count; ++i) {
    block.total_impulse[i] += block.points[i].impulse;
  }
  if (block.flags & Manifold::kResistsRolling) ResistRolling(block, load, pair);
  // The next move should follow a chord, at the velocity of half a substep from
  // now. Its warm start will turn the velocity by a whole substep before that.
  SolveFriction(block, pair.LinearAfter(shift, -0.5F * context.substep_seconds),
                load, block.friction_impulse, pair);
  pair.Store();
}

HWY_INLINE void Bounce(const SolverContext& context, ContactBlock& block) {
  constexpr int kRounds = 6;
  if ((block.flags & Manifold::kBounces) == 0) return;
  std::array<Wide, 4> biases;
  const Mask bounces = FindBounces(context, block, biases);
  if (hn::AllFalse(Tag(), bounces)) return;
  const Wide share = hn::IfThenElseZero(bounces, Splat(1));
  std::array<Wide, 4> impulses = {Zeros(), Zeros(), Zeros(), Zeros()};
  WidePair pair(block.a, block.b, context.bodies->velocities.data());
  PointSolver solver(block, pair);
  for (int round = 0; round < kRounds; ++round) {
    for (int i = 0; i < block.point_count; ++i) {
      const WidePoint& point = block.points[i];
      solver.Change(point,
                    solver.Wanted(point, {biases[i], share}, impulses[i]),
                    impulses[i]);
    }
  }
  solver.Apply();
  Wide load = Zeros();
  for (int i = 0; i < block.point_count; ++i) {
    load += impulses[i];
    block.total_impulse[i] += impulses[i];
    block.points[i].impulse =
        hn::IfThenZeroElse(bounces, block.points[i].impulse);
  }
  WideVector friction = ZeroVector();
  SolveFriction(block, pair.Linear(), load, friction, pair);
  block.friction_impulse =
      Select(bounces, ZeroVector(), block.friction_impulse);
  pair.Store();
}

template <typename Work>
HWY_NOINLINE void ForEachBlock(const SolverContext& context, size_t count,
                               CacheLine* storage, Work work) {
  for (size_t i = 0; i < count; ++i)
    work(*reinterpret_cast<ContactBlock*>(storage +
                                          i * context.contact_block_lines));
}

void Transfer(Pass pass, const SolverContext& context,
              std::span<const ContactBatch> batches, CacheLine* storage,
              SolverResults& results) {
  Manifold padding = {.separation = {kHuge, kHuge, kHuge, kHuge}};
  for (size_t i = 0; i < batches.size(); ++i) {
    auto& block = *reinterpret_cast<ContactBlock*>(
        storage + i * context.contact_block_lines);
    if (pass == Pass::kFinish) {
      Finish(context, batches[i], padding, block, results);
      continue;
    }
    if (i + 1 < batches.size()) {
      for (const ListedManifold& next : batches[i + 1].manifolds)
        Prefetch<4>(*next.manifold);
    }
    Prepare(context, batches[i], padding, block);
  }
}

void Run(Pass pass, const SolverContext& context,
         std::span<const ContactBatch> batches, CacheLine* storage,
         SolverResults& results) {
  const auto each = [&](auto work) HWY_ATTR {
    ForEachBlock(context, batches.size(), storage, work);
  };
  switch (pass) {
    case Pass::kPrepare:
    case Pass::kFinish:
      return Transfer(pass, context, batches, storage, results);
    case Pass::kWarmStart:
      return each([&](ContactBlock& block)
                      HWY_ATTR { WarmStart(context, block); });
    case Pass::kSolve:
      return each([&](ContactBlock& block) HWY_ATTR { Solve(context, block); });
    case Pass::kRelax:
    case Pass::kLastRelax:
      return each([&](ContactBlock& block) HWY_ATTR {
        Relax(context, pass == Pass::kLastRelax, block);
      });
    case Pass::kBounce:
      return each([&](ContactBlock& block)
                      HWY_ATTR { Bounce(context, block); });
  }
}

// The rotation by twice `half`, up to scale: the Pade approximant of the
// tangent is exact to rounding up to a radian, and good to a whole turn.
HWY_INLINE WideQuad RotationOfHalf(const WideVector& half) {
  const Wide s = Smaller(Dot(half, half), Splat(1e6F));
  return {
      half * Fused(Fused(s, Splat(1.0F / 945), Splat(-1.0F / 9)), s, Splat(1)),
      Fused(Fused(s, Splat(1.0F / 63), Splat(-4.0F / 9)), s, Splat(1))};
}

void IntegratePositions(SolverBodies& bodies, float seconds, size_t begin,
                        size_t end) {
  for (size_t first = begin; first < end; first += kLanes) {
    const Velocity* velocities = &bodies.velocities[first];
    Delta* deltas = &bodies.deltas[first];
    const auto shift = [&](size_t lane)
                           HWY_ATTR { return &deltas[lane].shift; };
    const auto turn = [&](size_t lane) HWY_ATTR { return &deltas[lane].turn; };
    const WideQuad linear = LoadQuads(
        [&](size_t lane) HWY_ATTR { return &velocities[lane].linear; });
    const WideQuad angular = LoadQuads(
        [&](size_t lane) HWY_ATTR { return &velocities[lane].angular; });
    StoreQuads(
        {AddScaled(LoadQuads(shift).xyz, linear.xyz, Splat(seconds)), Zeros()},
        shift);
    const WideQuad next =
        RotationOfHalf(angular.xyz * Splat(0.5F * seconds)) * LoadQuads(turn);
    const Wide scale =
        Splat(1) / hn::Sqrt(Fused(next.w, next.w, Dot(next.xyz, next.xyz)));
    StoreQuads({next.xyz * scale, next.w * scale}, turn);
  }
}

const ContactKernels* GetContactKernels() {
  static_assert(sizeof(ContactBlock) <= kMostBlockLines * sizeof(CacheLine));
  static constexpr ContactKernels kKernels = {
      kLanes,
      sizeof(ContactBlock) / sizeof(CacheLine),
      (offsetof(ContactBlock, surface_u) - 1) / sizeof(CacheLine) + 1,
      &Run,
      &WriteContactRows,
      &ReadContactRows,
      &IntegratePositions,
      &NarrowBlock,
      &WidenBlock};
  return &kKernels;
}

}  // namespace
}  // namespace physd::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace physd::internal {

HWY_EXPORT(GetContactKernels);

const ContactKernels& ContactKernels::Best() {
  return *HWY_DYNAMIC_DISPATCH(GetContactKernels)();
}

}  // namespace physd::internal
#endif
